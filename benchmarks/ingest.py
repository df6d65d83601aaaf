"""Ingest from a file and through the batch route, on both databases, against the peer."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.bench import DATABASES, Bench, events_in
from benchmarks.client import Client, first_line
from benchmarks.peer import Peer, shared_peer
from benchmarks.processes import finish
from benchmarks.stores import Store, postgres_bytes
from benchmarks.table import Row, Target, note


def _loads_seconds(file: Path) -> float:
    started = time.perf_counter()
    with file.open("rb") as lines:
        for line in lines:
            json.loads(line)
    return time.perf_counter() - started


def loading_seconds(store: Store, file: Path) -> float:
    """The command's start and end, as an import of one stored event. The peer's are not counted either."""
    one_event = store.folder / "one-event.json"
    one_event.write_bytes(first_line(file))
    started = time.perf_counter()
    finish(store.start("ingest", one_event))
    return time.perf_counter() - started


def batch_route_seconds(store: Store, file: Path, batch_events: int, clients: int) -> float:
    lines = file.read_bytes().splitlines()
    starts = range(0, len(lines), batch_events)
    with store.serving() as server, ThreadPoolExecutor(clients) as pool:

        def post_share(number: int) -> None:
            client = Client(server.url)
            for start in starts[number::clients]:
                client.post_batch(lines[start : start + batch_events])

        started = time.perf_counter()
        list(pool.map(post_share, range(clients)))
        seconds = time.perf_counter() - started
    if store.count_events() != len(lines):
        raise SystemExit(f"The batch route stored {store.count_events():,} of {len(lines):,} events.")
    return seconds


def measure(bench: Bench) -> Iterator[Row]:
    file, events = bench.file(bench.days), events_in(bench.days)
    seconds: dict[str, list[float]] = defaultdict(list)
    with_start: dict[str, list[float]] = defaultdict(list)
    peer_seconds, loads_seconds, disk = [], [], {}
    for repeat in bench.repeats:
        loads_seconds.append(_loads_seconds(file))
        if bench.options.peer:
            peer_seconds.append(Peer(bench).take_in(file) if repeat else shared_peer(bench).import_seconds)
        for database, title in DATABASES.items():
            note(f"{title} takes in {events:,} events, in three ways")
            with bench.empty_store(database) as store:
                whole = store.ingest(file, events).seconds
                seconds[f"From a file, {title}"].append(whole - loading_seconds(store, file))
                with_start[title].append(whole)
                disk[database] = store.disk_bytes() / events
            for clients, who in ((1, "one client"), (2, "two clients")):
                with bench.empty_store(database) as store:
                    taken = batch_route_seconds(store, file, bench.options.batch, clients)
                    seconds[f"Batch route, {who}, {title}"].append(taken)

    peer_rate = events / median(peer_seconds) if peer_seconds else None
    for work, times in seconds.items():
        target = Target("≥", 20 if "file" in work else 12) if peer_rate else None
        yield Row(f"{work}, {events:,} events", events / median(times), "events/s", peer_rate, "peer", target)
    for title, times in with_start.items():
        work = f"From a file, {title}, with the start of the command"
        yield Row(work, events / median(times), "events/s", peer_rate, "peer")
    yield Row("`json.loads` alone, for scale", events / median(loads_seconds), "events/s", peer_rate, "peer")
    peer_disk = postgres_bytes(shared_peer(bench).url) / events if peer_rate else None
    for database, title in DATABASES.items():
        target = Target("<", 0.8) if peer_disk else None
        yield Row(f"Disk an event, {title}", disk[database], "bytes", peer_disk, "peer", target)
