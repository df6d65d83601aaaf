"""Stop a question that takes too long, or that nobody waits for any more."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection

from graphapp.util.deadline_check import current_check

_SQLITE_STEPS_PER_CHECK = 200_000  # a few milliseconds
_MUST_RUN = ("BEGIN", "ROLLBACK", "RELEASE")


class Stopped(Exception):
    """A question was given up."""

    status = 503


class DeadlinePassed(Stopped):
    pass


class Abandoned(Stopped):
    status = 499  # as proxies log it. No one gets the reply, and it is no failure of the server


class _Deadline:
    def __init__(self) -> None:
        self._seconds = settings.LINEAGE_QUERY_SECONDS
        self._ends_at = time.monotonic() + self._seconds
        self._abandoned = _abandoned.get()
        self.may_interrupt = False

    def reason(self) -> Stopped | None:
        if self._abandoned is not None and self._abandoned.is_set():
            return Abandoned("The client went away before the answer was ready.")
        if time.monotonic() >= self._ends_at:
            return DeadlinePassed(
                f"The answer took longer than the limit of {self._seconds:g} s (LINEAGE_QUERY_SECONDS). "
                "Ask for less: a shorter range, one direction, a smaller depth or fewer nodes."
            )
        return None

    def check(self) -> None:
        if reason := self.reason():
            raise reason

    def execute(self, execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
        self.may_interrupt = not statement.startswith(_MUST_RUN)
        if self.may_interrupt:
            self.check()
        elif statement.startswith("BEGIN") and context["connection"].vendor == "postgresql":
            # For this transaction alone: behind a pooler, the session is shared with others.
            milliseconds = int(max(self._ends_at - time.monotonic(), 0) * 1000) + 1
            begin, _, rest = statement.partition(";")
            statement = f"{begin}; SET LOCAL statement_timeout = {milliseconds}; {rest}"
        return execute(statement, params, many, context)


_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_current: ContextVar[_Deadline | None] = ContextVar("deadline", default=None)


def install(**signal: Any) -> None:
    """Lets a deadline stop a new SQLite connection in the middle of a query."""
    if signal["connection"].vendor == "sqlite":
        signal["connection"].connection.set_progress_handler(_is_due, _SQLITE_STEPS_PER_CHECK)


def _is_due() -> bool:
    current = _current.get()
    return current is not None and current.may_interrupt and current.reason() is not None


@contextmanager
def abandoned_when(event: threading.Event) -> Iterator[None]:
    """Any deadline within also ends as soon as `event` is set."""
    token = _abandoned.set(event)
    try:
        yield
    finally:
        _abandoned.reset(token)


@contextmanager
def deadline() -> Iterator[None]:
    """Make the reads within fail after LINEAGE_QUERY_SECONDS. Pass their error to `why_stopped`.

    It is for reads only: an interrupted write would take its transaction with it.
    """
    current = _Deadline()
    token, check_token = _current.set(current), current_check.set(current.check)
    try:
        with connection.execute_wrapper(current.execute):
            yield
    finally:
        _current.reset(token)
        current_check.reset(check_token)


def why_stopped(error: Exception) -> Stopped | None:
    """An interrupted query fails as a broken database would. Within the deadline, this tells them apart."""
    if isinstance(error, Stopped):
        return error
    current = _current.get()
    return current.reason() if current and isinstance(error, DatabaseError) else None
