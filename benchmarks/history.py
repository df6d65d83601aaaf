"""One long import: its speed at the end, its memory and disk, and starting a server on what it leaves."""

import time
from collections.abc import Iterator
from math import ceil
from statistics import median

from benchmarks.bench import Bench, events_in
from benchmarks.processes import MEGABYTE, finish, running
from benchmarks.stores import Store
from benchmarks.table import Row, Target
from tests.support.server import Server


def _rate(store: Store, first: int, last: int) -> float:
    """Events a second between two rows of the log, by the arrival times that the store keeps."""
    commits = store.fetch(
        "SELECT b.received_at, MIN(e.id) FROM graphapp_event e JOIN graphapp_block b ON b.id = e.block_id "
        f"WHERE e.id BETWEEN {first} AND {last} GROUP BY b.received_at ORDER BY b.received_at"
    )
    # The range may start within a commit, so counting starts with the next.
    (began, first_row), (ended, last_row) = commits[1 if len(commits) > 2 else 0], commits[-1]
    return (last_row - first_row) / (ended - began) * 10**6 if ended > began else float("nan")


def _seconds_to_serve(store: Store) -> float:
    started = time.perf_counter()
    with running(store.start("serve", "--port", 0, kind=Server)):
        return time.perf_counter() - started


def _seconds_to_help(store: Store) -> float:
    started = time.perf_counter()
    finish(store.start("--help"))
    return time.perf_counter() - started


def measure(bench: Bench) -> Iterator[Row]:
    events, tenth = events_in(bench.large_days), events_in(bench.large_days) // 10
    whole = bench.fill_store(bench.large_days)
    store = bench.store(bench.large_days)
    yield Row(f"Import of {events:,} events", events / whole.seconds, "events/s")
    last, first = _rate(store, events - tenth, events), _rate(store, 1, tenth)
    yield Row("Its last tenth", last, "events/s", first, "first tenth", Target("≥", 0.7))
    yield Row(
        "Its disk, an event", store.disk_bytes() / events, "bytes", target=None if store.url else Target("<", 1200)
    )

    fortieth = bench.large_days[: ceil(len(bench.large_days) / 40)]  # 100 MB of a million events
    with bench.empty_store() as other:
        part = other.ingest(bench.file(fortieth), events_in(fortieth))
    for days, measured in ((fortieth, part), (bench.large_days, whole)):
        work = f"Memory of an import of {bench.file(days).stat().st_size / MEGABYTE:,.0f} MB, all processes"
        yield Row(work, measured.peak_megabytes, "MB", target=Target("<", 250))

    serving = median(_seconds_to_serve(store) for _ in bench.read_repeats)
    yield Row(f"`serve` to ready, {events:,} events", serving, "s", target=Target("≤", 3))
    yield Row("`--help`", median(_seconds_to_help(store) for _ in bench.read_repeats), "s", target=Target("≤", 0.3))
