"""Stop a question that takes too long, or that nobody waits for any more, even in the middle of a query."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection

from graphapp.checkpoint import current_check

# A question is costly once it has used this much CPU time, or has spent this long in one query, or this long in all.
# Age alone would not do: beside costly questions a cheap one is slow too.
_COSTLY_CPU_SECONDS = 0.2
_COSTLY_QUERY_SECONDS = 1
_COSTLY_SECONDS = 10
# Younger questions are not measured, and do not take turns.
_QUICK_SECONDS = 0.05
# So many costly questions are never stopped to make room.
KEPT_COSTLY = 4
_TURN_SECONDS = 0.01
_ROUND_SECONDS = 0.3
_WATCH_SECONDS = 0.05
_IDLE_WATCHES = 100
_CANCEL_SECONDS = 2
_MUST_RUN = ("BEGIN", "ROLLBACK", "RELEASE")
_ASK_FOR_LESS = "Ask for less: a shorter range, one direction, a smaller depth or fewer nodes."


class Stopped(Exception):
    """A question was given up."""

    status = 503
    headers: dict[str, str] = {}


class DeadlinePassed(Stopped):
    pass


class Abandoned(Stopped):
    status = 499  # as proxies log it. No one gets the reply, and it is no failure of the server


class CrowdedOut(Stopped):
    headers = {"Retry-After": "5"}


class _Guard:
    """One thread's connection, while it answers one question."""

    def __init__(self, seconds: float) -> None:
        self._started_at = self._seen_at = time.monotonic()
        self._cpu_at_start, self._cpu_seconds = time.thread_time(), 0.0
        self.last_turn_at = 0.0
        self.is_crowded_out = False
        self.has_interrupted = False
        self._seconds = seconds
        self._turn_ends_at = self._started_at + _QUICK_SECONDS
        self._abandoned = _abandoned.get()
        self._database: Any = None  # known from the first query, so a question that makes none needs no connection
        # Held to interrupt, so that an interrupt never lands on a statement that must run.
        self._lock = threading.Lock()

    def reason(self) -> Stopped | None:
        if self._abandoned is not None and self._abandoned.is_set():
            return Abandoned("The client went away before the answer was ready.")
        if time.monotonic() - self._started_at >= self._seconds:
            return DeadlinePassed(
                f"The answer took longer than the limit of {self._seconds:g} s (LINEAGE_QUERY_SECONDS). {_ASK_FOR_LESS}"
            )
        if self.is_crowded_out:
            return CrowdedOut(f"The server is busy with other costly questions. Try again later. {_ASK_FOR_LESS}")
        return None

    def is_costly(self) -> bool:
        now = time.monotonic()
        is_slow = now - self._seen_at > _COSTLY_QUERY_SECONDS or now - self._started_at > _COSTLY_SECONDS
        return is_slow or self._cpu_seconds > _COSTLY_CPU_SECONDS

    def _measure(self) -> None:
        self._seen_at = time.monotonic()
        if self._seen_at - self._started_at > _QUICK_SECONDS:
            self._cpu_seconds = time.thread_time() - self._cpu_at_start

    def check(self) -> None:
        if reason := self.reason():
            raise reason
        if time.monotonic() > self._turn_ends_at:
            # Each busy thread delays every other at the interpreter's lock, so all long loops share the time of one.
            self._measure()
            self.last_turn_at = self._seen_at
            since = self._seen_at - _ROUND_SECONDS
            if others := sum(guard.last_turn_at > since for guard in _watchdog.guards() if guard is not self):
                time.sleep(_TURN_SECONDS * others)
            self._turn_ends_at = time.monotonic() + _TURN_SECONDS

    def execute(self, execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
        if statement.startswith(_MUST_RUN):
            with self._lock:
                return execute(statement, params, many, context)
        if reason := self.reason():
            raise reason
        self._measure()
        self._database = context["connection"].connection
        return execute(statement, params, many, context)

    def interrupt_if_due(self) -> None:
        if self.reason() is None or not self._lock.acquire(blocking=False):
            return
        # A connection that has broken has nothing to interrupt, and its own thread hears of it.
        with suppress(Exception):
            if self._database is not None:
                self.has_interrupted = True
                if hasattr(self._database, "cancel_safe"):
                    self._database.cancel_safe(timeout=_CANCEL_SECONDS)
                else:
                    self._database.interrupt()
        self._lock.release()

    def end(self) -> None:
        with self._lock:
            self._database = None


class _Watchdog:
    """One thread for all guards. It ends when there has been none for a while."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._guards: dict[_Guard, None] = {}  # oldest first
        self._thread: threading.Thread | None = None
        self._idle_watches = 0

    def add(self, guard: _Guard) -> None:
        with self._lock:
            self._guards[guard], self._idle_watches = None, 0
            if self._thread is None or not self._thread.is_alive():  # no thread survives a fork
                self._thread = threading.Thread(target=self._watch, name="deadlines", daemon=True)
                self._thread.start()

    def remove(self, guard: _Guard) -> None:
        guard.end()
        with self._lock:
            del self._guards[guard]

    def guards(self) -> list[_Guard]:
        with self._lock:
            return list(self._guards)

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                guards = list(self._guards)
                self._idle_watches = 0 if guards else self._idle_watches + 1
                if self._idle_watches > _IDLE_WATCHES:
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
    with _guarded(seconds) if _current.get() is None else nullcontext():
        try:
            yield
        except DatabaseError as error:
            if reason := why_stopped(error):
                raise reason from error
            raise


@contextmanager
def _guarded(seconds: float | None) -> Iterator[None]:
    guard = _Guard(settings.LINEAGE_QUERY_SECONDS if seconds is None else seconds)
    token, check_token = _current.set(guard), current_check.set(guard.check)
    _watchdog.add(guard)
    try:
        with connection.execute_wrapper(guard.execute):
            yield
    finally:
        _watchdog.remove(guard)
        _current.reset(token)
        current_check.reset(check_token)
        # SQLite goes on interrupting while any cursor is open, which can leave the snapshot open too.
        if guard.has_interrupted and not (connection.in_atomic_block or getattr(connection, "holds_snapshot", False)):
            connection.close()


def why_stopped(error: Exception) -> Stopped | None:
    """An interrupted query fails as a broken database would. Within the deadline, this tells them apart."""
    if isinstance(error, Stopped):
        return error
    guard = _current.get()
    return guard.reason() if guard and isinstance(error, DatabaseError) else None


def make_room(waiting: int) -> None:
    """Stop a costly question for each that waits for a thread. The few that have come furthest go on."""
    costly = [guard for guard in _watchdog.guards() if guard.is_costly()]
    for guard in costly[KEPT_COSTLY:][:waiting]:
        guard.is_crowded_out = True
