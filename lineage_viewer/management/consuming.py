"""Sets up a Kafka consumer, for `consume` and `serve`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.core.management import CommandError

from graphapp.util.kafka_settings import KafkaSettings
from graphapp.util.text import printable
from lineage_viewer.management.extras import require_extra

if TYPE_CHECKING:
    from graphapp.operations.kafka.consumer import Consumer

STOP_SECONDS = 5


def make_consumer(settings: KafkaSettings) -> "Consumer":
    if not (settings.servers and settings.topics):
        raise CommandError("To read from Kafka, set both LINEAGE_KAFKA_SERVERS and LINEAGE_KAFKA_TOPICS.")
    require_extra("confluent_kafka", "Reading from Kafka", extra="kafka")
    from graphapp.operations.kafka.consumer import CannotConsume, Consumer

    try:
        consumer = Consumer(settings)
    except CannotConsume as error:
        raise CommandError(printable(str(error))) from None
    print(printable(f"Reading {', '.join(settings.topics)} from Kafka, in the group {consumer.group}."), flush=True)
    return consumer


@contextmanager
def consuming_if_set(settings: KafkaSettings) -> Iterator[None]:
    if not (settings.servers or settings.topics):
        yield
        return
    consumer = make_consumer(settings)
    thread = threading.Thread(target=consumer.run, name="kafka", daemon=True)
    thread.start()
    try:
        yield
    finally:
        consumer.stopping.set()
        thread.join(STOP_SECONDS)  # cutting it short is safe: a position is saved only with its events
