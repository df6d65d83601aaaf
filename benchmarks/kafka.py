"""Ingest from one Kafka broker: ours on both databases, and the peer's own consumer."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import DATABASES, Bench, events_in
from benchmarks.ingest import batch_route_seconds
from benchmarks.peer import Peer
from benchmarks.processes import running
from benchmarks.stores import Store
from benchmarks.table import Row, Target, note
from tests.support.java import JAVA
from tests.support.kafka import Kafka
from tests.support.server import Process

_LOOK_EVERY_SECONDS = 0.02


def _rate(consumer: Process, stored: Callable[[], int], events: int) -> float:
    """From its first commit to its last, so that neither starting nor joining the group counts."""
    first = None
    with running(consumer):
        while (count := stored()) < events:
            if consumer.process.poll() is not None:
                raise SystemExit(f"A consumer ended after {count:,} events:\n{consumer.output}")
            first = first or (count and (count, time.perf_counter()))
            time.sleep(_LOOK_EVERY_SECONDS)
        return (events - first[0]) / (time.perf_counter() - first[1]) if first else float("nan")


def _our_rate(store: Store, broker: Kafka, topic: str, events: int) -> float:
    consumer = store.start("consume", env={"LINEAGE_KAFKA_SERVERS": broker.servers, "LINEAGE_KAFKA_TOPICS": topic})
    with store.connected() as fetch:
        return _rate(consumer, lambda: fetch("SELECT MAX(id) FROM graphapp_event")[0][0] or 0, events)


def _peer_rate(peer: Peer, broker: Kafka, topic: str, events: int) -> float:
    with Store(Path(), peer.url).connected() as fetch:
        return _rate(peer.consume(broker.servers, topic), lambda: 2 * fetch("SELECT COUNT(*) FROM run")[0][0], events)


def measure(bench: Bench) -> Iterator[Row]:
    if not (JAVA / "lib").exists():
        note("Kafka is left out. `make java-clients` installs it")
        return
    file, events = bench.file(bench.days), events_in(bench.days)
    broker = Kafka(Path(bench.enter_context(tempfile.TemporaryDirectory(prefix="scratch-", dir=bench.home))))
    try:
        topic = broker.new_topic(partitions=1)
        broker.produce(topic, file.read_bytes().splitlines())
        peer_rate = _peer_rate(Peer(bench), broker, topic, events) if bench.options.peer else None
        for database, title in DATABASES.items():
            ours, batches = [], []
            for _ in bench.repeats:
                with bench.empty_store(database) as store:
                    ours.append(_our_rate(store, broker, topic, events))
                with bench.empty_store(database) as store:
                    batches.append(events / batch_route_seconds(store, file, bench.options.batch, clients=1))
            work = f"From Kafka, {title}"
            yield Row(work, median(ours), "events/s", median(batches), "batch route", Target("≥", 0.8))
            if peer_rate:
                yield Row(work, median(ours), "events/s", peer_rate, "peer, same broker", Target("≥", 12))
    finally:
        broker.stop()
