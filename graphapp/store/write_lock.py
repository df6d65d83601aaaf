"""One writer at a time, on either database.

Parsing, which is most of the work, happens outside the lock. In exchange for it no two writers can deadlock, and
the revision orders all commits.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.db import transaction

from graphapp.models.db import sql
from graphapp.store.security.row_security import row_filter
from graphapp.store.signals import committed
from graphapp.util.times import now_micros

# It follows the clock, so a store that is restored from a backup never repeats a revision that was cached.
_NEXT_REVISION = "CASE WHEN excluded.revision > store.revision THEN excluded.revision ELSE store.revision + 1 END"


@contextmanager
def write_transaction(*, changes_answers: bool = True, only_adds_events: bool = False) -> Iterator[None]:
    """Raises OperationalError if the store stays busy for LINEAGE_BUSY_SECONDS."""
    started = time.perf_counter()
    with row_filter(lifted=True), transaction.atomic():
        if sql.is_postgres():
            sql.execute(f"SET LOCAL lock_timeout = {int(settings.LINEAGE_BUSY_SECONDS * 1000)}")
        revision = _NEXT_REVISION if changes_answers else "store.revision"
        last_edit = revision if changes_answers and not only_adds_events else "store.last_edit"
        sql.execute(
            "INSERT INTO graphapp_store AS store (id, revision, last_edit) VALUES (1, %s, %s) "
            f"ON CONFLICT (id) DO UPDATE SET revision = {revision}, last_edit = {last_edit}",
            (now_micros(),) * 2,
        )
        yield
    committed.send(None, seconds=time.perf_counter() - started)


def health_transaction() -> AbstractContextManager[None]:
    """For what people say of incidents and versions. Nothing that graphapp.store.changes keeps depends on that."""
    return write_transaction(only_adds_events=True)


def note_edit() -> None:
    """Say that the events of this transaction have changed more than what they name. See graphapp.store.changes."""
    sql.execute("UPDATE graphapp_store SET last_edit = revision")
