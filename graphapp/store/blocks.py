"""The stored form of events: one zstd frame that holds several, each followed by the byte 0x1E.

JSON never holds that byte, so a block can be read with no index. Neighbouring events are much alike, and
compress several times better together than apart.
"""

from collections.abc import Iterable, Iterator

import zstandard

from graphapp.events.event import Event

SEPARATOR = b"\x1e"
# Reading one event decompresses its block, which at this size takes about as long as parsing the event.
BLOCK_BYTES = 256 * 1024


def compress(data: bytes) -> bytes:
    # Copied, because what zstandard returns keeps a buffer as large as its input.
    return memoryview(zstandard.compress(data, level=3)).tobytes()


def decompress(data: bytes) -> bytes:
    return zstandard.decompress(data)


def group_into_blocks(events: Iterable[Event]) -> Iterator[list[Event]]:
    block: list[Event] = []
    size = 0
    for event in events:
        if block and size + len(event.data) > BLOCK_BYTES:
            yield block
            block, size = [], 0
        block.append(event)
        size += len(event.data)
    if block:
        yield block


def pack(events: list[Event]) -> bytes:
    return compress(SEPARATOR.join([*(event.data for event in events), b""]))


def unpack(data: bytes) -> list[bytes]:
    return decompress(data).split(SEPARATOR)[:-1]
