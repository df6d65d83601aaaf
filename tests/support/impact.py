"""Write tables, and read what a question of impact answers."""

from tests.support.answers import get
from tests.support.events import event

ADDS = {"dbt_model": {"materialized": "incremental"}}
REPLACES = {"lifecycle": "OVERWRITE"}


def write(minute, output, *inputs, job=None, **options):
    name = output if isinstance(output, str) else output["name"]
    return event("COMPLETE", f"{name}{minute}", job or f"make {name}", minute, inputs, [output], **options)


def impact(node_id, **params):
    return get("impact", nodeId=node_id, **params)


def fates(reply, certain=True):
    """By the run that made it, or its name and time if it only holds an earlier load."""
    return {
        found["runId"] or f"{found['name']} at {found['time'][14:16]}": found["fate"]
        for found in reply["affected"]
        if found["certain"] == certain
    }


def rerun(reply, which="rerun"):
    return [job.removeprefix("job:etl:").removeprefix("make ") for job in reply[which]]
