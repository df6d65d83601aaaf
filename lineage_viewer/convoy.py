"""Send small posts through Django in groups: one after another on one thread, with one commit for each group."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from graphapp.ingest.commits import GAP_SECONDS, MOST_EXPECTED, Senders


@dataclass
class _Request:
    respond: Callable[[], Any]
    finished: asyncio.Future[None]
    reply: Any = None
    error: BaseException | None = None

    def __call__(self) -> None:
        try:
            self.reply = self.respond()
        except BaseException as error:
            self.error = error


class Convoy:
    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Request] = SimpleQueue()
        self._thread: threading.Thread | None = None

    async def carry(self, respond: Callable[[], Any]) -> Any:
        if self._thread is None:  # not before, since no thread survives a server's fork
            self._thread = threading.Thread(target=self._drive, name="posts", daemon=True)
            self._thread.start()
        request = _Request(respond, asyncio.get_running_loop().create_future())
        self._waiting.put(request)
        await request.finished
        if request.error:
            raise request.error
        return request.reply

    def _drive(self) -> None:
        senders, expected = Senders(), 1
        while True:
            group: list[_Request] = []
            senders.share_commits(self._gather(group, expected))
            expected = min(len(group) + self._waiting.qsize(), MOST_EXPECTED)
            with suppress(RuntimeError):  # the server has stopped
                group[0].finished.get_loop().call_soon_threadsafe(_finish, group)

    def _gather(self, group: list[_Request], expected: int) -> Iterator[_Request]:
        """Busy senders come straight back, so it waits a moment for as many as it last had."""
        patience: float | None = None
        with suppress(Empty):
            while True:
                group.append(self._waiting.get(timeout=patience))
                yield group[-1]
                patience = GAP_SECONDS if len(group) < expected else 0


def _finish(group: list[_Request]) -> None:
    for request in group:
        if not request.finished.cancelled():
            request.finished.set_result(None)
