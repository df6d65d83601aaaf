"""The requests of Marquez's web UI, spelled as it spells them, and what its code takes for granted in the replies."""

from urllib.parse import quote

import pytest
import requests

from tests.support.events import at, dataset, event, job_event, run

SPACE, TABLE = "postgres://db:5432", "shop/orders"
N = f"namespaces/{quote(SPACE, safe='')}"
D, J = f"{N}/datasets/{quote(TABLE, safe='')}", "namespaces/etl/jobs/load"

# A type stands for any value of it, a tuple for alternatives, and a list for one or more such items.
TEXT_OR_NULL = (str, None)
RUN = {
    "id": str,
    "state": str,
    "createdAt": str,
    "updatedAt": str,
    "startedAt": TEXT_OR_NULL,
    "endedAt": TEXT_OR_NULL,
    "durationMs": (int, None),
    "facets": dict,
}
NAMED = {"name": str, "namespace": str, "createdAt": str, "description": TEXT_OR_NULL}
JOB_NODE = NAMED | {"type": str, "updatedAt": str, "location": TEXT_OR_NULL, "latestRun": (RUN, None)}
# The dashboard reduces latestRuns with no start value, which throws on an empty list.
JOB = JOB_NODE | {"tags": list, "latestRuns": ([RUN], None)}
FIELD = {"name": str, "type": TEXT_OR_NULL, "description": TEXT_OR_NULL, "tags": list}
DATASET_NODE = NAMED | {"type": "DB_TABLE", "updatedAt": str, "fields": ([FIELD], [])}
DATASET = DATASET_NODE | {"sourceName": str, "tags": list, "facets": dict, "deleted": bool}
VERSION = NAMED | {
    "version": str,
    "tags": list,
    "fields": [FIELD],
    "lifecycleState": TEXT_OR_NULL,
    "createdByRun": RUN,
    "facets": {"dataQualityAssertions": {"assertions": [{"success": bool}]}},
}
EDGES = ([{"origin": str, "destination": str}], [])
NODE = {"id": str, "inEdges": EDGES, "outEdges": EDGES}
LINEAGE = {"graph": [(NODE | {"type": "JOB", "data": JOB_NODE}, NODE | {"type": "DATASET", "data": DATASET_NODE})]}
EVENT = {"eventTime": str, "run": {"runId": str}, "job": {"name": str, "namespace": str}}
RESULT = {"name": str, "namespace": str, "nodeId": str, "type": ("JOB", "DATASET"), "updatedAt": str}
INTERVAL = {"startInterval": str, "endInterval": str}
COLUMNS = f"column-lineage?nodeId=dataset:{quote(SPACE, safe='')}:{quote(TABLE, safe='')}&depth=2&withDownstream=true"

READS = {
    "namespaces": {"namespaces": [{"name": str, "isHidden": False}]},
    "tags": {"tags": [{"name": str, "description": TEXT_OR_NULL}]},
    f"{N}/datasets?limit=20&offset=0": {"datasets": [DATASET], "totalCount": int},
    D: DATASET | {"columnLineage": [{"name": str, "inputFields": [{"dataset": str, "field": str}]}]},
    f"{D}/versions?limit=10&offset=0": {"versions": [VERSION], "totalCount": int},
    "jobs?limit=25&offset=0": {"jobs": [JOB], "totalCount": int},
    "namespaces/etl/jobs?limit=25&offset=0&lastRunStates=COMPLETED": {"jobs": [JOB], "totalCount": int},
    J: JOB,
    f"{J}/runs?limit=10&offset=0": {"runs": [RUN], "totalCount": int},
    "jobs/runs/r/facets?type=job": {"facets": {"sql": {"query": str}}},
    "jobs/runs/r/facets?type=run": {"facets": {"nominalTime": dict}},
    f"lineage/?nodeId=dataset:{SPACE}:{TABLE}&depth=2": LINEAGE,
    "lineage?nodeId=job:etl:load&depth=2": LINEAGE,
    COLUMNS: {"graph": [NODE | {"data": {"namespace": str, "dataset": str, "field": str}}]},
    "events/lineage?limit=20&offset=0&before=&after=&sortDirection=desc": {"events": [EVENT], "totalCount": int},
    "events/lineage?limit=20&before=2026-03-01T23:59:59.000Z&after=2026-03-01T00:00:00.000Z": {"events": [EVENT]},
    "search/?q=o&sort=NAME&limit=100": {"results": [RESULT]},
    "search?q=o&sort=UPDATE_AT&limit=100&filter=JOB": {"results": [RESULT]},
    **{
        f"stats/{things}?period={period}&timezone=America/New_York": [INTERVAL | dict.fromkeys(figures, int)]
        for period in ("DAY", "WEEK")
        for things, figures in [
            ("lineage-events", ["fail", "start", "complete", "abort"]),
            *((things, ["count"]) for things in ("jobs", "datasets", "sources")),
        ]
    },
}


def fits(value, expected):
    if isinstance(expected, tuple):
        return any(fits(value, one) for one in expected)
    if isinstance(expected, dict):
        return isinstance(value, dict) and all(key in value and fits(value[key], one) for key, one in expected.items())
    if isinstance(expected, list) and expected:
        return isinstance(value, list) and bool(value) and all(fits(item, expected[0]) for item in value)
    return isinstance(value, expected) if isinstance(expected, type) else value == expected


@pytest.fixture(scope="module")
def fetch(start_module_server):
    server = start_module_server()
    mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "raw", "field": "x"}]}}}
    tested = {"assertions": [{"assertion": "not_null", "success": False}]}
    output = dataset(TABLE, SPACE, columns=["x"], columnLineage=mapping, dataQualityAssertions=tested)
    nominal = {"nominalTime": {"nominalStartTime": at(0)}}
    server.post_events(
        [
            *run("r", "load", 0, 1, [dataset("raw", columns=["x"])], [output], sql="select x", run_facets=nominal),
            event("START", "open", "report", 2, [dataset(TABLE, SPACE)], ["page"]),
            job_event("planned", 3, ["page"]),
            {"eventTime": at(4), "outputs": [dataset("bare")]},
        ]
    )

    def fetch(path, method="GET", **options):
        # Its own server passes on the browser's headers.
        headers = {"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-origin"}
        reply = requests.request(method, f"{server.url}/api/v1/{path}", headers=headers, timeout=60, **options)
        assert reply.ok, reply.text
        return reply.json()

    fetch("tags/pii", "PUT", json={"description": ""})
    return fetch


@pytest.mark.parametrize("path", READS)
def test_a_read_has_all_that_the_ui_reads_of_it(fetch, path):
    reply = fetch(path)
    assert fits(reply, READS[path]), reply


def test_edges_lead_to_nodes_and_a_columns_in_edges_are_reversed(fetch):
    graph = {node["id"]: node for node in fetch("lineage?nodeId=job:etl:load&depth=1")["graph"]}
    assert (
        {end for node in graph.values() for edge in node["outEdges"] for end in edge.values() if end in graph}
        == {edge[end] for node in graph.values() for edge in node["inEdges"] for end in ("origin", "destination")}
        == set(graph)
    )
    source, target = fetch(COLUMNS)["graph"]
    assert [edge["destination"] for edge in target["inEdges"] + source["outEdges"]] == [source["id"], target["id"]]


def test_tagging_and_deleting_with_names_that_some_releases_leave_unencoded(fetch):
    raw = f"{N}/datasets/{TABLE}"
    for path in (raw, J):
        assert fetch(f"{path}/tags/pii", "POST")["tags"] == ["pii"]
        assert fetch(f"{path}/tags/pii", "DELETE")["tags"] == []
    assert fetch(f"{raw}/fields/x/tags/pii", "POST")["fields"][0]["tags"] == ["PII"]
    assert fetch(f"{raw}/fields/x/tags/PII", "DELETE")["fields"][0]["tags"] == []
    # It goes back to the list once the reply has a name.
    assert fetch("namespaces/db/datasets/bare", "DELETE")["name"] == "bare"
    assert fetch("namespaces/default/jobs/unknown", "DELETE")["name"] == "unknown"
