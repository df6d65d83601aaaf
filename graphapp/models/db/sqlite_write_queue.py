"""Make SQLite's writers take turns.

SQLite has no queue: a waiting writer polls, and can miss every pause between the batches of an import. So it holds a
lock on a file while it waits, and the import cannot begin again before it. This only orders writers, and one that
cannot get through goes on without.
"""

import fcntl
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Any

from django.conf import settings

_TAKE_THE_WRITE_LOCK = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
_TRIES = 250
_PAUSE_SECONDS = 0.002


def install(**signal: Any) -> None:
    connection = signal["connection"]
    if connection.vendor == "sqlite" and _execute_in_turn not in connection.execute_wrappers:
        # In front, since temporary wrappers are taken off the end.
        connection.execute_wrappers.insert(0, _execute_in_turn)


def _execute_in_turn(execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
    if context["connection"].connection.in_transaction or not statement.startswith(_TAKE_THE_WRITE_LOCK):
        return execute(statement, params, many, context)
    with ExitStack() as held:
        with suppress(OSError):
            _wait_for_turn(held.enter_context(_open()))
        return execute(statement, params, many, context)


def _open() -> IO[bytes]:
    return open(settings.DATA_DIR / "write.lock", "ab", buffering=0)


def _wait_for_turn(lock_file: IO[bytes]) -> None:
    for _ in range(_TRIES):
        with suppress(BlockingIOError):
            return fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_PAUSE_SECONDS)
