"""A row as an ordinary run event. The same row gives the same event from every file form."""

from typing import Any

from graphapp.events.facets.skade import DEFAULT_OPERATION, EXTERNAL, ROW_FACET, SYSTEM_FACET
from graphapp.events.flat.rows import FlatRow
from graphapp.util.times import format_time

DEFAULT_JOB_NAMESPACE = "skade"

# These are part of each event's content, so changing one would make every row imported before count as new.
_PRODUCER = "urn:lineage-viewer:flat-rows"
_SPEC = "https://openlineage.io/spec"
_EVENT_SCHEMA = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent"
_RUN_FACET = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunFacet"
_DATASET_FACET = f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/DatasetFacet"
_VERSION_FACET = f"{_SPEC}/facets/1-0-1/DatasetVersionDatasetFacet.json#/$defs/DatasetVersionDatasetFacet"
_DOCUMENTATION_FACET = f"{_SPEC}/facets/1-0-1/DocumentationJobFacet.json#/$defs/DocumentationJobFacet"


def event_of(row: FlatRow, job_namespace: str = DEFAULT_JOB_NAMESPACE) -> dict[str, Any]:
    inputs, unplaced = [], {}
    snapshot, system, instance = row["input_snapshot"], row["source_system"], row["source_instance"]
    if row["input_table"]:
        inputs = [_dataset(row["input_table"], snapshot, system, instance, job_namespace)]
    else:
        unplaced = {"inputSnapshot": snapshot, "sourceSystem": system, "sourceInstance": instance}
    output = row["output_table"], row["output_snapshot"], row["target_system"], row["target_instance"]

    run_facets, job_facets = {ROW_FACET: _facet(_RUN_FACET, **unplaced)}, {}
    operation, commit_seq = row["operation"], row["commit_seq"]
    if commit_seq is not None:
        run_facets["skade_commit"] = _facet(_RUN_FACET, commitSeq=commit_seq)
    # `append` is also what a row says when nothing was declared.
    if operation and (operation != DEFAULT_OPERATION or commit_seq is not None):
        description = f"skade {operation} on {row['output_table']}"
        job_facets["documentation"] = _facet(_DOCUMENTATION_FACET, description=description)
    return {
        "eventType": "COMPLETE",
        "eventTime": format_time(row["ts_micros"]),
        "producer": _PRODUCER,
        "schemaURL": _EVENT_SCHEMA,
        "run": {"runId": row["event_id"], "facets": run_facets},
        "job": {"namespace": job_namespace, "name": row["actor"], "facets": job_facets},
        "inputs": inputs,
        "outputs": [_dataset(*output, job_namespace)],
    }


def _facet(schema_url: str, **fields: Any) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    return {"_producer": _PRODUCER, "_schemaURL": schema_url, **given}


def _dataset(
    name: str, snapshot: int | None, system: str | None, instance: str | None, job_namespace: str
) -> dict[str, Any]:
    facets = {}
    if snapshot is not None:
        facets["version"] = _facet(_VERSION_FACET, datasetVersion=str(snapshot))
    implied = (None, EXTERNAL) if instance else (None,)
    if system not in implied or instance == job_namespace:
        facets[SYSTEM_FACET] = _facet(_DATASET_FACET, system=system, instance=instance)
    return {"namespace": instance or job_namespace, "name": name, "facets": facets}
