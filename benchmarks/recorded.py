"""Ingest of what real producers sent: the tests' recordings, once for each day, with new ids, dates and figures."""

import gzip
import random
import re
from collections.abc import Iterator
from functools import cache
from statistics import median

import msgspec

from benchmarks import workload
from benchmarks.bench import DATABASES, Bench
from benchmarks.ingest import loading_seconds
from benchmarks.peer import Peer
from benchmarks.stores import postgres_bytes
from benchmarks.table import Row, Target
from tests.support.server import FIXTURES

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_FIGURE = re.compile(r'("(?:rowCount|size|bytes)": ?)(\d+)')


def _on_day(recording: list[str], day: int, chance: random.Random) -> Iterator[str]:
    start = workload.day_start(day)
    recorded_on = msgspec.json.decode(recording[0])["eventTime"][:10]
    new_id = cache(lambda _: workload.timed_run_id(start, chance))
    growth = 1 + chance.random() / 10
    for line in recording:
        with_ids = _UUID.sub(lambda found: new_id(found[0]), line.replace(recorded_on, start.date().isoformat()))
        yield _FIGURE.sub(lambda found: f"{found[1]}{round(int(found[2]) * growth)}", with_ids)


def generate_lines(days: range) -> Iterator[str]:
    files = sorted((FIXTURES / "producers").glob("*.jsonl.gz"))
    # The first line holds what the rows really were. A producer may send an event twice.
    recordings = [list(dict.fromkeys(gzip.decompress(file.read_bytes()).decode().splitlines()[1:])) for file in files]
    for day in days:
        chance = random.Random(day)
        for recording in recordings:
            yield from _on_day(recording, day, chance)


def measure(bench: Bench) -> Iterator[Row]:
    lines = list(generate_lines(bench.days[: (len(bench.days) + 1) // 2]))
    (file := bench.home / "recorded.jsonl").write_text("\n".join([*lines, ""]))
    peer_rate = peer_disk = None
    if bench.options.peer:
        peer = Peer(bench)
        peer_rate, peer_disk = len(lines) / peer.take_in(file), postgres_bytes(peer.url) / len(lines)
    for database, title in DATABASES.items():
        seconds = []
        for _ in bench.repeats:
            with bench.empty_store(database) as store:
                seconds.append(store.ingest(file, len(lines)).seconds - loading_seconds(store, file))
                disk = store.disk_bytes() / len(lines)
        work, target = f"From a file, {title}, {len(lines):,} events", Target("≥", 20) if peer_rate else None
        yield Row(work, len(lines) / median(seconds), "events/s", peer_rate, "peer", target)
        yield Row(f"Disk an event, {title}", disk, "bytes", peer_disk, "peer")
