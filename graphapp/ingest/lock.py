"""One writer at a time, on either database.

Parsing, which is most of the work, happens outside the lock. In exchange for it no two writers can deadlock, and
the revision orders all commits.
"""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.db import connection, transaction

from graphapp.access.veil import veil
from graphapp.models import sql

_TURNSTILE_TRIES = 250
_TURNSTILE_PAUSE_SECONDS = 0.002


@contextmanager
def write_transaction() -> Iterator[None]:
    """Raises OperationalError if the store stays busy for LINEAGE_BUSY_SECONDS."""
    with veil(lifted=True), ExitStack() as stack:
        with _next_in_line():
            stack.enter_context(transaction.atomic())
        if sql.is_postgres():
            sql.execute(f"SET LOCAL lock_timeout = {int(settings.LINEAGE_BUSY_SECONDS * 1000)}")
        # It follows the clock, so a store that is restored from a backup never repeats a revision that was cached.
        sql.execute(
            "INSERT INTO graphapp_store AS store (id, revision) VALUES (1, %s) "
            "ON CONFLICT (id) DO UPDATE SET revision = "
            "CASE WHEN excluded.revision > store.revision THEN excluded.revision ELSE store.revision + 1 END",
            (time.time_ns() // 1000,),
        )
        yield


@contextmanager
def _next_in_line() -> Iterator[None]:
    """SQLite has no queue: a waiting writer polls, and can miss every pause between the batches of an import.

    So it holds a turnstile while it waits, and the import cannot begin again before it. This only orders
    writers, and one that cannot get through goes on without.
    """
    if sql.is_postgres() or connection.in_atomic_block:
        yield
        return
    with ExitStack() as held:
        with suppress(OSError):
            turnstile = held.enter_context(open(settings.DATA_DIR / "write.lock", "ab", buffering=0))
            for _ in range(_TURNSTILE_TRIES):
                with suppress(BlockingIOError):
                    fcntl.flock(turnstile, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(_TURNSTILE_PAUSE_SECONDS)
        yield
