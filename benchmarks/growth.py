"""The same questions of a small store and a large one, whose last days are alike."""

from collections.abc import Iterator

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench, events_in
from benchmarks.client import ColdClient, medians_in_turns
from benchmarks.lineage import HOPS
from benchmarks.table import Row, Target

Question = tuple[str, dict[str, object]]

_TABLE = workload.table_reaching(50, "upstream", HOPS)
_DATASET, _JOB = workload.node_id(_TABLE), f"job:etl:build.{_TABLE}"
_LATEST = f"{_DATASET}@latest"
_EARLY, _SOURCE = (workload.node_id(workload.table_name(layer, 17)) for layer in (3, 0))
_DATASETS_ROUTE = f"/api/v1/namespaces/{workload.QUOTED_NAMESPACE}/datasets"
_JOB_ROUTE = f"/api/v1/namespaces/etl/jobs/build.{_TABLE}"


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


def _list_pages(run: str) -> dict[str, Question]:
    paths = ("/", "/incidents", "/namespaces", "/datasets", "/jobs", "/runs", "/events")
    tabs = {
        ("dataset", _DATASET): ("versions", "schema-history", "jobs", "test-history"),
        ("source", _SOURCE): ("schema-history",),
        ("job", _JOB): ("runs", "job-versions", "job-datasets", "jobs"),
        ("run", run): ("events",),
    }
    return {
        **{f"Page: {path}": (path, {}) for path in paths},
        "Page: /datasets, last written first": ("/datasets", {"sort": "recent"}),
        "Page: /runs, failed": ("/runs", {"state": "FAILED"}),
        "Page: /events of one job": ("/events", {"q": _TABLE}),
        **{
            f"Page: a {noun}'s {tab}": (f"/{node.partition(':')[0]}", {"nodeId": node, "tab": tab})
            for (noun, node), keys in tabs.items()
            for tab in keys
        },
    }


def questions_about(days: range, stored_event: workload.Json) -> dict[str, Question]:
    yesterday, week_ago, end = (workload.day_start(days[-1] + offset).isoformat() for offset in (0, -6, 1))
    week = {"from": week_ago, "to": end}
    return _graph_questions(yesterday, week) | _api_lists(week) | _list_pages(f"run:{stored_event['run']['runId']}")


def measure(bench: Bench) -> Iterator[Row]:
    small, large = (bench.store(days) for days in (bench.small_days, bench.large_days))
    stored_event = next(workload.generate_events(bench.large_days[-1:]))
    questions = questions_about(bench.large_days, stored_event)
    for days, store in ((bench.small_days, small), (bench.large_days, large)):
        if seconds := store.await_saved_health():
            yield Row(f"A worker first judges the health of {events_in(days):,} events", seconds, "s")
    with small.serving() as small_server, large.serving() as large_server:
        clients = [ColdClient(server, msgspec.json.encode(stored_event)) for server in (small_server, large_server)]
        for name, question in questions.items():
            if bench.options.only.lower() in name.lower():
                on_small, on_large = medians_in_turns(clients, *question, len(bench.read_repeats))
                work = f"{name}, {events_in(bench.large_days):,} events"
                yield Row(work, on_large, "ms", on_small, f"at {events_in(bench.small_days):,}", Target("≤", 1.3))
