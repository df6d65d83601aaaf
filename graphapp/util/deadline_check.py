"""Where long work in Python can be stopped. It imports nothing, so that any layer may call it."""

from collections.abc import Callable
from contextvars import ContextVar

current_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


def check_deadline() -> None:
    """For a long loop that makes no query. Outside a deadline it does nothing."""
    if check := current_check.get():
        check()
