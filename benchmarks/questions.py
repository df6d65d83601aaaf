"""A question for each route, page and command that reads, about the workload's last days."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from benchmarks import workload
from benchmarks.client import Client
from benchmarks.lineage import HOPS

Question = tuple[str, dict[str, object]]

_TABLE = workload.table_reaching(50, "upstream", HOPS)
_DATASET, _JOB = workload.node_id(_TABLE), f"job:etl:build.{_TABLE}"
_LATEST = f"{_DATASET}@latest"
_EARLY, _SOURCE = (workload.node_id(workload.table_name(layer, 17)) for layer in (3, 0))
_DATASETS_ROUTE = f"/api/v1/namespaces/{workload.QUOTED_NAMESPACE}/datasets"
_JOB_ROUTE = f"/api/v1/namespaces/etl/jobs/build.{_TABLE}"
_LAST = workload.node_id(workload.table_name(workload.LAYERS - 1, 17))
_ROUTES_WITHOUT_PARAMETERS = """
    aliases aliases/suggestions declarations entities pins relationships relationships/declared revision services/graph
    services/timeline sources tags write-modes
"""
_PAGES_WITHOUT_PARAMETERS = """
    / /incidents /attention /namespaces /datasets /jobs /runs /events /labels /map /graph /services /services/edges
    /services/declarations /write-modes /pins /hidden /aliases /aliases/suggestions /healthz
"""
_NEW_SQL = f"select 1 as t017_column_0 from {workload.table_name(0, 1)}"


class Ids(NamedTuple):
    run: str
    version: str
    job_version: str
    incident: str | None  # a single day has none
    event: str


def _graph_questions(yesterday: str, week: dict[str, str]) -> dict[str, Question]:
    upstream = {"nodeId": _DATASET, "direction": "upstream", "depth": HOPS}
    column = f"datasetField:{workload.NAMESPACE}:{_TABLE}:t{_TABLE[-3:]}_column_0"
    return {
        "Lineage, now": ("/api/v1/lineage", upstream),
        "Lineage, as of a time": ("/api/v1/lineage", upstream | {"at": yesterday}),
        "Lineage, over a week": ("/api/v1/lineage", upstream | week),
        "Lineage of a version": ("/api/v1/lineage", upstream | {"nodeId": _LATEST}),
        "Lineage, downstream": ("/api/v1/lineage", upstream | {"nodeId": _EARLY, "direction": "downstream"}),
        "Lineage, laid out": ("/api/v1/graph", upstream),
        "Column lineage": ("/api/v1/column-lineage", {"nodeId": column}),
        "Column lineage of a version": ("/api/v1/column-lineage", {"nodeId": _LATEST}),
        "Diff": ("/api/v1/diff", {"to": _LATEST}),
        "Diff since a time": ("/api/v1/diff", {"to": _DATASET, "fromAt": yesterday}),
        "Impact": ("/api/v1/impact", {"nodeId": f"{_EARLY}@latest"}),
        "Timeline of a week": ("/api/v1/timeline", {"nodeId": _DATASET, **week}),
        "Timeline of all history": ("/api/v1/timeline", {"nodeId": _DATASET}),
        "Timeline of a job's week": ("/api/v1/timeline", {"nodeId": _JOB, **week}),
        "Timeline, one stop": ("/api/v1/timeline/stop", {"nodeId": _LATEST, "around": 20}),
        "Search": ("/api/v1/find", {"q": "layer_4 table_01"}),
        "Search, in Marquez's form": ("/api/v1/search", {"q": "table_01"}),
    }


def _api_lists(week: dict[str, str]) -> dict[str, Question]:
    page: dict[str, object] = {"limit": 25}
    return {
        "API: namespaces": ("/api/v1/namespaces", {}),
        "API: datasets": (_DATASETS_ROUTE, page),
        "API: versions": (f"{_DATASETS_ROUTE}/{_TABLE}/versions", page),
        "API: jobs": ("/api/v1/jobs", page),
        "API: job versions": (f"{_JOB_ROUTE}/versions", page),
        "API: runs": (f"{_JOB_ROUTE}/runs", page),
        "API: events": ("/api/v1/events/lineage", page),
        "API: events of a week": ("/api/v1/events/lineage", page | {"after": week["from"], "before": week["to"]}),
        "API: flat rows of a week": ("/api/v1/lineage/rows", page | week),
        "API: stale": ("/api/v1/stale", {}),
        "API: attention": ("/api/v1/attention", {}),
        "API: incidents": ("/api/v1/incidents", page),
        "API: map": ("/api/v1/map", {}),
    }


def _small_routes(ids: Ids, week: dict[str, str]) -> dict[str, Question]:
    stats = {"period": "WEEK", "timezone": "UTC"}
    in_namespace = f"/namespaces/{workload.QUOTED_NAMESPACE}"
    routes: dict[str, Question] = {
        "a namespace": (in_namespace, {}),
        "a namespace's jobs": ("/namespaces/etl/jobs", {"limit": 25}),
        "a namespace's events": ("/events/etl", {"limit": 25}),
        "a namespace's lineage": (f"{in_namespace}/lineage", {"nodeId": _DATASET, "depth": 2}),
        "a namespace's column lineage": (f"{in_namespace}/column-lineage", {"nodeId": _DATASET, "depth": 2}),
        "a dataset": (f"{in_namespace}/datasets/{_TABLE}", {}),
        "a version": (f"{in_namespace}/datasets/{_TABLE}/versions/{ids.version}", {}),
        "a job": (f"/namespaces/etl/jobs/build.{_TABLE}", {}),
        "a job's version": (f"/namespaces/etl/jobs/build.{_TABLE}/versions/{ids.job_version}", {}),
        "a run": (f"/jobs/runs/{ids.run}", {}),
        "a run's facets": (f"/jobs/runs/{ids.run}/facets", {"type": "job"}),
        "a run's upstream": ("/runlineage/upstream", {"runId": ids.run}),
        "a dataset's incidents": ("/incidents", {"nodeId": _DATASET, "limit": 5}),
        "events, in the client's form": ("/events", {"limit": 25}),
        "a page of an export": ("/export", week),
        "neighbours": ("/neighbours", {"nodeId": _SOURCE, "side": "downstream"}),
        "resolve": ("/resolve", {"nodeId": _LATEST}),
        "a timeline's marks": ("/timeline/marks", {"nodeId": _DATASET, "expected": "rowCount", **week}),
        "the nearest change": ("/timeline/nearest", {"nodeId": _LATEST, "kind": "change", "direction": "previous"}),
        "the map's timeline": ("/map/timeline", {}),
        "the map, a week ago": ("/map", {"at": week["from"]}),
        "tagged columns": ("/tagged-columns", {"tag": "pii"}),
        **{f"stats of {of}": (f"/stats/{of}", stats) for of in ("lineage-events", "jobs", "datasets", "sources")},
        **{route: (f"/{route}", {}) for route in _ROUTES_WITHOUT_PARAMETERS.split()},
    }
    return {f"API: {name}": (f"/api/v1{path}", query) for name, (path, query) in routes.items()}


def _pages(ids: Ids) -> dict[str, Question]:
    tabs = {
        ("dataset", _DATASET): ("versions", "schema", "schema-history", "jobs", "test-history", "changes", "facets"),
        ("source", _SOURCE): ("schema-history", "impact"),
        ("job", _JOB): ("runs", "job-versions", "job-datasets", "jobs"),
        ("run", f"run:{ids.run}"): ("events", "family"),
    }
    of_latest = ("/graph", "/panel", "/panel/findings", "/panel/loads", "/verdict", "/check")
    return {
        **{f"Page: {path}": (path, {}) for path in _PAGES_WITHOUT_PARAMETERS.split()},
        **{f"Page: {path} of a version": (path, {"nodeId": _LATEST}) for path in of_latest},
        "Page: /datasets, last written first": ("/datasets", {"sort": "recent"}),
        "Page: /runs, failed": ("/runs", {"state": "FAILED"}),
        "Page: /events of one job": ("/events", {"q": _TABLE}),
        "Page: /events/raw": ("/events/raw", {"id": ids.event}),
        "Page: /incidents, resolved": ("/incidents", {"state": "resolved"}),
        "Page: /namespace": ("/namespace", {"name": "etl"}),
        "Page: /tagged-columns": ("/tagged-columns", {"tag": "pii"}),
        "Page: /panel/facet": ("/panel/facet", {"nodeId": _JOB, "group": "job", "facet": "sql"}),
        **{
            f"Page: a {noun}'s {tab}": (f"/{node.partition(':')[0]}", {"nodeId": node, "tab": tab})
            for (noun, node), keys in tabs.items()
            for tab in keys
        },
    }


def find_ids(clients: Sequence[Client]) -> Ids:
    """Those that all their servers know. The last days have the same ids in every store."""

    def listed(path: str, key: str, client: Client = clients[0]) -> Any:
        return msgspec.json.decode(client.get(path, {"limit": 25}).body)[key]

    incidents = [[one["id"] for one in listed("/api/v1/incidents", "incidents", client)] for client in clients]
    return Ids(
        run=listed(f"{_JOB_ROUTE}/runs", "runs")[0]["id"],
        version=listed(f"{_DATASETS_ROUTE}/{_TABLE}/versions", "versions")[0]["version"],
        job_version=listed(f"{_JOB_ROUTE}/versions", "versions")[0]["version"],
        incident=next((one for one in incidents[0] if all(one in some for some in incidents)), None),
        event=re.findall(r"events/raw\?id=(\w+)", clients[0].get("/events").body.decode())[0],
    )


def _times(days: range) -> tuple[str, dict[str, str]]:
    yesterday, week_ago, end = (workload.day_start(days[-1] + offset).isoformat() for offset in (0, -6, 1))
    return yesterday, {"from": week_ago, "to": end}


def questions_about(days: range, ids: Ids) -> dict[str, Question]:
    yesterday, week = _times(days)
    questions = _graph_questions(yesterday, week) | _api_lists(week) | _small_routes(ids, week) | _pages(ids)
    if ids.incident:
        questions["API: an incident"] = f"/api/v1/incidents/{ids.incident}", {}
        questions["Page: /incident"] = "/incident", {"id": ids.incident}
    return questions


def commands_about(days: range, folder: Path) -> dict[str, list[str]]:
    """The arguments of each command that only reads. They may name files in the folder."""
    yesterday, week = _times(days)
    (folder / "new.sql").write_text(_NEW_SQL)
    commands = [
        ["graph", _LATEST, "--direction", "upstream"],
        ["columns", _LATEST],
        ["diff", _LATEST],
        ["impact", f"{_EARLY}@latest"],
        ["check", "--dataset", _LAST, "--sql", str(folder / "new.sql")],
        ["attention"],
        ["incidents"],
        ["export", "--from", yesterday, "--to", week["to"], "--output", str(folder / "day.jsonl")],
    ]
    return {f"Command: {arguments[0]}": arguments for arguments in commands}
