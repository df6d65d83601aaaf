"""Decompress one OTLP request, and stop as soon as it is over the limit."""

import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from graphapp.events.files.compression import compression_of
from graphapp.events.files.window import CHUNK_BYTES, Damaged, Window, chunks_of
from graphapp.events.limits import Limits
from graphapp.events.otlp.request import request_limit, too_large
from graphapp.events.otlp.span import BadTraces

ENCODINGS = ("", "identity", "gzip", "x-gzip", "zstd", "deflate", "zlib")


def decompressed(stream: IO[bytes], encoding: str, limits: Limits) -> bytes:
    """gzip and zstd are told by their first bytes, with which no request can start, so a proxy may have undone them."""
    window = Window(chunks_of(stream))
    compression = compression_of(window)
    chunks = compression.decompress(window) if compression else window.rest()
    body = bytearray()
    try:
        for chunk in _inflated(chunks) if encoding in ("deflate", "zlib") else chunks:
            body += chunk
            if len(body) > request_limit(limits):
                raise too_large(limits)
    except Damaged as damage:
        raise BadTraces(str(damage)) from None
    return bytes(body)


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    try:
        for chunk in chunks:
            while chunk and not inflater.eof:
                yield inflater.decompress(chunk, CHUNK_BYTES)
                chunk = inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error:
        raise Damaged("the deflate data is corrupt") from None
    if not inflater.eof:
        raise Damaged("the deflate data is cut off before its end")
