"""Read a text file in sections, which together give the items of the whole.

A line break alone is no place to cut: it may lie inside an array or a broken record. So the scanner itself finds each
cut, at an event that has a line to itself, and a bookmark keeps what it knew there.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from msgspec import Struct

from graphapp.events.files.kinds import HEAD_BYTES
from graphapp.events.files.scanner import Found, Scanner
from graphapp.events.files.streams import is_plain_text
from graphapp.events.files.verdicts import judge_text, settle
from graphapp.events.files.window import Window, chunks_of
from graphapp.events.limits import Limits
from graphapp.events.records import Item, Record, Unreadable


class Bookmark(Struct, frozen=True):
    offset: int = 0
    line: int = 1
    arrays: int = 0
    in_log: bool = False


class _EndOfSection(Exception):
    pass


class _SectionScanner(Scanner):
    def __init__(self, stream: IO[bytes], name: str, limits: Limits, start: Bookmark, stop: int | None) -> None:
        stream.seek(start.offset)
        super().__init__(Window(chunks_of(stream), start.line), name, limits)
        self.arrays, self._in_log = start.arrays, start.in_log
        self._stream, self._start, self._stop = stream, start, stop
        self._has_events = False
        self.end: Bookmark | None = None

    def offset(self) -> int:
        return self._stream.tell() - len(self.window.data) + self.window.position

    def scan_section(self) -> Iterator[Found]:
        with suppress(_EndOfSection):
            yield from self.scan(in_log=self._start.in_log if self._start.offset else None)

    def _whole_line_event(self) -> Record | Unreadable | None:
        offset = self.offset()
        event = super()._whole_line_event()
        if event is None:
            return None
        # A section with no event would be judged to be another kind of file.
        if self._has_events and self._stop is not None and offset >= self._stop:
            self.end = Bookmark(offset, self.window.line(), self.arrays, self._in_log)
            raise _EndOfSection
        self._has_events = True
        return event


def find_cut(stream: IO[bytes], limits: Limits, start: Bookmark, size: int) -> Bookmark | None:
    """Where a section of `size` bytes, or up to twice that, ends. None if the rest must be read in one piece."""
    stream.seek(0)
    if not is_plain_text(Window(chunks_of(stream))):
        return None
    scanner = _SectionScanner(stream, "", limits, start, start.offset + size)
    for _ in scanner.scan_section():
        if scanner.offset() > start.offset + 2 * size:
            break
    return scanner.end


def read_section(stream: IO[bytes], name: str, limits: Limits, start: Bookmark, stop: int | None) -> Iterator[Item]:
    """`start` and `stop` come from `find_cut`, or are the ends of the file."""
    scanner = _SectionScanner(stream, name, limits, start, stop)
    return settle(judge_text(scanner.scan_section(), name, scanner.window.peek(HEAD_BYTES)), stray_ok=False)
