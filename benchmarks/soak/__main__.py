"""Post, read, alert and prune on two servers while processes are killed: python -m benchmarks.soak [MINUTES]

Exits with 1 if an acknowledged event is lost, an alert is doubled, memory grows or an answer is wrong.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.processes import finish
from benchmarks.soak.cluster import NEVER_KILLED, Cluster
from benchmarks.soak.traffic import WIDTH, Json, Traffic, questions
from benchmarks.stores import Store
from benchmarks.table import Row, Target, note, print_table
from tests.support.receivers import add_alert_route, webhook

_NONE = Target("≤", 0)


class _Arrivals:
    """Events are pruned in the end, so the store is looked at all along."""

    def __init__(self, url: str) -> None:
        self._store = Store(Path(), url)
        self.seen: set[int] = set()

    def look(self) -> None:
        with suppress(psycopg.OperationalError):
            self.seen.update(time for (time,) in self._store.fetch("SELECT time FROM graphapp_event"))

    def missing(self, acknowledged: list[int], patience_seconds: float) -> int:
        deadline = time.monotonic() + patience_seconds
        while not self.seen.issuperset(acknowledged) and time.monotonic() < deadline:
            time.sleep(1)
            self.look()
        return len(set(acknowledged) - self.seen)


def _doubled(messages: list[Json]) -> int:
    """Under different ids, an incident's messages must open and resolve it in turn."""
    told = defaultdict(list)
    for message in {message["id"]: message for message in messages}.values():
        told[message["incident"]["id"]].append(message["event"])
    return sum(earlier == later for events in told.values() for earlier, later in pairwise(events))


def _answers(store: Store, at: str) -> dict[str, object]:
    with store.serving() as server:
        asked = {question for number in range(WIDTH) for question in questions(number)}
        replies = {question: server.get(question, params={} if "@" in question else {"at": at}) for question in asked}
    for reply in replies.values():
        reply.raise_for_status()
    return {question: reply.json() for question, reply in replies.items()}


def _compare_with_a_fresh_store(cluster: Cluster) -> Row:
    soaked = Store(cluster.folder / "soaked", cluster.url)
    fresh = Store(cluster.folder / "fresh", cluster.postgres.create_database())
    finish(soaked.start("export", "--output", events := cluster.folder / "events.jsonl"))
    finish(fresh.start("ingest", events))
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    answers, expected = _answers(soaked, now), _answers(fresh, now)
    wrong = sorted(question for question in answers if answers[question] != expected[question])
    for question in wrong[:3]:
        note(f"{question} gives\n{answers[question]}\nand on the fresh store\n{expected[question]}")
    return Row(
        f"Of {len(answers)} answers, those that differ on a fresh store of the export", len(wrong), "", target=_NONE
    )


def soak(cluster: Cluster, seconds: float) -> Iterator[Row]:
    arrivals, chance, done = _Arrivals(cluster.url), random.Random(3), Counter[str]()
    memory: dict[str, list[float]] = defaultdict(list)
    with webhook() as hook:
        add_alert_route(cluster.processes["first server"], hook.url)
        with Traffic(cluster) as traffic:
            end, waiting = time.monotonic() + seconds, []
            while time.monotonic() < end:
                for _ in range(chance.randint(4, 8)):
                    time.sleep(5)
                    arrivals.look()
                    for name in NEVER_KILLED:
                        memory[name].append(cluster.megabytes(name))
                waiting = waiting or chance.sample(list(cluster.disturbances()), len(cluster.disturbances()))
                note(disturbance := waiting.pop())
                cluster.disturbances()[disturbance]()
                done[disturbance] += 1
        lost = arrivals.missing(traffic.acknowledged, patience_seconds=90)
        # A prune that was cut short is finished, as a worker would.
        cluster.stop_processes()
        cluster.command("prune")
    yield Row(f"Disturbances ({', '.join(sorted(done))})", done.total(), "")
    yield Row(f"Of {len(traffic.acknowledged):,} acknowledged events, lost", lost, "", target=_NONE)
    (kept,) = Store(Path(), cluster.url).fetch("SELECT COUNT(*) FROM graphapp_event")[0]
    yield Row("Events left by pruning", kept, "", len(traffic.acknowledged), "sent", Target("<", 1))
    ids = Counter(message["id"] for message in hook.messages)
    yield Row("Alerts", len(ids), "", target=Target("≥", 1))
    if doubled := _doubled(hook.messages) + ids.total() - len(ids):
        note("the alerts were " + ", ".join(f"{message['id']} {message['event']}" for message in hook.messages))
    yield Row("Alerts doubled", doubled, "", target=_NONE)
    yield Row(f"Of {traffic.replies.total():,} reads, those that got a 500", traffic.replies[500], "", target=_NONE)
    yield Row("Those that got a 503 or no reply", traffic.replies[503] + traffic.replies["none"], "")
    for name, sizes in memory.items():
        quarter = len(sizes) // 4
        late, early = median(sizes[-quarter:]), median(sizes[quarter : 2 * quarter])
        yield Row(f"Memory of the {name}, last quarter", late, "MB", early, "second quarter", Target("≤", 1.15))
    yield _compare_with_a_fresh_store(cluster)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=20)
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder), max(60, int(seconds / 4))) as cluster:
        rows = list(soak(cluster, seconds))
        errors = Counter(re.findall(r"^[\w.]+(?:Error|Exception)\b.{0,100}", cluster.earlier_output, re.MULTILINE))
    for error, times in errors.most_common():
        note(f"logged {times} times: {error}")
    print_table(f"A soak of {seconds / 60:g} minutes", rows)
    return int(any(row.holds is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
