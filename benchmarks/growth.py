"""The same questions of a small store and a large one, whose last days are alike."""

from collections.abc import Iterator
from functools import partial

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench, events_in
from benchmarks.client import ColdClient, medians_in_turns
from benchmarks.processes import medians_of_commands
from benchmarks.questions import commands_about, find_ids, questions_about
from benchmarks.table import Row, Target


def measure(bench: Bench) -> Iterator[Row]:
    small, large = stores = [bench.store(days) for days in (bench.small_days, bench.large_days)]
    stored_event = msgspec.json.encode(next(workload.generate_events(bench.large_days[-1:])))

    def row(name: str, on_small: float, on_large: float) -> Row:
        work = f"{name}, {events_in(bench.large_days):,} events"
        return Row(work, on_large, "ms", on_small, f"at {events_in(bench.small_days):,}", Target("≤", 1.3))

    for days, store in ((bench.small_days, small), (bench.large_days, large)):
        if seconds := store.await_saved_health():
            yield Row(f"A worker first judges the health of {events_in(days):,} events", seconds, "s")
    with small.serving() as small_server, large.serving() as large_server:
        clients = [ColdClient(server, stored_event) for server in (small_server, large_server)]
        for name, question in bench.chosen(questions_about(bench.large_days, find_ids(clients))):
            yield row(name, *medians_in_turns(clients, *question, len(bench.read_repeats)))
    for name, arguments in bench.chosen(commands_about(bench.large_days, bench.scratch)):
        starts = [partial(store.start, *arguments) for store in stores]
        yield row(name, *medians_of_commands(starts, len(bench.repeats)))
