"""Many people look at the home page while events keep coming."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import median

import msgspec

from benchmarks.client import Client, Reply
from benchmarks.processes import MemoryWatch
from benchmarks.table import Row, Target, percentile
from benchmarks.workload import Json
from tests.support.server import Server

VIEWERS = 50
_EVERY_SECONDS, _VISITS, _BURSTS = 5, 3, 5
_EVENTS_A_POST, _PAUSE_SECONDS = 20, 0.2


def _visits(url: str, pauses: list[float]) -> list[Reply]:
    client, replies = Client(url), []
    for pause in pauses:
        time.sleep(pause)
        replies.append(client.request("GET", "/"))
    return replies


def _bursts(url: str, start: threading.Barrier) -> list[Reply]:
    client, replies = Client(url), []
    for _ in range(_BURSTS):
        time.sleep(1)
        start.wait()
        replies.append(client.request("GET", "/"))
    return replies


def measure(server: Server, events: Iterator[Json]) -> Iterator[Row]:
    done, chance = threading.Event(), random.Random(1)

    def keep_posting() -> None:
        client = Client(server.url)
        while not done.wait(_PAUSE_SECONDS):
            client.post_batch(map(msgspec.json.encode, islice(events, _EVENTS_A_POST)))

    with ThreadPoolExecutor(VIEWERS + 1) as pool, MemoryWatch(server.process.pid) as memory:

        def together(schedules: list[list[float]]) -> list[Reply]:
            return [reply for some in pool.map(_visits, [server.url] * VIEWERS, schedules) for reply in some]

        posting = pool.submit(keep_posting)
        try:
            alone = together([[1] * 10])
            spread = together([[chance.uniform(0, 2 * _EVERY_SECONDS) for _ in range(_VISITS)] for _ in range(VIEWERS)])
            start = threading.Barrier(VIEWERS)
            bursts = pool.map(_bursts, [server.url] * VIEWERS, [start] * VIEWERS)
            at_once = [reply for some in bursts for reply in some]
        finally:
            done.set()
        posting.result()
    one = median(reply.milliseconds for reply in alone)
    for how, replies in ((f"each every {_EVERY_SECONDS} s on average", spread), ("all at once", at_once)):
        waits = [reply.milliseconds for reply in replies]
        yield Row(f"{VIEWERS} viewers, {how}: median wait", median(waits), "ms", one, "one viewer", Target("≤", 3))
        yield Row("95% of them are answered within", percentile(waits, 95), "ms", one, "one viewer")
    yield Row("Refused", sum(reply.status != 200 for reply in spread + at_once), "", target=Target("≤", 0))
    yield Row("Memory of the server and its worker, at its peak", memory.peak, "MB")
