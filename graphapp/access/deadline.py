"""Stop a question that takes too long, or that nobody waits for any more, even in the middle of a query."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection

_WATCH_SECONDS = 0.05
_CANCEL_SECONDS = 2


class Stopped(Exception):
    """A question was given up."""


class DeadlinePassed(Stopped):
    pass


class Abandoned(Stopped):
    pass


class _Guard:
    """One thread's connection, while it answers one question."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._ends_at = time.monotonic() + seconds
        self._abandoned = _abandoned.get()
        self._database = connection.connection
        self._is_postgres = connection.vendor == "postgresql"
        # Held to interrupt, so that an interrupt never lands on a statement that must run.
        self._lock = threading.Lock()
        self._is_over = False

    def reason(self) -> Stopped | None:
        if self._abandoned is not None and self._abandoned.is_set():
            return Abandoned("The client went away before the answer was ready.")
        if time.monotonic() >= self._ends_at:
            return DeadlinePassed(
                f"The answer took longer than the limit of {self._seconds:g} s (LINEAGE_QUERY_SECONDS). "
                "Ask for less, such as a shorter range."
            )
        return None

    def execute(self, execute: Callable[..., Any], statement: str, *arguments: Any) -> Any:
        if statement.startswith("ROLLBACK"):
            with self._lock:
                return execute(statement, *arguments)
        if reason := self.reason():
            raise reason
        return execute(statement, *arguments)

    def interrupt_if_due(self) -> None:
        # A connection that has broken has nothing to interrupt, and its own thread hears of it.
        with self._lock, suppress(Exception):
            if self._is_over or self.reason() is None:
                return
            if self._is_postgres:
                self._database.cancel_safe(timeout=_CANCEL_SECONDS)
            else:
                self._database.interrupt()

    def end(self) -> None:
        with self._lock:
            self._is_over = True


class _Watchdog:
    """One thread for all guards. It runs only while there are any."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._guards: set[_Guard] = set()
        self._thread: threading.Thread | None = None

    @contextmanager
    def watching(self, guard: _Guard) -> Iterator[None]:
        with self._lock:
            self._guards.add(guard)
            if self._thread is None or not self._thread.is_alive():  # no thread survives a fork
                self._thread = threading.Thread(target=self._watch, name="deadlines", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            guard.end()
            with self._lock:
                self._guards.discard(guard)

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                guards = list(self._guards)
                if not guards:
                    self._thread = None
                    return
            for guard in guards:
                guard.interrupt_if_due()


_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_current: ContextVar[_Guard | None] = ContextVar("deadline", default=None)
_watchdog = _Watchdog()


@contextmanager
def abandoned_when(event: threading.Event) -> Iterator[None]:
    """Any deadline within also ends as soon as `event` is set."""
    token = _abandoned.set(event)
    try:
        yield
    finally:
        _abandoned.reset(token)


@contextmanager
def deadline(seconds: float | None = None) -> Iterator[None]:
    """Raise Stopped from the reads within, after `seconds` or LINEAGE_QUERY_SECONDS. Where they nest, the outer counts.

    It is for reads only: an interrupted write would take its transaction with it.
    """
    if _current.get() is not None:
        yield
        return
    connection.ensure_connection()
    guard = _Guard(settings.LINEAGE_QUERY_SECONDS if seconds is None else seconds)
    token = _current.set(guard)
    try:
        with _watchdog.watching(guard), connection.execute_wrapper(guard.execute):
            yield
    except DatabaseError as error:
        if reason := guard.reason():
            raise reason from error
        raise
    finally:
        _current.reset(token)


def check_deadline() -> None:
    """For a long loop that makes no query."""
    if (guard := _current.get()) and (reason := guard.reason()):
        raise reason
