"""Pruning one day, against taking one in, in a store that a server has been keeping.

A prune keeps the runs that need attention, so it starts from the health that a worker has saved.
"""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.processes import finish
from benchmarks.stores import analyze
from benchmarks.table import Row, Target, note


def measure(bench: Bench) -> Iterator[Row]:
    for days in bench.options.prune_from:
        pruning, ingesting, judging = [], [], []
        with bench.empty_store() as store:
            note(f"importing {days} days")
            store.ingest(bench.file(range(days)), days * workload.EVENTS_PER_DAY)
            if store.url:
                analyze(store.url)
            store.await_saved_health()
            for repeat in bench.repeats:
                new_day = bench.file(range(days + repeat, days + repeat + 1))
                ingesting.append(store.ingest(new_day, workload.EVENTS_PER_DAY).seconds)
                started = time.perf_counter()
                finish(store.start("prune", "--older-than", f"{workload.day_start(repeat + 1):%Y-%m-%d}"))
                pruning.append(time.perf_counter() - started)
                judging.append(store.await_saved_health())
        work = f"Prune one day of {days}"
        yield Row(work, median(pruning), "s", median(ingesting), "ingest of one day", Target("≤", 3))
        yield Row(f"Then a server starts, and its worker judges the signals of {days} days again", median(judging), "s")
