"""Reads what has been added to a file that its writer may not have finished."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from graphapp.events.files import file_kinds, read_stream
from graphapp.events.files.arrow_rows import columnar_kind
from graphapp.events.files.csv_rows import find_header
from graphapp.events.files.encoding import transcode
from graphapp.events.files.event_keys import was_event
from graphapp.events.files.json_values import Fault, measure
from graphapp.events.files.scanner import Doubtful, Scanner, starts_as_log
from graphapp.events.files.traces import holds_traces, item_of_json
from graphapp.events.files.window import CHUNK_BYTES, Window
from graphapp.events.limits import Limits
from graphapp.events.records import Item, Record, Skipped
from graphapp.util.ids import content_key

_FINGERPRINT_BYTES = 16 * 1024
_PADDING = b"\xef\xbb\xbf\0 \t\r\n"  # NULs stand where a file was truncated under its writer
_ONE_DOCUMENT = re.compile(rb'\[\s*(?:\{|\Z)|\{\s*"(?:events|rows)"\s*:')
_OPENS_A_BLOCK = re.compile(rb'[^{"\n]*\{[ \t\r]*\n')  # the first line of a pretty-printed event
_LAST_RECORD = re.compile(rb'(?s:.*)\n(?=[^\s}\]"])')


class GrowingFile:
    """A file up to `size`. JSON Lines, logs and pretty-printed events can be read in parts; the rest only whole."""

    def __init__(self, file: BinaryIO, name: str, size: int, limits: Limits, encoding: str = "") -> None:
        self._file = file
        self._name = name
        self._size = size
        self._limits = limits
        head = self._read(0, file_kinds.HEAD_BYTES)
        text = head.lstrip(_PADDING)
        self._encoding = "" if head.startswith(codecs.BOM_UTF8) else encoding
        self._is_log = starts_as_log(Window(self._chunks(0, size)))
        self._holds_events = was_event(head) or (not self._is_log and b"{" in head)
        self._holds_traces = holds_traces(head)
        self.reads_in_parts = not (
            _ONE_DOCUMENT.match(text)
            or file_kinds.binary_kind(head)
            or columnar_kind(head)
            or file_kinds.text_kind(text[:200]) == "binary data"  # compressed, or UTF-16
            or find_header(Window([text]))
        )
        self.lines_read = 0

    def fingerprint(self, end: int) -> int:
        """A hash of the start and the end of the first `end` bytes."""
        middle = min(end, _FINGERPRINT_BYTES)
        return content_key(self._read(0, middle) + self._read(max(middle, end - _FINGERPRINT_BYTES), end))

    def finished_end(self, start: int) -> int:
        """Where the last record that is not being written ends."""
        last = self._last_record_start(start)
        if self._size - last > self._limits.event_bytes:
            return self._size  # no wait can make it acceptable
        record = self._read(last, self._size).lstrip(_PADDING)
        if block := _OPENS_A_BLOCK.match(record):
            record = record[block[0].rindex(b"{") :]
        measured = measure(Window([record]), len(record)) if record.startswith(b"{") else None
        if not record or isinstance(measured, int):
            return self._size
        if b"\n" not in record or (block and measured and measured.fault is Fault.CUT_OFF):
            return last
        return self._size - len(record.rpartition(b"\n")[2])

    def items_between(self, start: int, end: int, lines_before: int) -> Iterator[Item]:
        """Afterwards `lines_read` is the number of line ends before `end`."""
        chunks = self._chunks(start, end)
        window = Window(transcode(chunks, self._encoding) if self._encoding else chunks, first_line=lines_before + 1)
        for found in Scanner(window, self._name, self._limits).scan(in_log=self._is_log):
            if not isinstance(found, Doubtful):
                yield found
            elif self._holds_traces and isinstance(found.item, Record):
                yield item_of_json(found.item)
            else:
                yield found.item if self._holds_events else Skipped(self._name)
        self.lines_read = window.line() - 1

    def all_items(self) -> Iterator[Item]:
        return read_stream(self._file, self._name, self._limits, encoding=self._encoding, stray_ok=True)

    def _last_record_start(self, start: int) -> int:
        """The start of the last line that is not the inside or the end of a pretty-printed event."""
        end = self._size
        while end > start:
            begin = max(start, end - CHUNK_BYTES)
            if found := _LAST_RECORD.match(self._read(begin, end + 1)):
                return begin + found.end()
            end = begin
        return start

    def _chunks(self, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, CHUNK_BYTES):
            yield self._read(offset, min(offset + CHUNK_BYTES, end))

    def _read(self, start: int, end: int) -> bytes:
        return os.pread(self._file.fileno(), max(0, min(end, self._size) - start), start)
