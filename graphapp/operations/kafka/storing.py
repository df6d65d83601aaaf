"""Store Kafka messages together with their partitions' positions, and set aside what cannot be stored."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

from django.conf import settings
from msgspec.structs import replace

from graphapp.access.caller import current_caller
from graphapp.events.files import TooLarge, read_body
from graphapp.events.records import Item, Record, Unreadable
from graphapp.ingest.batch import store
from graphapp.ingest.receiving import held_events
from graphapp.ingest.receiving.importer import Batch, batches
from graphapp.ingest.receiving.report import Problem
from graphapp.models import KafkaPosition, RejectedMessage
from graphapp.models.db.errors import is_outage
from graphapp.operations.kafka import rejected_messages
from graphapp.store import signals
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import content_key, key_of
from graphapp.util.secrets.masking import mask_text
from graphapp.util.times import now_micros

logger = logging.getLogger(__name__)


class Message(NamedTuple):
    topic: str
    partition: int
    offset: int
    value: bytes
    error: str = ""  # why the client could not read it


@dataclass
class Totals:
    new: int = 0
    duplicate: int = 0
    rejected: int = 0


def store_messages(messages: list[Message], positions: list[KafkaPosition], totals: Totals) -> None:
    """The positions are saved last. After an outage's error, call it again with the same messages."""
    caller = current_caller()
    sender = f"{caller.name}, Kafka" if caller.token_id else "Kafka"
    parsed = batches(item for number, message in enumerate(messages) for item in _items(message, str(number)))
    batch = next(parsed, Batch())
    for following in parsed:
        _store(batch, messages, [], sender, totals)
        batch = following
    _store(batch, messages, positions, sender, totals)


def _items(message: Message, number: str) -> Iterator[Item]:
    """A message is read as a request's body is. Each item has the message's number as its `file`."""
    try:
        if message.error:
            yield Unreadable(number, "", message.error)
        elif message.value:  # an empty one is a marker, as for compaction
            body = read_body(BytesIO(message.value), settings.LINEAGE_LIMITS)
            for item in body.items:
                assert isinstance(item, Record | Unreadable)
                yield replace(item, file=number, place=item.place if body.is_batch else "")
    except TooLarge as error:
        yield Unreadable(number, "", str(error))


def _store(batch: Batch, messages: list[Message], positions: list[KafkaPosition], sender: str, totals: Totals) -> None:
    try:
        with write_transaction(changes_answers=bool(batch.accepted), only_adds_events=True):
            store({sender: batch.events})
            rejections = _account_for(batch, messages, positions, sender)
    except Exception as error:
        if is_outage(error):
            raise
        _store_one_by_one(batch, sender)
        with write_transaction(changes_answers=False):
            rejections = _account_for(batch, messages, positions, sender)
    new = sum(bool(event.row) for event in batch.events)
    signals.count("events", accepted=len(batch.accepted), new=new, rejected=len(batch.rejected))
    totals.new += new
    totals.duplicate += len(batch.accepted) - new
    totals.rejected += len(batch.rejected)
    for row in rejections:
        place = f"topic {row.topic}, partition {row.partition}, offset {row.offset}"
        logger.warning("Rejected the Kafka message at %s: %r", place, row.reason)


def _account_for(
    batch: Batch, messages: list[Message], positions: list[KafkaPosition], sender: str
) -> list[RejectedMessage]:
    first_problems = {problem.file: problem for problem in reversed(batch.rejected)}
    rejections = [_rejection(messages[int(number)], problem) for number, problem in reversed(first_problems.items())]
    rejected_messages.keep(rejections)
    held_events.hold(batch.refused, sender)
    KafkaPosition.objects.bulk_create(
        positions, update_conflicts=True, unique_fields=["id"], update_fields=["offset", "lag", "seen_at"]
    )
    return rejections


def _store_one_by_one(batch: Batch, sender: str) -> None:
    """The store is well, so some event is to blame. It is rejected, or its partition would never move on."""
    for record, event in list(batch.accepted):
        try:
            with write_transaction(only_adds_events=True):
                store({sender: [event]})
        except Exception as error:
            if is_outage(error):
                raise
            logger.exception("Cannot store an event from Kafka.")
            batch.accepted.remove((record, event))
            batch.rejected.append(Problem(record.file, record.place, "", f"storing it failed: {type(error).__name__}"))


def _rejection(message: Message, problem: Problem) -> RejectedMessage:
    return RejectedMessage(
        id=key_of(message.topic, message.partition, message.offset, content_key(message.value)),
        topic=message.topic,
        partition=message.partition,
        offset=message.offset,
        received_at=now_micros(),
        reason=mask_text(str(replace(problem, file=""))),
        size=len(message.value),
        data=message.value,
    )
