"""Every question of `growth`, asked by a reader of some namespaces and by an admin."""

from collections.abc import Iterator
from functools import partial

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.client import ColdClient, medians_in_turns
from benchmarks.processes import finish, medians_of_commands
from benchmarks.questions import commands_about, find_ids, questions_about
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target


def _token(store: Store, name: str, *rights: str) -> str:
    output = finish(store.start("token", "create", name, *rights))
    return next(word for word in output.split() if word.startswith("lvt_"))


def measure(bench: Bench) -> Iterator[Row]:
    stored_event = msgspec.json.encode(next(workload.generate_events(bench.days[-1:])))

    def row(name: str, as_admin: float, as_limited: float) -> Row:
        return Row(name, as_limited, "ms", as_admin, "admin", Target("≤", 2))

    with bench.empty_store() as store:
        store.ingest(bench.file(bench.days), len(bench.days) * workload.EVENTS_PER_DAY)
        if store.url:
            analyze(store.url)
        store.await_saved_health()
        tokens = [
            _token(store, "admin", "--role", "admin"),
            _token(store, "limited", "--role", "read", "--namespace", "etl", "--namespace", workload.NAMESPACE),
        ]
        headers = [{"Authorization": f"Bearer {token}"} for token in tokens]
        with store.serving(env={"LINEAGE_AUTH": "required"}) as server:
            clients = [ColdClient(server, stored_event, own, headers[0]) for own in headers]
            for name, question in bench.chosen(questions_about(bench.days, find_ids(clients))):
                yield row(name, *medians_in_turns(clients, *question, len(bench.read_repeats)))
            for name, arguments in bench.chosen(commands_about(bench.days, bench.scratch)):
                remote = partial(store.start, *arguments, "--url", server.url)
                starts = [partial(remote, env={"LINEAGE_TOKEN": token}) for token in tokens]
                yield row(name, *medians_of_commands(starts, len(bench.repeats)))
