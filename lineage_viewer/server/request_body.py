"""Receive a request's body within its limits, and let only so many large ones be worked on at once."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from django.conf import settings

from graphapp.events.files.compression import compression_of
from graphapp.events.files.window import Damaged, Window, chunks_of
from graphapp.events.limits import MEGABYTE, no_room_to_spool
from lineage_viewer.server.connections import STALLED_SECONDS
from lineage_viewer.server.replies import Refused, refusal

Receive = Callable[[], Awaitable[dict[str, Any]]]

UPLOAD_PATH = "/api/v1/uploads"
BYTES_IN_MEMORY = 4 * MEGABYTE
LARGEST_FORM = 4 * MEGABYTE
SMALL_BYTES = MEGABYTE
_SLOWEST_BYTES_A_SECOND = 1000
_BEST_DEFLATE_RATIO = 1032
_LONGEST_WAIT_SECONDS = 120


class _Limit(NamedTuple):
    size: int
    setting: str

    def check(self, size: int) -> None:
        if size > self.size:
            message = f"The request is over the limit of {self.size // MEGABYTE} MB ({self.setting})."
            raise Refused(refusal(413, message))


def _limit_of(route: str) -> _Limit:
    if route == UPLOAD_PATH:
        return _Limit(settings.LINEAGE_UPLOAD_BYTES, "LINEAGE_MAX_UPLOAD_MB")
    if route.startswith(("/api/", "/v1/")):
        return _Limit(settings.LINEAGE_LIMITS.request_bytes, "LINEAGE_MAX_REQUEST_MB")
    return _Limit(LARGEST_FORM, "the largest form")


@contextmanager
def empty_body() -> Iterator[IO[bytes]]:
    body = SpooledTemporaryFile(max_size=BYTES_IN_MEMORY)  # noqa: SIM115
    try:
        yield body
    finally:
        with suppress(OSError):  # closing writes again what a full disk has refused
            body.close()


async def receive_body(
    route: str, stated_size: int, receive: Receive, body: IO[bytes], admit: Callable[[], Awaitable[None]]
) -> None:
    """Fill `body`, or raise Refused. `admit` is awaited before any of it goes to the disk."""
    limit, admitted, started = _limit_of(route), False, time.monotonic()
    limit.check(stated_size)
    while True:
        if not admitted and max(stated_size, body.tell()) > BYTES_IN_MEMORY:
            await admit()
            admitted, started = True, time.monotonic()
        behind = max(time.monotonic() - started - body.tell() / _SLOWEST_BYTES_A_SECOND, 0)
        try:
            async with asyncio.timeout(STALLED_SECONDS - behind):
                message = await receive()
        except TimeoutError:
            stalled = refusal(408, f"The body stalled for {STALLED_SECONDS} s. Nothing was stored.")
            stalled["Connection"] = "close"
            raise Refused(stalled) from None
        if message["type"] == "http.disconnect":
            raise Refused(refusal(400, "The connection closed before the body ended."))
        part = message.get("body", b"")
        limit.check(body.tell() + len(part))
        try:
            body.write(part)
            body.flush()
        except OSError as error:
            raise Refused(refusal(503, no_room_to_spool(error))) from None
        if not message.get("more_body"):
            return


def is_compressed(body: IO[bytes]) -> bool:
    body.seek(0)
    return compression_of(Window([body.read(8)])) is not None


def unpacked_size(body: IO[bytes]) -> int:
    """Of a gzip or zstd body, counted no further than the budget."""
    body.seek(0)
    window, size = Window(chunks_of(body)), 0
    compression = compression_of(window)
    assert compression is not None
    with suppress(Damaged):  # the view reports it
        for chunk in compression.decompress(window):
            size += len(chunk)
            if size >= settings.LINEAGE_LIMITS.event_bytes:
                break
    return size


def largest_unpacked_size(size: int, content_encoding: bytes) -> int:
    """Of any other body."""
    return size * _BEST_DEFLATE_RATIO if content_encoding.strip().lower() in (b"deflate", b"zlib") else size


class LargeBodyBudget:
    """The large bodies in work add up to one largest event at most, since parsing takes several times their size."""

    def __init__(self) -> None:
        self._total = self._free = settings.LINEAGE_LIMITS.event_bytes
        self._first_in_line = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def share(self, size: int) -> AsyncIterator[None]:
        """Wait for room, in order of arrival. A small body never waits."""
        size = min(size, self._total) if size > SMALL_BYTES else 0
        if size:
            await self._take(size)
        try:
            yield
        finally:
            self._free += size
            self._freed.set()

    async def _take(self, size: int) -> None:
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS), self._first_in_line:
                while self._free < size:
                    self._freed.clear()
                    await self._freed.wait()
                self._free -= size
        except TimeoutError:
            message = "The server is busy with other large requests. Nothing was stored; send the request again."
            raise Refused(refusal(503, message)) from None
