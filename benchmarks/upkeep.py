"""Time `prune` and `rebuild` beside a server in use: python -m benchmarks.upkeep [--postgres] [DAYS]

One client posts the events of later days and another asks for lineage, each with a short pause after every reply.
CPU time is the command's own, without PostgreSQL's.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import msgspec

from benchmarks import workload
from benchmarks.client import EVENTS_ROUTE, Client, Reply
from benchmarks.processes import finish
from benchmarks.stores import Store, analyze
from tests.support.postgres import Postgres

_PAUSE_BETWEEN_POSTS, _PAUSE_BETWEEN_READS = 0.05, 0.25
_QUESTION = urlencode({"nodeId": f"{workload.node_id(workload.table_name(5, 1))}@latest", "depth": 2})


def _cpu_seconds_of_ended_commands() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _summary(what: str, replies: list[Reply]) -> str:
    waits = [reply.milliseconds for reply in replies]
    refused = sum(reply.status not in (200, 201) for reply in replies)
    return f"{len(waits):,} {what}, {refused} refused, median {statistics.median(waits):.0f} ms, most {max(waits):,.0f}"


def _time_command(store: Store, url: str, events: Iterator[bytes], *arguments: str) -> None:
    poster, asker = Client(url), Client(url)
    started, cpu_before = time.perf_counter(), _cpu_seconds_of_ended_commands()
    command = store.start(*arguments)

    def repeat(request: Callable[[], Reply], pause: float) -> list[Reply]:
        replies = []
        while command.process.returncode is None:
            replies.append(request())
            time.sleep(pause)
        return replies

    with ThreadPoolExecutor(2) as pool:
        posts = pool.submit(repeat, lambda: poster.request("POST", EVENTS_ROUTE, next(events)), _PAUSE_BETWEEN_POSTS)
        reads = pool.submit(repeat, lambda: asker.request("GET", f"{EVENTS_ROUTE}?{_QUESTION}"), _PAUSE_BETWEEN_READS)
        output = finish(command)
        seconds, cpu_seconds = time.perf_counter() - started, _cpu_seconds_of_ended_commands() - cpu_before
    print(f"{' '.join(arguments)}: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU", flush=True)
    for line in (output.splitlines()[0], _summary("posts", posts.result()), _summary("reads", reads.result())):
        print(f"    {line}", flush=True)


def measure(store: Store, days: int) -> None:
    events = (
        msgspec.json.encode(event) for day in count(days) for event in workload.generate_events(range(day, day + 1))
    )
    with store.serving() as server:
        Client(server.url).get(EVENTS_ROUTE, {"nodeId": workload.node_id(workload.table_name(5, 1))})
        _time_command(store, server.url, events, "rebuild")
        # The first day, then nothing, and then all but the last quarter.
        for day in (1, 1, days * 3 // 4):
            _time_command(store, server.url, events, "prune", "--older-than", f"{workload.day_start(day):%Y-%m-%d}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("days", type=int, nargs="?", default=28)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        store = Store(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        if options.postgres:
            store.url = stack.enter_context(closing(Postgres(durable=True))).create_database()
        file = store.folder / "events.jsonl"
        with file.open("wb") as lines:
            lines.writelines(msgspec.json.encode(one) + b"\n" for one in workload.generate_events(range(options.days)))
        store.ingest(file, options.days * workload.EVENTS_PER_DAY)
        if store.url:
            analyze(store.url)
        measure(store, options.days)


if __name__ == "__main__":
    main()
