"""One writer at a time, on either database.

Parsing, which is most of the work, happens outside the lock. In exchange for it no two writers can deadlock, and
the revision orders all commits.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from graphapp.access.veil import veil
from graphapp.models import sql


@contextmanager
def write_transaction() -> Iterator[None]:
    """Raises OperationalError if the store stays busy for LINEAGE_BUSY_SECONDS."""
    with veil(lifted=True), transaction.atomic():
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
