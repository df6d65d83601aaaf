"""Sound inputs to damage, and a way to read back what was stored."""

from django.test import Client

from tests.support.events import STREAMING, dataset, dataset_event, job_event, run
from tests.support.flat import commit

CLIENT = Client(HTTP_HOST="localhost")
TABLE = dataset("b", label="1", columns=["x"], rows=3, link=("hive", "b", "TABLE"), partitions=["1"], lifecycle="ALTER")
EVENTS = [
    *run("r1", "load", 1, 2, ["a"], [TABLE], sql="select 1", parent=("p", "dag")),
    *run("r2", "stream", 3, 4, [TABLE], ["c"], job_facets=STREAMING),
    commit("r3", "commit", ["a"], ["b"], verb="append", number=1),
    dataset_event(5, TABLE),
    job_event("declared", 6, ["a"], ["b"]),
]


def read(path, **params):
    reply = CLIENT.get(path, params)
    is_shared_run_id = params.get("nodeId", "").startswith("run:") and b"can mean" in reply.content
    assert reply.status_code == (400 if is_shared_run_id else 200), (path, params, reply.content[:500])
