"""Pruning one day, against taking one in, in a store that a server has been keeping."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.processes import finish
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target, note

_EVENTS_WORTH_SAVING = 5000  # as in graphapp.operations.health_upkeep


def _await_saved_health(store: Store) -> float:
    """A prune keeps the runs that need attention, so it starts from the health that a worker saves. In seconds."""
    if store.fetch("SELECT MAX(id) FROM graphapp_event")[0][0] < _EVENTS_WORTH_SAVING:
        return 0
    store.execute("DELETE FROM graphapp_lease")  # or the worker would first rest for two minutes
    started = time.perf_counter()
    with store.serving():
        while not store.fetch("SELECT 1 FROM graphapp_savedhealth WHERE last_event > 0"):
            time.sleep(0.2)
    return time.perf_counter() - started


def measure(bench: Bench) -> Iterator[Row]:
    for days in bench.options.prune_from:
        pruning, ingesting, judging = [], [], []
        with bench.empty_store() as store:
            note(f"importing {days} days")
            store.ingest(bench.file(range(days)), days * workload.EVENTS_PER_DAY)
            if store.url:
                analyze(store.url)
            _await_saved_health(store)
            for repeat in bench.repeats:
                new_day = bench.file(range(days + repeat, days + repeat + 1))
                ingesting.append(store.ingest(new_day, workload.EVENTS_PER_DAY).seconds)
                started = time.perf_counter()
                finish(store.start("prune", "--older-than", f"{workload.day_start(repeat + 1):%Y-%m-%d}"))
                pruning.append(time.perf_counter() - started)
                judging.append(_await_saved_health(store))
        work = f"Prune one day of {days}"
        yield Row(work, median(pruning), "s", median(ingesting), "ingest of one day", Target("≤", 3))
        yield Row(f"Then a server starts, and its worker judges the signals of {days} days again", median(judging), "s")
