"""Every question of `growth`, asked by a reader of some namespaces and by an admin."""

from collections.abc import Iterator

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.client import ColdClient, medians_in_turns
from benchmarks.growth import questions_about
from benchmarks.processes import finish
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target


def _token(store: Store, name: str, *rights: str) -> dict[str, str]:
    output = finish(store.start("token", "create", name, *rights))
    return {"Authorization": f"Bearer {next(word for word in output.split() if word.startswith('lvt_'))}"}


def measure(bench: Bench) -> Iterator[Row]:
    stored_event = next(workload.generate_events(bench.days[-1:]))
    with bench.empty_store() as store:
        store.ingest(bench.file(bench.days), len(bench.days) * workload.EVENTS_PER_DAY)
        if store.url:
            analyze(store.url)
        store.await_saved_health()
        admin = _token(store, "admin", "--role", "admin")
        limited = _token(store, "limited", "--role", "read", "--namespace", "etl", "--namespace", workload.NAMESPACE)
        with store.serving(env={"LINEAGE_AUTH": "required"}) as server:
            clients = [ColdClient(server, msgspec.json.encode(stored_event), own, admin) for own in (admin, limited)]
            for name, question in questions_about(bench.days, stored_event).items():
                if bench.options.only.lower() in name.lower():
                    as_admin, as_limited = medians_in_turns(clients, *question, len(bench.read_repeats))
                    yield Row(name, as_limited, "ms", as_admin, "admin", Target("≤", 2))
