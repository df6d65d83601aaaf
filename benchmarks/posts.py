"""Single events from many clients: alone, against a bare view, and beside a bulk import."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat
from statistics import median
from urllib.parse import urlencode

import msgspec

from benchmarks import workload
from benchmarks.bench import Bench, events_in
from benchmarks.client import EVENTS_ROUTE, Client, Reply
from benchmarks.lineage import question_of
from benchmarks.processes import finish, running, wait_until_idle
from benchmarks.table import Row, Target, percentile

CLIENTS = 16
_CLIENTS_BESIDE_AN_IMPORT = 4
_PAUSE_SECONDS = 0.05
_PROMPT = Target("≤", 250)


def _bodies(days: range) -> Iterator[bytes]:
    return map(msgspec.json.encode, workload.generate_events(days))


def post_all(url: str, bodies: list[bytes]) -> tuple[float, list[Reply]]:
    """Posts a second, and the replies. A client sends a run's end only when its start has been answered."""

    def post_share(number: int) -> list[Reply]:
        client = Client(url)
        share = (body for position, body in enumerate(bodies) if position // 2 % CLIENTS == number)
        return [client.demand("POST", EVENTS_ROUTE, body) for body in share]

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        replies = [reply for share in pool.map(post_share, range(CLIENTS)) for reply in share]
    return len(bodies) / (time.perf_counter() - started), replies


def measure_alone(bench: Bench) -> Iterator[Row]:
    count = bench.options.posts
    bodies = list(islice(_bodies(range(count // workload.EVENTS_PER_DAY + 1)), count))
    ours, bare, latencies = [], [], []
    for _ in bench.repeats:
        with bench.empty_store() as store, store.serving() as server:
            rate, replies = post_all(server.url, bodies)
            if store.count_events() != count:
                raise SystemExit(f"{store.count_events():,} of {count:,} posts were stored.")
        ours.append(rate)
        latencies += [reply.milliseconds for reply in replies]
        program = [sys.executable, "-m", "benchmarks.bare_view"]
        with bench.empty_store() as store, running(store.start(program=program)) as process:
            url = process.wait_for_output(r"(http://\S+)\n")[1]
            wait_until_idle(process.process.pid)
            bare.append(post_all(url, bodies)[0])
    work = f"{count:,} single events from {CLIENTS} clients"
    yield Row(work, median(ours), "posts/s", median(bare), "bare DRF view", Target("≥", 1.2))
    yield Row("99% of them are answered within", percentile(latencies, 99), "ms", target=_PROMPT)


def _keep_asking(url: str, method: str, path: str, bodies: Iterator, going: Callable[[], bool]) -> list[Reply]:
    client, replies = Client(url), []
    for body in bodies:
        replies.append(client.request(method, path, body))
        time.sleep(_PAUSE_SECONDS)
        if not going():
            break
    return replies


def _during_import(bench: Bench) -> tuple[float, list[Reply], list[Reply]]:
    """The import's events a second, the reads and the posts."""
    days, file = bench.small_days, bench.file(bench.small_days)
    read = f"{EVENTS_ROUTE}?{urlencode(question_of(50, 'upstream').query())}"
    with bench.empty_store() as store, store.serving() as server, ThreadPoolExecutor(CLIENTS) as pool:
        client = Client(server.url)
        client.post_batch(_bodies(range(days.start - 1, days.start)))
        client.demand("GET", read)
        started = time.perf_counter()
        command = store.start("ingest", file)

        def going() -> bool:
            return command.process.poll() is None

        reads = pool.submit(_keep_asking, server.url, "GET", read, repeat(None), going)
        later = (range(days.stop + 100 * n, days.stop + 100 * n + 100) for n in range(_CLIENTS_BESIDE_AN_IMPORT))
        posts = [pool.submit(_keep_asking, server.url, "POST", EVENTS_ROUTE, _bodies(own), going) for own in later]
        finish(command)
        rate = events_in(days) / (time.perf_counter() - started)
        return rate, reads.result(), [reply for share in posts for reply in share.result()]


def measure_during_import(bench: Bench) -> Iterator[Row]:
    rates, reads, posts = [], [], []
    for _ in bench.repeats:
        rate, some_reads, some_posts = _during_import(bench)
        rates.append(rate)
        reads += some_reads
        posts += some_posts
    yield Row(f"Import of {events_in(bench.small_days):,} events by another process", median(rates), "events/s")
    for kind, replies, good, target in (("50-node reads", reads, 200, _PROMPT), ("posts", posts, 201, None)):
        slow = percentile([reply.milliseconds for reply in replies], 99)
        yield Row(f"Meanwhile 99% of {len(replies):,} {kind} are answered within", slow, "ms", target=target)
        refused = sum(reply.status != good for reply in replies)
        yield Row(f"Of those {kind}, refused", refused, "", target=Target("≤", 0))
