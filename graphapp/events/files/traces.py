"""Find OTLP trace requests in what the Collector's file exporter writes, or in a request that was saved whole."""

import io
import re
from collections.abc import Iterator

from graphapp.events.files.empty_inputs import WHOLE_FILE, NoEvents, Outcome
from graphapp.events.files.encoding import as_utf8
from graphapp.events.files.event_keys import outline
from graphapp.events.files.file_kinds import HEAD_BYTES
from graphapp.events.files.scanner import Doubtful, Scanner
from graphapp.events.files.trace_bodies import decompressed
from graphapp.events.files.window import Window
from graphapp.events.limits import Limits
from graphapp.events.otlp.request import request_limit, too_large
from graphapp.events.otlp.span import BadTraces
from graphapp.events.records import Item, Record, Skipped, TraceRequest, Unreadable

_SIZE_BYTES = 4
_LENGTH = rb"[\x80-\xff]{0,4}[\0-\x7f]"
# A ResourceSpans that opens with a resource (with its first attribute, or empty) or with its spans.
_PROTOBUF = rb"\n%b(?:\n(?:%b\n%b\n[\x01-\x7f][ -~]+\x12|\0\x12|\x02\x10\0)|\x12%b(?:\n|\x12%b\n\x10))" % (
    (_LENGTH,) * 5
)
_JSON = rb'\{\s*"resource(?:Spans|Logs|Metrics)"\s*:'
_BARE = re.compile(_PROTOBUF, re.DOTALL)
_FRAMED = re.compile(rb"[\0-\x08]...(?:\x28\xb5\x2f\xfd|%b|%b)" % (_PROTOBUF, _JSON), re.DOTALL)
_LINES = re.compile(rb"^[\s\[\x1e\xef\xbb\xbf]{0,200}" + _JSON, re.MULTILINE)
_OTHER_SIGNALS = {"resourceLogs", "resourceMetrics"}


def holds_traces(head: bytes) -> bool:
    # Without its NULs, UTF-16 reads as ASCII.
    return bool(_FRAMED.match(head) or _BARE.match(head) or _LINES.search(head.lstrip(b"\xff\xfe").replace(b"\0", b"")))


def read_traces(window: Window, name: str, limits: Limits) -> Iterator[Outcome]:
    head = window.peek(HEAD_BYTES)
    read = _frames if _FRAMED.match(head) else _whole if _BARE.match(head) else _lines
    skipped, has_more = 0, False
    for item in read(window, name, limits):
        if isinstance(item, Skipped):
            skipped += item.count
        else:
            has_more = True
            yield item
    if not has_more:
        yield NoEvents(name, "OpenTelemetry logs or metrics, and only spans are read")
    elif skipped:
        yield Skipped(name, skipped)


def _lines(window: Window, name: str, limits: Limits) -> Iterator[Item]:
    for found in Scanner(as_utf8(window), name, limits, json_only=True).scan():
        item = found.item if isinstance(found, Doubtful) else found
        yield item_of_json(item) if isinstance(item, Record) else item


def item_of_json(record: Record) -> Item:
    """The exporter writes every signal of its pipelines to one file, and `{}` for a batch that was emptied."""
    keys = outline(record.data)
    if "resourceSpans" in keys:
        return TraceRequest(record.data, record.file, record.place, is_json=True)
    return Skipped(record.file) if record.data.startswith(b"{") and keys.keys() <= _OTHER_SIGNALS else record


def _whole(window: Window, name: str, limits: Limits) -> Iterator[Item]:
    data = window.take(request_limit(limits) + 1)
    if len(data) > request_limit(limits):
        yield Unreadable(name, WHOLE_FILE, str(too_large(limits)), too_large=True)
    elif damage := window.take_damage():
        yield Unreadable(name, WHOLE_FILE, damage)
    else:
        yield TraceRequest(data, name, "", is_json=False)


def _frames(window: Window, name: str, limits: Limits) -> Iterator[Item]:
    """Each message follows its size, and the exporter's `compression` compresses each one alone."""
    number = 0
    while prefix := window.take(_SIZE_BYTES):
        number += 1
        place, size = f"message {number}", int.from_bytes(prefix)
        if size > request_limit(limits):
            reason = f"{too_large(limits)}, or its size is corrupt, so the rest of the file cannot be read"
            yield Unreadable(name, place, reason, too_large=True)
            return
        frame = window.take(size)
        if len(prefix) + len(frame) < _SIZE_BYTES + size:
            yield Unreadable(name, place, window.take_damage() or "the file is cut off in the middle of it")
            return
        try:
            data = decompressed(io.BytesIO(frame), "", limits)
        except BadTraces as error:
            yield Unreadable(name, place, str(error))
            continue
        if data.startswith(b"{"):
            yield item_of_json(Record(data, name, place))
        elif data:
            yield TraceRequest(data, name, place, is_json=False)
    if damage := window.take_damage():
        yield Unreadable(name, f"message {number + 1}", damage)
