"""Feeds a file to Data.Rentgen's consumer as Kafka would, in its own environment. Prints the seconds taken."""

import asyncio
import logging
import sys
import time
from collections.abc import Iterator
from types import SimpleNamespace

from aiokafka import ConsumerRecord
from data_rentgen.consumer.subscribers import runs_events_subscriber
from data_rentgen.db.factory import create_session_factory
from data_rentgen.db.settings import DatabaseApplicationSettings

BATCH_BYTES = 1024 * 1024  # its default


def batches(file: str) -> Iterator[tuple[ConsumerRecord, ...]]:
    with open(file, "rb") as lines:
        while values := lines.readlines(BATCH_BYTES):
            yield tuple(
                ConsumerRecord("input.runs", 0, offset, 0, 0, None, value, None, 0, len(value), ())
                for offset, value in enumerate(values)
            )


async def consume(file: str) -> None:
    open_session = create_session_factory(DatabaseApplicationSettings().database)
    started = time.perf_counter()
    for records in batches(file):
        batch = SimpleNamespace(message_id="", correlation_id="", raw_message=records)
        async with open_session() as session:
            # With no publisher to hand it to, a malformed event ends the run.
            await runs_events_subscriber([], batch, logging.getLogger("consumer"), None, session)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    asyncio.run(consume(sys.argv[1]))
