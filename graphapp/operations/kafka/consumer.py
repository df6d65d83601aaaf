"""Read topics as one of a consumer group. An offset is committed only after its event is."""

import logging
import secrets
import socket
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import confluent_kafka as kafka
from django.db import Error, connection

from graphapp.access import tokens
from graphapp.access.caller import LOCAL, Caller, Role, acting_as
from graphapp.models import KafkaGroup, KafkaPosition
from graphapp.models.db.errors import is_outage, store_trouble
from graphapp.operations.kafka.storing import Message, Totals, store_messages
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.kafka_settings import KafkaSettings
from graphapp.util.times import now_micros

logger = logging.getLogger(__name__)

MESSAGES_AT_ONCE = 2500
POLL_SECONDS = 0.2
RETRY_SECONDS = 1
REPORT_SECONDS = 10
_REPEAT_WARNING_SECONDS = 60
_DEFAULTS = {
    "client.id": "lineage-viewer",
    "auto.offset.reset": "earliest",
    "partition.assignment.strategy": "cooperative-sticky",
    "topic.metadata.refresh.interval.ms": "10000",  # so that a topic is found soon after its first event
    "fetch.queue.backoff.ms": "10",  # with the usual second, a consumer that is behind stands idle half the time
}
_UNREADABLE = {kafka.KafkaError._BAD_MSG, kafka.KafkaError._BAD_COMPRESSION, kafka.KafkaError.INVALID_MSG}

Result = TypeVar("Result")


class CannotConsume(Exception):
    """The settings are wrong."""


class _Stopped(Exception):
    pass


class Consumer:
    def __init__(self, settings: KafkaSettings) -> None:
        """Checks the token and the client's options, and connects to nothing."""
        self.totals = Totals()
        self.stopping = threading.Event()
        self._settings = settings
        self._warned_at: dict[str, float] = {}
        self._stored: dict[tuple[str, int], int] = {}  # the next offset of each partition that is ours
        self._is_assigned = False
        # Positions go with a copy of the store. Its group must not, or each would get only some of the events.
        self._positions_name = settings.group or _stored_name()
        self.group = settings.group or f"{self._positions_name}-{_place_of_store()}"
        self._config: dict[str, Any] = _DEFAULTS | settings.options
        if self._config.get("group.protocol") == "consumer":  # the broker then assigns
            del self._config["partition.assignment.strategy"]
        self._config |= {"group.id": self.group, "enable.auto.commit": False, "logger": _ClientLog(settings)}
        try:
            self._caller()
            kafka.Consumer({"log_level": 0, **self._config}).close()
        except tokens.BadToken as error:
            raise CannotConsume(f"LINEAGE_KAFKA_TOKEN: {error}") from None
        except (kafka.KafkaException, ValueError, TypeError) as error:
            raise CannotConsume(f"Kafka's client refuses its settings: {self._said(error)}") from None

    def run(self, until_caught_up: bool = False) -> None:
        """Until `stopping` is set. After an unforeseen error it joins the group anew, at what is stored."""
        while not self.stopping.is_set():
            servers = ",".join(self._settings.servers)
            client = kafka.Consumer({**self._config, "bootstrap.servers": servers, "error_cb": self._warn})
            try:
                client.subscribe(self._settings.topics, self._assign, self._give_up, self._give_up)
                self._consume(client, until_caught_up)
            except _Stopped:
                pass
            except Exception as error:
                logger.error("The Kafka consumer starts again: %s", self._said(error))
                self.stopping.wait(RETRY_SECONDS)
            finally:
                client.close()
        connection.close()

    def _consume(self, client: kafka.Consumer, until_caught_up: bool) -> None:
        reported_at = 0.0
        while not self.stopping.is_set():
            messages = [one for one in map(self._read, client.consume(MESSAGES_AT_ONCE, POLL_SECONDS)) if one]
            is_due = time.monotonic() - reported_at > (0 if until_caught_up else REPORT_SECONDS)
            if not (messages or (is_due and self._is_assigned)):
                continue
            positions = self._positions(client, messages)
            self._patiently(self._store, messages, positions)
            reported_at = time.monotonic()
            if messages:
                self._commit(client, positions)
            if until_caught_up and len(positions) == len(self._stored) and not any(one.lag for one in positions):
                self.stopping.set()

    def _read(self, message: kafka.Message) -> Message | None:
        error, topic, partition, offset = message.error(), message.topic(), message.partition(), message.offset()
        if error and error.fatal():
            raise kafka.KafkaException(error)
        if topic is None or partition is None or offset is None or (error and error.code() not in _UNREADABLE):
            self._warn(error)
            return None
        return Message(topic, partition, offset, b"" if error else message.value() or b"", error.str() if error else "")

    def _store(self, messages: list[Message], positions: list[KafkaPosition]) -> None:
        with acting_as(self._caller()):
            store_messages(messages, positions, self.totals)

    def _caller(self) -> Caller:
        """Asked anew for each batch, so that a change of the token's rights holds at once."""
        caller = tokens.caller_with(self._settings.token) if self._settings.token else LOCAL
        if not caller.may_somewhere(Role.WRITE):
            raise tokens.BadToken("The token has no write role.")
        return caller

    def _positions(self, client: kafka.Consumer, messages: list[Message]) -> list[KafkaPosition]:
        """As they will be once the messages are stored. A partition whose end is not known yet is left out."""
        ours = client.position([kafka.TopicPartition(*partition) for partition in self._stored])
        read_up_to = {(message.topic, message.partition): message.offset + 1 for message in messages}
        positions = []
        for one in ours:
            first, end = client.get_watermark_offsets(one, cached=True)
            # The client's own position also passes the markers of transactions.
            offset = max(one.offset, read_up_to.get((one.topic, one.partition), -1))
            offset = self._stored[one.topic, one.partition] if offset < 0 else offset
            if end >= 0:
                offset = end if offset == kafka.OFFSET_END else max(offset, first, 0)
                row = KafkaPosition(
                    self._key(one), one.topic, one.partition, offset, max(end - offset, 0), now_micros()
                )
                positions.append(row)
        return positions

    def _commit(self, client: kafka.Consumer, positions: list[KafkaPosition]) -> None:
        """If it fails, another consumer reads some events again, and the store has them once."""
        if offsets := [kafka.TopicPartition(one.topic, one.partition, one.offset) for one in positions]:
            client.commit(offsets=offsets, asynchronous=True)

    def _assign(self, client: kafka.Consumer, partitions: list[kafka.TopicPartition]) -> None:
        """Go on from what this store has. After a restore that is behind the group, and after a reset ahead of it."""
        keys = [self._key(one) for one in partitions]
        stored = self._patiently(lambda: dict(KafkaPosition.objects.filter(id__in=keys).values_list("id", "offset")))
        from_the_end = self._config["auto.offset.reset"] in ("latest", "largest", "end")
        for one, committed in zip(partitions, client.committed(partitions) if partitions else [], strict=True):
            one.offset = stored.get(self._key(one), kafka.OFFSET_END if from_the_end else kafka.OFFSET_BEGINNING)
            if 0 <= committed.offset < one.offset:
                one.offset = committed.offset
            self._stored[one.topic, one.partition] = one.offset
        is_cooperative = "cooperative" in self._config.get("partition.assignment.strategy", "cooperative")
        (client.incremental_assign if is_cooperative else client.assign)(partitions)
        self._is_assigned = True

    def _give_up(self, client: kafka.Consumer, partitions: list[kafka.TopicPartition]) -> None:
        for one in partitions:
            self._stored.pop((one.topic, one.partition), None)
        self._is_assigned = bool(self._stored)

    def _key(self, partition: kafka.TopicPartition) -> int:
        return key_of(self._positions_name, partition.topic, partition.partition)

    def _patiently(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """The messages wait in Kafka for as long as the database is away or the token does not work."""
        while True:
            try:
                return work(*arguments)
            except tokens.BadToken as error:
                self._warn(f"LINEAGE_KAFKA_TOKEN: {error} The consumer waits.")
            except Error as error:
                if not is_outage(error):
                    raise
                self._warn(f"{store_trouble(error)} The consumer waits.")
                connection.close()
            if self.stopping.wait(RETRY_SECONDS):
                raise _Stopped

    def _warn(self, trouble: object) -> None:
        kind = trouble.name() if isinstance(trouble, kafka.KafkaError) else str(trouble)
        if time.monotonic() - self._warned_at.get(kind, float("-inf")) > _REPEAT_WARNING_SECONDS:
            self._warned_at[kind] = time.monotonic()
            logger.warning("Kafka: %s", self._said(trouble))

    def _said(self, trouble: object) -> str:
        cause = trouble.args[0] if isinstance(trouble, kafka.KafkaException) else trouble
        return self._settings.without_secrets(cause.str() if isinstance(cause, kafka.KafkaError) else str(cause))


class _ClientLog:
    """Takes what librdkafka would print to standard error. Its errors also come by `error_cb`, with fewer repeats."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    def log(self, level: int, form: str, *parts: object) -> None:
        level = logging.INFO if parts[:1] == ("FAIL",) else level
        logger.log(level, "Kafka: %s", self._settings.without_secrets(form % parts))


def _stored_name() -> str:
    with write_transaction(changes_answers=False):
        row, _ = KafkaGroup.objects.get_or_create(id=1, defaults={"name": f"lineage-viewer-{secrets.token_hex(4)}"})
    return row.name


def _place_of_store() -> str:
    """A hash of where the database is."""
    database = connection.settings_dict
    place = key_of(database["HOST"] or socket.gethostname(), str(database["PORT"]), str(database["NAME"]))
    return f"{place % 2**32:08x}"
