"""Read the body of an HTTP request."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from typing import IO, NamedTuple

import msgspec

from graphapp.events.files import damaged_lines, event_keys, file_kinds
from graphapp.events.files.compression import compression_of
from graphapp.events.files.encoding import as_utf8, encoding_fault
from graphapp.events.files.scanner import GAP, Doubtful, Scanner
from graphapp.events.files.time_limit import TooLarge, within_effort
from graphapp.events.files.window import CHUNK_BYTES, Damaged, Window, chunks_of
from graphapp.events.limits import SPOOL_BYTES, Limits, size_in_words
from graphapp.events.records import Item, Record, Unreadable

_NAME = "request"
_WHOLE_BODY = "body"
_ITEMS_TO_TELL_A_BATCH = 100
_MOST_ELEMENTS_AT_ONCE = 750_000  # bounds the memory of an array of tiny values


class Body(NamedTuple):
    """A batch has an item for each element or line, never a `Skipped`. Any other body has a list of exactly one."""

    is_batch: bool
    items: Iterable[Item]


def read_body(stream: IO[bytes], limits: Limits) -> Body:
    """Read `stream` to its end, or raise `TooLarge`. The items no longer need it, and can raise that too."""
    chunks = _within_limit(chunks_of(stream), limits, "")
    sent, is_all = _first_chunks(chunks)
    if is_all and (body := _plain_body(b"".join(sent), limits)):
        return body
    with ExitStack() as cleanup:
        spool = cleanup.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES))
        for chunk in chain(sent, chunks):
            spool.write(chunk)
        del sent
        # Decompressing twice is cheaper than keeping what may be a bomb. The scanner reports any damage.
        with suppress(Damaged):
            content = _within_limit(_content(spool), limits, " once decompressed")
            held, is_all = _first_chunks(content)
            if is_all:
                whole = b"".join(held)
                return _plain_body(whole, limits) or _scan(Window([whole]), limits)
            for _ in content:
                pass
        return _scan(Window(_closing(_content(spool), cleanup.pop_all())), limits)


def _first_chunks(chunks: Iterator[bytes]) -> tuple[list[bytes], bool]:
    """As many as may stay in memory, and whether those are all."""
    held, size = [], 0
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        if size > SPOOL_BYTES:
            return held, False
    return held, True


def _plain_body(data: bytes, limits: Limits) -> Body | None:
    """The quick way through JSON that has nothing wrong with it."""
    return (_single_event(data, limits) if len(data) <= CHUNK_BYTES else None) or _plain_array(data, limits)


def _single_event(data: bytes, limits: Limits) -> Body | None:
    if len(data) > min(limits.event_bytes, limits.request_bytes):
        return None
    keys = event_keys.outline_if_plain(data)
    if not keys or not event_keys.may_be_event(keys) or encoding_fault(data):
        return None
    return Body(False, [Record(data.strip(), _NAME, "line 1")])


def _plain_array(data: bytes, limits: Limits) -> Body | None:
    """The quick way through an array that has nothing wrong with it."""
    if data.count(b",") >= _MOST_ELEMENTS_AT_ONCE or encoding_fault(data):
        return None
    try:
        elements = msgspec.json.decode(data, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return None
    if any(len(element) > limits.event_bytes for element in elements):
        return None
    return Body(True, (Record(bytes(element), _NAME, f"index {index}") for index, element in enumerate(elements)))


def _within_limit(chunks: Iterable[bytes], limits: Limits, when: str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limits.request_bytes:
            raise TooLarge(f"the request is larger than the limit of {size_in_words(limits.request_bytes)}{when}")
        yield chunk


def _content(spool: IO[bytes]) -> Iterator[bytes]:
    spool.seek(0)
    window = Window(chunks_of(spool))
    compression = compression_of(window)
    return compression.decompress(window) if compression else window.rest()


def _closing(chunks: Iterator[bytes], cleanup: ExitStack) -> Iterator[bytes]:
    with cleanup:
        yield from chunks


def _has_lost_its_start(text: Window) -> bool:
    return damaged_lines.is_cut_json(text.peek_line()) and event_keys.was_event(text.peek(CHUNK_BYTES))


def _scan(window: Window, limits: Limits) -> Body:
    head = window.peek(file_kinds.HEAD_BYTES)
    text = as_utf8(window)
    first = text.skip(GAP)
    binary = file_kinds.unsupported_archive(head) or file_kinds.binary_kind(head)
    if first not in (b"{", b"[") and (binary or not _has_lost_its_start(text)):
        kind = binary or file_kinds.text_kind(text.peek(file_kinds.HEAD_BYTES))
        reason = f"the body is not a JSON object or array: it looks like {kind}"
        return Body(False, [Unreadable(_NAME, _WHOLE_BODY, reason if first else text.damage or "the body is empty")])
    scanner = Scanner(text, _NAME, limits, json_only=True)
    items = within_effort(found.item if isinstance(found, Doubtful) else found for found in scanner.scan())
    leading = list(islice(items, 1))
    if scanner.arrays:
        return Body(True, chain(leading, items))
    # One broken object can fall into several pieces, so it takes a whole record to make a batch.
    for item in islice(items, _ITEMS_TO_TELL_A_BATCH):
        leading.append(item)
        if isinstance(item, Record) or isinstance(leading[0], Record):
            return Body(True, chain(leading, items))
    if len(leading) > _ITEMS_TO_TELL_A_BATCH:
        return Body(True, chain(leading, items))
    return Body(False, leading[:1])
