"""Questions, a history of any length, and SQLite's count of the steps that an answer takes."""

from django.db import connection

from graphapp.access import deadline
from graphapp.lineage.incidents.shared_findings import current_findings
from graphapp.store.history import open_history
from tests.support.core import blocks, write_transaction
from tests.support.events import at, dataset, event, run

DAY = 24 * 60
RECENT_DAYS, ALL_DAYS = range(-56, 0), range(-560, 0)
MOST_GROWTH = 1.3
TABLE, BARE, JOB, FLAKY = "dataset:db:mart", "dataset:db:bare", "job:etl:build", "job:etl:flaky"
WEEK = {"from": at(-7 * DAY), "to": at(0)}
FLAT = [
    *(("/api/v1/lineage", {"nodeId": node}) for node in (TABLE, BARE, JOB, "job:etl:dag", "dataset:db:raw")),
    *(("/api/v1/lineage", {"nodeId": f"{node}@latest", "depth": 1}) for node in (TABLE, BARE)),
    *(("/api/v1/lineage", {"nodeId": TABLE, "direction": "both"} | when) for when in ({}, {"at": at(-DAY)}, WEEK)),
    *(("/api/v1/graph", {"nodeId": node, "depth": 1}) for node in (TABLE, f"{TABLE}@latest")),
    *(("/api/v1/column-lineage", {"nodeId": node}) for node in (TABLE, f"{TABLE}@latest", "datasetField:db:mart:x")),
    *(("/api/v1/diff", {"to": f"{node}@latest"}) for node in (TABLE, BARE)),
    ("/api/v1/impact", {"nodeId": "dataset:db:staging@latest"}),
    *(("/api/v1/find", {"q": text}) for text in ("mart", "x", "build", "nothing")),
    ("/api/v1/search", {"q": "mart"}),
    *((f"/api/v1/{route}", {}) for route in ("stale", "attention", "namespaces", "sources", "tags")),
    *((f"/api/v1/{route}", {"limit": 5}) for route in ("jobs", "namespaces/db/datasets")),
    ("/api/v1/jobs", {"lastRunStates": "FAILED"}),
    ("/api/v1/events/lineage", {"limit": 5, "after": WEEK["from"], "before": WEEK["to"]}),
    *((path, {}) for path in ("/", "/datasets", "/jobs", "/runs", "/events", "/namespaces")),
    ("/datasets", {"sort": "recent", "stale": "on"}),
    ("/jobs", {"sort": "recent", "state": "FAILED"}),
    *(("/runs", {"state": state}) for state in ("NEW", "RUNNING", "ABORTED", "COMPLETED")),
    *(("/events", {"type": kind}) for kind in ("START", "RUNNING", "OTHER", "ABORT", "JOB", "DATASET")),
    ("/events", {"q": "build"}),
    ("/api/v1/column-lineage", {"nodeId": "dataset:db:staging@latest"}),  # which ends at a source
    ("/api/v1/timeline/nearest", {"nodeId": FLAKY, "kind": "failure", "direction": "previous"}),
    ("/api/v1/timeline/nearest", {"nodeId": FLAKY, "kind": "failure", "direction": "next", "at": at(-30 * DAY)}),
]
# With how many times each counts a dataset's versions or a job's runs.
COUNTING = [
    ("/api/v1/lineage", {"nodeId": f"{TABLE}@latest"}, 0.5),  # the runs that have read the source
    *(("/api/v1/timeline", {"nodeId": node} | WEEK, 0.6) for node in (TABLE, BARE, JOB, FLAKY)),
    *(("/api/v1/timeline", {"nodeId": node, "newest": 30, "limit": 10}, 0.6) for node in (TABLE, JOB, FLAKY)),
    *(("/api/v1/timeline/stop", {"nodeId": node}, 0.6) for node in (TABLE, JOB)),
    ("/dataset", {"nodeId": TABLE, "tab": "test-history"}, 1),
    # No index has the shapes of schemas, so each report's row is looked at too.
    ("/dataset", {"nodeId": TABLE, "tab": "schema-history"}, 3),
    ("/dataset", {"nodeId": "dataset:db:source", "tab": "schema-history"}, 2),
    ("/api/v1/namespaces/db/datasets/mart/versions", {"limit": 5}, 1),
    ("/api/v1/namespaces/etl/jobs/build/runs", {"limit": 5}, 1),
    *(("/dataset", {"nodeId": node}, 2) for node in (TABLE, BARE)),
    ("/job", {"nodeId": JOB}, 1),
    ("/job", {"nodeId": JOB, "tab": "job-versions"}, 3),
    ("/api/v1/namespaces/etl/jobs/build/versions", {}, 2),
]


def copied_from(name):
    return {"fields": {"x": {"inputFields": [{"namespace": "db", "name": name, "field": "x"}]}}}


def day_of_events(day):
    """`raw` and `bare` never have a schema. Once in fifty days a job fails, and `flaky` always does."""
    start, parent = day * DAY, (f"dag{day}", "dag")
    source, staging = dataset("source", columns="xy"), dataset("staging", columns="xy")
    loaded = dataset("staging", columns="xy", columnLineage=copied_from("source"))
    mart = dataset("mart", columns="x", rows=100, columnLineage=copied_from("staging"))
    outcome = "FAIL" if day % 50 == 10 else "COMPLETE"
    return [
        *run(parent[0], "dag", start, start + 9),
        *run(f"load{day}", "load", start + 1, start + 2, [source], [loaded], parent=parent),
        *run(f"build{day}", "build", start + 3, start + 4, [staging], [mart], sql="select x", outcome=outcome),
        *run(f"copy{day}", "copy", start + 5, start + 6, [mart], ["bare"], parent=parent, sql="select * from mart"),
        event("COMPLETE", f"send{day}", "send", start + 7, ["bare"], ["outbox"]),
        event("COMPLETE", f"peek{day}", "peek", start + 7, ["raw"]),
        event("FAIL", f"flaky{day}", "flaky", start + 8),
    ]


def watch_block_sizes(monkeypatch):
    """Return a list that gets the size of each block of the log that is read from now on."""
    sizes, decompress = [], blocks.decompress
    monkeypatch.setattr(blocks, "decompress", lambda data: sizes.append(len(text := decompress(data))) or text)
    return sizes


def keep_up():
    """As a worker does when events have arrived. Judging those costs by their number, whoever asks first."""
    with open_history() as history:
        current_findings(history)


def steps_of(client, path, query):
    keep_up()
    with write_transaction():  # voids the caches of answers
        pass
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(None), 1)
    try:
        response = client.get(path, query)
    finally:
        deadline.install(connection=connection)  # SQLite has room for one handler
    assert response.status_code == 200, (path, query, response.content)
    return len(steps)
