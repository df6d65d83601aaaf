"""A sliding view of a byte stream.

Readers decide only by bytes that they asked for, never by what happens to be buffered,
so the same input gives the same items however it is cut into chunks.
"""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from graphapp.util.deadline_check import check_deadline

CHUNK_BYTES = 256 * 1024
LINE_BYTES = 64 * 1024
LOOKAHEAD = 1024  # No pattern given to `match` or `seek` needs to see further.
_LOOKBEHIND = 256


class Damaged(Exception):
    """The bytes stop here for the reason given, such as a truncated gzip."""


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk


class Window:
    def __init__(self, chunks: Iterable[bytes], first_line: int = 1) -> None:
        self.data = b""
        self.position = 0
        self.damage: str | None = None  # Why the input ended early, until a reader reports it.
        self._chunks = iter(chunks)
        self._ended = False
        self._line = first_line
        self._counted_to = 0

    def fill(self, size: int) -> int:
        """Buffer `size` bytes from the position on, and say how many of them exist."""
        held = len(self.data) - self.position
        if held >= size or self._ended:
            return min(held, size)
        check_deadline()
        self.line()
        kept = min(self.position, _LOOKBEHIND)
        parts = [self.data[self.position - kept :]]
        while held < size and (chunk := self._next_chunk()) is not None:
            parts.append(chunk)
            held += len(chunk)
        self.data = b"".join(parts)
        self.position = self._counted_to = kept
        return min(held, size)

    def peek(self, size: int, offset: int = 0) -> bytes:
        self.fill(offset + size)
        start = self.position + offset
        return self.data[start : start + size]

    def peek_line(self) -> bytes:
        """The rest of the line without the space at its end, or the first `LINE_BYTES` of that."""
        held = self.fill(LINE_BYTES)
        end = self.data.find(b"\n", self.position, self.position + held)
        return self.data[self.position : self.position + held if end < 0 else end].rstrip()

    def take(self, size: int) -> bytes:
        taken = self.peek(size)
        self.position += len(taken)
        return taken

    def match(self, pattern: re.Pattern[bytes], offset: int = 0) -> re.Match[bytes] | None:
        return pattern.match(self.peek(LOOKAHEAD, offset))

    def skip(self, run: re.Pattern[bytes]) -> bytes:
        """Move past a run of any length, and give the byte after it (none at the end of the input)."""
        while self.fill(LOOKAHEAD):
            found = run.match(self.data, self.position)
            if found:
                self.position = found.end()
            if not found or self.position + LOOKAHEAD < len(self.data):
                break
        return self.data[self.position : self.position + 1]

    def seek(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Move to the start of the next match, or to the end of the input."""
        while True:
            self.fill(2 * LOOKAHEAD)
            settled = len(self.data) if self._ended else len(self.data) - LOOKAHEAD
            found = pattern.search(self.data, self.position)
            if found and found.start() <= settled:
                self.position = found.start()
                return found
            self.position = settled
            if self._ended:
                return None

    def rest(self) -> Iterator[bytes]:
        """Hand the unread bytes, and the damage that ends them, to another reader."""
        yield self.take(len(self.data) - self.position)
        while (chunk := self._next_chunk()) is not None:
            yield chunk
        if damage := self.take_damage():
            raise Damaged(damage)

    def take_damage(self) -> str | None:
        damage, self.damage = self.damage, None
        return damage

    def line(self) -> int:
        # `find` passes over a long line several times faster than `count` does.
        first = self.data.find(b"\n", self._counted_to, self.position)
        if first >= 0:
            self._line += self.data.count(b"\n", first, self.position)
        self._counted_to = self.position
        return self._line

    def line_so_far(self) -> bytes:
        """What stands before the position on its line, or the last part of that."""
        return self.data[max(0, self.position - _LOOKBEHIND) : self.position].rpartition(b"\n")[2]

    def _next_chunk(self) -> bytes | None:
        chunk = None
        try:
            chunk = next(self._chunks, None)
        except Damaged as damage:
            self.damage = str(damage)
        self._ended = chunk is None
        return chunk
