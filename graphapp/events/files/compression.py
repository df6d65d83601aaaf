"""Decompress gzip and zstd in bounded steps, giving every byte that comes before any damage."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import zstandard

from graphapp.events.files.window import CHUNK_BYTES, Damaged, Window

_GZIP_STEP_BYTES = 8 * 1024
# zstd's decoder takes no cap on output and expands up to 32,768 times, so this keeps a step under 9 MB.
_ZSTD_STEP_BYTES = 256
_PADDING = re.compile(rb"[\0\r\n]+")


class Compression(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    read_member: Callable[[Window], Iterator[bytes]]

    def decompress(self, source: Window) -> Iterator[bytes]:
        """All members in turn. After `Damaged`, the source stands past the start of the damaged one."""
        while source.skip(_PADDING):
            if not source.match(self.magic):
                raise Damaged(f"the {self.name} data is followed by bytes that are not {self.name}")
            yield from self.read_member(source)
        if damage := source.take_damage():
            raise Damaged(damage)


def compression_of(window: Window) -> Compression | None:
    return next((compression for compression in _COMPRESSIONS if window.match(compression.magic)), None)


def _read_gzip_member(source: Window) -> Iterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    step_bytes = _GZIP_STEP_BYTES
    while not inflater.eof:
        step = source.peek(step_bytes)
        before = inflater.copy() if step_bytes > 1 else inflater
        try:
            output = inflater.decompress(step, CHUNK_BYTES)
        except zlib.error as error:
            if step_bytes == 1:
                raise _corrupt("gzip", error) from error
            # zlib drops the output of a call that fails, so go over this step again byte by byte.
            inflater, step_bytes = before, 1
            continue
        if not step and not output:
            raise _cut_off("gzip", source)
        source.position += len(step) - len(inflater.unused_data if inflater.eof else inflater.unconsumed_tail)
        yield output


def _read_zstd_frame(source: Window) -> Iterator[bytes]:
    decoder = zstandard.ZstdDecompressor().decompressobj()
    while not decoder.eof:
        step = source.peek(_ZSTD_STEP_BYTES)
        if not step:
            raise _cut_off("zstd", source)
        try:
            output = decoder.decompress(step)
        except zstandard.ZstdError as error:
            source.position += 1
            raise _corrupt("zstd", error) from error
        source.position += len(step) - len(decoder.unused_data)
        if output:
            yield output


def _cut_off(name: str, source: Window) -> Damaged:
    return Damaged(source.take_damage() or f"the {name} data is cut off before its end")


def _corrupt(name: str, error: Exception) -> Damaged:
    cause = str(error).rpartition(": ")[2].lower()
    return Damaged(f"the {name} data is corrupt ({cause}), and records just before this may be altered")


_COMPRESSIONS = (
    Compression("gzip", re.compile(rb"\x1f\x8b\x08[\0-\x1f]"), _read_gzip_member),
    Compression("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _read_zstd_frame),
)
