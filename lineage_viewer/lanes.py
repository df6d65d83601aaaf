"""Share the pool's threads out, so that neither reads nor writes can take them all."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

_LONG_WAIT_SECONDS = 1
_RELIEF_SECONDS = 0.1


class Lane:
    """Lets `width` requests run at once. It belongs to the event loop's thread.

    While requests wait, `make_room` is called again and again with their number.
    """

    def __init__(self, width: int, make_room: Callable[[int], None] | None = None) -> None:
        self._free = width
        self._make_room = make_room
        self._waiting: deque[tuple[float, asyncio.Future[bool]]] = deque()
        self._relief: asyncio.TimerHandle | None = None

    async def enter(self, patience: float) -> bool:
        """False if no place came free in `patience` seconds. After True, call `leave`."""
        if self._free:
            self._free -= 1
            return True
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[bool] = loop.create_future()
        ticket = (time.monotonic(), turn)
        self._waiting.append(ticket)
        self._relieve_soon()
        timer = loop.call_later(patience, _give_up, turn)
        try:
            return await turn
        finally:
            timer.cancel()
            if ticket in self._waiting:
                self._waiting.remove(ticket)

    def leave(self) -> None:
        while self._waiting:
            # Behind a backlog the newest goes first, or everyone would wait for all of it.
            is_backlog = time.monotonic() - self._waiting[0][0] > _LONG_WAIT_SECONDS
            _, turn = self._waiting.pop() if is_backlog else self._waiting.popleft()
            if not turn.done():
                turn.set_result(True)
                return
        self._free += 1

    def _relieve_soon(self) -> None:
        if self._make_room and not self._relief:
            self._relief = asyncio.get_running_loop().call_later(_RELIEF_SECONDS, self._relieve)

    def _relieve(self) -> None:
        self._relief = None
        if self._waiting and self._make_room:
            self._make_room(len(self._waiting))
            self._relieve_soon()


def _give_up(turn: asyncio.Future[bool]) -> None:
    if not turn.done():
        turn.set_result(False)
