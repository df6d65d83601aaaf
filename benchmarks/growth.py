"""The same questions of a small store and a large one, whose last days are alike."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from benchmarks import workload
from benchmarks.bench import Bench, events_in
from benchmarks.client import ColdClient, first_line
from benchmarks.lineage import HOPS
from benchmarks.table import Row, Target

Questions = dict[str, tuple[str, dict[str, object]]]
_ASKED_OF_EACH_SERVER = 3


def _questions(last_day: int) -> Questions:
    table = workload.table_reaching(50, "upstream", HOPS)
    dataset, job = workload.node_id(table), f"job:etl:build.{table}"
    early = workload.node_id(workload.table_name(3, 7))
    upstream = {"nodeId": dataset, "direction": "upstream", "depth": HOPS}
    yesterday, week_ago, end = (workload.day_start(last_day + days).isoformat() for days in (0, -6, 1))
    week = {"from": week_ago, "to": end}
    column = f"datasetField:{workload.NAMESPACE}:{table}:t{table[-3:]}_column_0"
    dataset_route = f"/api/v1/namespaces/{workload.QUOTED_NAMESPACE}/datasets"
    return {
        "Lineage, now": ("/api/v1/lineage", upstream),
        "Lineage, as of a time": ("/api/v1/lineage", upstream | {"at": yesterday}),
        "Lineage, over a week": ("/api/v1/lineage", upstream | week),
        "Lineage of a version": ("/api/v1/lineage", upstream | {"nodeId": f"{dataset}@latest"}),
        "Lineage, laid out": ("/api/v1/graph", upstream),
        "Column lineage": ("/api/v1/column-lineage", {"nodeId": column}),
        "Column lineage of a version": ("/api/v1/column-lineage", {"nodeId": f"{dataset}@latest"}),
        "Diff": ("/api/v1/diff", {"to": f"{dataset}@latest"}),
        "Impact": ("/api/v1/impact", {"nodeId": f"{early}@latest"}),
        "Timeline of a week": ("/api/v1/timeline", {"nodeId": dataset, **week}),
        "Search": ("/api/v1/find", {"q": "layer_4 table_01"}),
        "API: datasets": (dataset_route, {"limit": 50}),
        "API: jobs": ("/api/v1/jobs", {"limit": 50}),
        "API: versions": (f"{dataset_route}/{table}/versions", {"limit": 25}),
        "API: runs": (f"/api/v1/namespaces/etl/jobs/build.{table}/runs", {"limit": 25}),
        **{f"Page: {path}": (path, {}) for path in ("/", "/datasets", "/jobs", "/runs", "/events")},
        "API: attention": ("/api/v1/attention", {}),
        "Page: a dataset's versions": ("/dataset", {"nodeId": dataset}),
        "Page: schema history": ("/dataset", {"nodeId": dataset, "tab": "schema-history"}),
        "Page: a job's runs": ("/job", {"nodeId": job}),
        "Page: job versions": ("/job", {"nodeId": job, "tab": "job-versions"}),
    }


def measure(bench: Bench) -> Iterator[Row]:
    sizes = (bench.small_days, bench.large_days)
    stores = [bench.store(days) for days in sizes]
    stored_event = first_line(bench.file(bench.small_days))
    questions = _questions(bench.large_days[-1])
    questions = {name: asked for name, asked in questions.items() if bench.options.only.lower() in name.lower()}
    taken: dict[tuple[str, int], list[float]] = defaultdict(list)
    with stores[0].serving() as small, stores[1].serving() as large:
        clients = [ColdClient(server, stored_event) for server in (small, large)]
        for name, question in questions.items():
            for client in clients:
                client.ask(*question)  # loads the code
            # Taking turns spreads the machine's noise over both.
            for _ in range(_ASKED_OF_EACH_SERVER * len(bench.read_repeats)):
                for size, client in enumerate(clients):
                    taken[name, size].append(client.ask(*question).milliseconds)
            on_small, on_large = (median(taken[name, size]) for size in (0, 1))
            work = f"{name}, {events_in(bench.large_days):,} events"
            yield Row(work, on_large, "ms", on_small, f"at {events_in(bench.small_days):,}", Target("≤", 1.3))
