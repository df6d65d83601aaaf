"""Runs that send SQL, and their column lineage in a short form."""

from tests.support.answers import get
from tests.support.events import run


def sql_run(run_id, minute, sql, inputs=(), outputs=(), dialect="postgres", job=None, **options):
    """Its job is named after its id."""
    facets = {"sql": {"query": sql, "dialect": dialect}, **options.pop("job_facets", {})}
    return run(run_id, job or run_id, minute, minute + 1, inputs, outputs, job_facets=facets, **options)


def traced(name):
    """By column, its nearest sources, as in `a.x/tr`. What bears on every column is under `rows`."""
    graph = get("column-lineage", nodeId=f"dataset:db:{name}", direction="upstream", depth=1)["graph"]
    found = {"rows": set()}
    for node in graph:
        if node["data"]["dataset"] == name and node["data"]["field"] != "*":
            own = found.setdefault(node["data"]["field"], set())
            for edge in node["inEdges"]:
                source = edge["origin"].removeprefix("datasetField:db:").replace(":", ".")
                for step in edge["transformations"]:
                    kind = "" if step["subtype"] == "IDENTITY" else f"/{step['subtype'][:2].lower()}"
                    (found["rows"] if step["datasetWide"] else own).add(f"{source}{kind}{'?' * ('why' in edge)}")
    return found
