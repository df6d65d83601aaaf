"""What other work needs to know of a rebuild, and to tell it."""

from datetime import timedelta

from django.db.models.functions import Now

from graphapp.ingest.lock import write_transaction
from graphapp.models import Rebuild, shadows

_SILENT_FOR_AT_MOST = timedelta(minutes=2)


def is_running() -> bool:
    return Rebuild.objects.filter(seen_at__gt=Now() - _SILENT_FOR_AT_MOST).exists()


def waits_for_a_worker() -> bool:
    return Rebuild.objects.filter(by_worker=True).exists()


def start_over() -> None:
    """Call it in each transaction that rewrites or deletes a block: a rebuild may have derived facts from it."""
    Rebuild.objects.update(basis=None)


def clear_leftovers() -> None:
    """Remove the shadow tables, unless a rebuild has a use for them."""
    while True:
        with write_transaction(changes_answers=False):
            if Rebuild.objects.filter(basis__isnull=False).exists() or not shadows.remove_some():
                return
