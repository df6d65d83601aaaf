"""The shapes that hurt other servers, each at two sizes. Nothing may grow faster than the size does."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import timedelta
from typing import NamedTuple

import msgspec

from benchmarks.bench import Bench
from benchmarks.client import Client, ColdClient, medians_in_turns
from benchmarks.processes import MemoryWatch
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target
from benchmarks.workload import FIRST_DAY, NAMESPACE, Json, facet, node_id, timed_run_id
from tests.support.server import Server

GROWTH = 4
_LINEAR = Target("≤", 1.5 * GROWTH)  # with room for noise, and well under the 16 of a quadratic cost
_ONE_PAGE = Target("≤", 2)  # for an answer of a fixed size, whose exact total takes a pass over an index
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


class Question(NamedTuple):
    title: str
    path: str
    query: dict[str, object]
    target: Target = _LINEAR


class Shape(NamedTuple):
    title: str
    size: int
    events: Callable[[int], Iterator[Json]]
    questions: list[Question]
    events_a_post: int = 5000


_HUB: dict[str, object] = {"nodeId": node_id("hub")}
_RUN: dict[str, object] = {"nodeId": f"run:{_run_id(0)}"}
_VERSION = {"nodeId": f"{node_id('hub')}@latest", **_WHOLE}
_LINEAGE = Question("its whole lineage", "/api/v1/lineage", _VERSION)
_OF_VERSIONS = [
    Question("the timeline that the viewer opens on", "/api/v1/timeline", _HUB | {"newest": 5000}, _ONE_PAGE),
    Question("its page", "/dataset", _HUB, _ONE_PAGE),
    Question("a timeline that sums them all", "/api/v1/timeline", _HUB),
]
_OF_READERS = [_LINEAGE, Question("its impact", "/api/v1/impact", _VERSION)]
_OF_INPUTS = [_LINEAGE, Question("laid out", "/api/v1/graph", _VERSION)]
_OF_CHILDREN = [Question("its page", "/run", _RUN, _ONE_PAGE), Question("laid out", "/api/v1/graph", _RUN, _ONE_PAGE)]
_OF_COLUMNS = [Question("their lineage", "/api/v1/column-lineage", _VERSION)]
_OF_POSTS = [_LINEAGE._replace(query=_RUN | _WHOLE)]
SHAPES = (
    Shape("A dataset with {:,} versions", 100_000, _versions, _OF_VERSIONS),
    Shape("A dataset with {:,} readers", 5000, _readers, _OF_READERS),
    Shape("A run with {:,} inputs", 2000, _inputs, _OF_INPUTS),
    Shape("A chain {:,} runs deep", 1000, _chain, [_LINEAGE]),
    Shape("A parent with {:,} children", 10_000, _children, _OF_CHILDREN),
    Shape("A table with {:,} columns", 2000, _columns, _OF_COLUMNS),
    Shape("A run of {:,} posts, each with a new input", 400, _wandering, _OF_POSTS, 1),
)
_WARMING = msgspec.json.encode(_event(-1, "warm", [_table("up")]))


def _ingest(store: Store, shape: Shape, size: int) -> float:
    events = [msgspec.json.encode(event) for event in shape.events(size)]
    with store.serving() as server:
        client = Client(server.url)
        client.post_batch([_WARMING])
        posts = (events[start : start + shape.events_a_post] for start in range(0, len(events), shape.events_a_post))
        milliseconds = sum(client.post_batch(post).milliseconds for post in posts)
    if store.url:
        analyze(store.url)
    return milliseconds


def _megabytes(server: Server, shape: Shape) -> float:
    client = ColdClient(server, _WARMING)
    client.ask("/api/v1/lineage", {"nodeId": "job:etl:warm"})
    with MemoryWatch(server.process.pid) as memory:
        for question in shape.questions:
            client.ask(question.path, question.query)
    return max(memory.peak - memory.first, _LEAST_MEGABYTES)


def _costs(bench: Bench, shape: Shape, sizes: tuple[int, int]) -> Iterator[tuple[str, list[float], str, Target]]:
    with ExitStack() as stack:
        stores = [stack.enter_context(bench.empty_store()) for _ in sizes]
        yield "ingest", [_ingest(store, shape, size) for store, size in zip(stores, sizes, strict=True)], "ms", _LINEAR
        for store in stores:
            store.await_saved_health()  # or the worker's judging would count as the questions' memory
        # Other processes, or the memory that ingest left free would hide what the questions take.
        servers = [stack.enter_context(store.serving()) for store in stores]
        megabytes = [_megabytes(server, shape) for server in servers]
        for title, path, query, target in shape.questions:
            clients = [ColdClient(server, _WARMING) for server in servers]
            yield title, medians_in_turns(clients, path, query, len(bench.read_repeats)), "ms", target
        yield "memory for reading", megabytes, "MB", _LINEAR


def measure(bench: Bench) -> Iterator[Row]:
    for shape in SHAPES:
        small = max(1, round(shape.size * bench.options.scale / GROWTH))
        title = shape.title.format(GROWTH * small)
        if bench.options.only.lower() in title.lower():
            for what, (on_small, on_large), unit, target in _costs(bench, shape, (small, GROWTH * small)):
                yield Row(f"{title}: {what}", on_large, unit, on_small, f"at {small:,}", target)
    yield from _ten_times_the_posts(bench)


def _ten_times_the_posts(bench: Bench) -> Iterator[Row]:
    shape, small = SHAPES[-1], max(1, round(200 * bench.options.scale))
    title = f"{shape.title.format(10 * small)}: ingest"
    if bench.options.only.lower() in title.lower():
        with bench.empty_store() as one, bench.empty_store() as other:
            on_small, on_large = _ingest(one, shape, small), _ingest(other, shape, 10 * small)
        yield Row(title, on_large, "ms", on_small, f"at {small:,}", Target("≤", 12))
