"""Bound the time that a request's broken JSON can take. Finding the next sound record is far slower than reading."""

import time
from collections.abc import Iterator

from graphapp.events.records import Item, Record
from graphapp.util.deadline_check import current_check

MOST_SECONDS = 5
# Several times what a sound record takes, so that no sound request of any size runs out.
_SECONDS_A_RECORD = 200e-6
_SECONDS_A_BYTE = 0.5e-6


class TooLarge(Exception):
    """The body is over a limit for a request."""


def within_effort(items: Iterator[Item]) -> Iterator[Item]:
    """It counts this thread's CPU time, which a busy machine does not stretch."""
    left: float = MOST_SECONDS

    def check() -> None:
        if time.thread_time() > ends_at:
            raise TooLarge(f"passing over the request's broken JSON takes longer than the limit of {MOST_SECONDS} s")

    while True:
        ends_at = time.thread_time() + left
        token = current_check.set(check)
        try:
            item = next(items, None)
        finally:
            current_check.reset(token)
        if item is None:
            return
        left = ends_at - time.thread_time()
        if isinstance(item, Record):
            left += _SECONDS_A_RECORD + _SECONDS_A_BYTE * len(item.data)
        yield item
