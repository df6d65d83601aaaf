"""Close the connections that stall."""

import asyncio
import socket

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALLED_SECONDS = 30


class TimedHttpProtocol(HttpToolsProtocol):
    """uvicorn times only the pause between two requests, so headers that never end would hold a connection for good."""

    _headers_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux: give up on a client that takes no more of its reply
            milliseconds = 2 * STALLED_SECONDS * 1000
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
        self._start_timer()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._start_timer()

    def on_headers_complete(self) -> None:
        self._stop_timer()
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _start_timer(self) -> None:
        self._headers_timer = self._headers_timer or self.loop.call_later(STALLED_SECONDS, self.transport.close)

    def _stop_timer(self) -> None:
        if self._headers_timer:
            self._headers_timer.cancel()
        self._headers_timer = None
