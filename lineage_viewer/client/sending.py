"""Send events by the batch route."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from lineage_viewer.client.errors import ClientError
from lineage_viewer.client.server import API, Server

BATCH_RECORDS = 500
BATCH_BYTES = 4 * 2**20

Item = TypeVar("Item")


class Remark(msgspec.Struct):
    """Why the event at `index` was rejected, or a warning about it."""

    index: int
    reason: str
    field: str = ""


class Sent(msgspec.Struct):
    """What became of some events. `spooled` ones wait on the server's disk until its database is back."""

    new: int = 0
    duplicate: int = 0
    spooled: int = 0
    rejected: list[Remark] = []
    warnings: list[Remark] = []

    def add(self, later: "Sent", first_index: int) -> None:
        self.new += later.new
        self.duplicate += later.duplicate
        self.spooled += later.spooled
        for own, others in ((self.rejected, later.rejected), (self.warnings, later.warnings)):
            own += [Remark(first_index + remark.index, remark.reason, remark.field) for remark in others]


class _Summary(msgspec.Struct):
    new: int
    duplicate: int
    spooled: int = 0


class _BatchReply(msgspec.Struct):
    summary: _Summary
    failed_events: list[Remark] = []
    warnings: list[Remark] = []


def batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == BATCH_RECORDS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def send_batch(server: Server, events: list[bytes]) -> Sent:
    """Each is the JSON of one event."""
    if not events:
        return Sent()
    try:
        reply = server.send(f"{API}/lineage/batch", b"[" + b",\n".join(events) + b"]")
    except ClientError as error:
        if error.status != 413:
            raise
        if len(events) == 1:
            return Sent(rejected=[Remark(0, str(error))])
        middle = len(events) // 2  # the server's or a proxy's limit is lower than ours
        sent = send_batch(server, events[:middle])
        sent.add(send_batch(server, events[middle:]), middle)
        return sent
    result = reply.decoded(_BatchReply)
    if not all(0 <= remark.index < len(events) for remark in result.failed_events + result.warnings):
        raise reply.not_ours("it names events that were not sent")
    summary = result.summary
    return Sent(summary.new, summary.duplicate, summary.spooled, result.failed_events, result.warnings)


def as_json(event: Any) -> bytes:
    """Of a dict, of JSON text, or of one of openlineage-python's events."""
    if isinstance(event, str | bytes):
        return bytes(msgspec.json.decode(event, type=msgspec.Raw))  # so that one text cannot pass for several events
    if isinstance(event, dict):
        return msgspec.json.encode(event)
    from openlineage.client.serde import Serde

    return Serde.to_json(event).encode()
