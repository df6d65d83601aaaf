"""The shapes that hurt other servers, each at two sizes. Nothing may grow faster than the size does."""

import random
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from statistics import median
from typing import NamedTuple

import msgspec

from benchmarks.bench import Bench
from benchmarks.client import ColdClient
from benchmarks.processes import MemoryWatch
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target
from benchmarks.workload import FIRST_DAY, NAMESPACE, Json, facet, node_id, timed_run_id

GROWTH = 4
_LINEAR = Target("≤", 1.5 * GROWTH)  # with room for noise, and well under the 16 of a quadratic cost
_LEAST_MEGABYTES = 8  # less than this is the allocator's doing
_WHOLE = {"depth": 100_000, "maxNodes": 100_000}


def _run_id(number: int) -> str:
    return timed_run_id(FIRST_DAY + timedelta(minutes=number), random.Random(number))


def _table(name: str, **facets: Json) -> Json:
    return {"namespace": NAMESPACE, "name": name, "facets": facets}


def _event(number: int, job: str, inputs: Iterable[Json] = (), outputs: Iterable[Json] = (), **other: object) -> Json:
    return {
        "eventType": "COMPLETE",
        "eventTime": (FIRST_DAY + timedelta(minutes=number)).isoformat(),
        "run": {"runId": _run_id(number)},
        "job": {"namespace": "etl", "name": job},
        "inputs": list(inputs),
        "outputs": list(outputs),
        **other,
    }


def _versions(size: int) -> Iterator[Json]:
    return (_event(number, "load", [_table("source")], [_table("hub")]) for number in range(size))


def _readers(size: int) -> Iterator[Json]:
    yield _event(0, "load", outputs=[_table("hub")])
    yield from (_event(n, f"reader_{n}", [_table("hub")], [_table(f"copy_{n}")]) for n in range(1, size + 1))


def _inputs(size: int) -> Iterator[Json]:
    yield _event(0, "gather", [_table(f"part_{number}") for number in range(size)], [_table("hub")])


def _chain(size: int) -> Iterator[Json]:
    names = [*(f"link_{number}" for number in range(size)), "hub"]
    return (_event(n, f"step_{n}", [_table(names[n])], [_table(names[n + 1])]) for n in range(size))


def _children(size: int) -> Iterator[Json]:
    yield _event(0, "parent")
    parent = facet("ParentRunFacet", run={"runId": _run_id(0)}, job={"namespace": "etl", "name": "parent"})
    for number in range(1, size + 1):
        run = {"runId": _run_id(number), "facets": {"parent": parent}}
        yield _event(number, f"task_{number % 100}", [_table("source")], [_table(f"part_{number % 100}")], run=run)


def _columns(size: int) -> Iterator[Json]:
    names = [f"column_{number}" for number in range(size)]
    schema = facet("SchemaDatasetFacet", fields=[{"name": name, "type": "BIGINT"} for name in names])
    fields = {name: {"inputFields": [{"namespace": NAMESPACE, "name": "source", "field": name}]} for name in names}
    written = _table("hub", schema=schema, columnLineage=facet("ColumnLineageDatasetFacet", fields=fields))
    return (_event(number, "copy", [_table("source", schema=schema)], [written]) for number in range(10))


def _wandering(size: int) -> Iterator[Json]:
    run = {"runId": _run_id(0)}
    return (
        _event(n, "crawl", [_table(f"file_{n}")], [_table("hub")], run=run, eventType="RUNNING") for n in range(size)
    )


class Shape(NamedTuple):
    title: str
    size: int
    events: Callable[[int], Iterator[Json]]
    path: str
    query: dict[str, object]
    events_a_post: int = 5000


_HUB = {"nodeId": f"{node_id('hub')}@latest", **_WHOLE}
_RUN = {"nodeId": f"run:{_run_id(0)}"}
SHAPES = (
    Shape("A dataset with {:,} versions", 100_000, _versions, "/api/v1/timeline", {"nodeId": node_id("hub")}),
    Shape("A dataset with {:,} readers", 5000, _readers, "/api/v1/lineage", _HUB),
    Shape("A run with {:,} inputs", 2000, _inputs, "/api/v1/lineage", _HUB),
    Shape("A chain {:,} runs deep", 1000, _chain, "/api/v1/lineage", _HUB),
    Shape("A parent with {:,} children", 10_000, _children, "/run", _RUN),
    Shape("A table with {:,} columns", 2000, _columns, "/api/v1/column-lineage", _HUB),
    Shape("A run of {:,} posts, each with a new input", 400, _wandering, "/api/v1/lineage", _RUN | _WHOLE, 1),
)
_COSTS = (("ingest", "ms"), ("`{path}`", "ms"), ("memory for that", "MB"))


def _costs(bench: Bench, store: Store, shape: Shape, size: int) -> tuple[float, float, float]:
    events = [msgspec.json.encode(event) for event in shape.events(size)]
    with store.serving() as server:
        client = ColdClient(server, events[0])
        client.post_batch([msgspec.json.encode(_event(-1, "warm", [_table("up")]))])
        posts = (events[start : start + shape.events_a_post] for start in range(0, len(events), shape.events_a_post))
        ingest = sum(client.post_batch(post).milliseconds for post in posts)
    if store.url:
        analyze(store.url)
    # Another process, or the memory that ingest left free would hide what the question takes.
    with store.serving() as server:
        client = ColdClient(server, events[0])
        client.ask("/api/v1/lineage", {"nodeId": "job:etl:warm"})
        with MemoryWatch(server.process.pid) as memory:
            reading = median(client.ask(shape.path, shape.query).milliseconds for _ in bench.read_repeats)
    return ingest, reading, max(memory.peak - memory.first, _LEAST_MEGABYTES)


def measure(bench: Bench) -> Iterator[Row]:
    for shape in SHAPES:
        small = max(1, round(shape.size * bench.options.scale / GROWTH))
        title = shape.title.format(GROWTH * small)
        if bench.options.only.lower() not in title.lower():
            continue
        costs = []
        for size in (small, GROWTH * small):
            with bench.empty_store() as store:
                costs.append(_costs(bench, store, shape, size))
        for (what, unit), on_small, on_large in zip(_COSTS, *costs, strict=True):
            yield Row(f"{title}: {what.format(path=shape.path)}", on_large, unit, on_small, f"at {small:,}", _LINEAR)
