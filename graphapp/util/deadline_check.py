"""Where long work in Python can be stopped. It imports nothing of ours, so that any layer may call it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock

current_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


def check_deadline() -> None:
    """For a long loop that makes no query. Outside a deadline it does nothing."""
    if check := current_check.get():
        check()


@contextmanager
def taking_turns(lock: Lock) -> Iterator[None]:
    """Hold a lock, and wait for it no longer than the deadline allows."""
    while not lock.acquire(timeout=0.2):
        check_deadline()
    try:
        yield
    finally:
        lock.release()
