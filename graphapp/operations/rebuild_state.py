"""What other work needs to know of a rebuild, and to tell it."""

from graphapp.models import Rebuild
from graphapp.models.db import disk_space, shadow_tables
from graphapp.models.names import PendingUpgrade
from graphapp.store import leases
from graphapp.store.security.unfiltered import last_event_row
from graphapp.store.write_lock import write_transaction

LEASE = "rebuilding"
_UPGRADE = "facts under new rules"


def is_running() -> bool:
    return leases.is_held(LEASE)


def waits_for_a_worker() -> bool:
    return Rebuild.objects.filter(by_worker=True).exists()


def is_owed() -> bool:
    return Rebuild.objects.filter(owed=True).exists()


def start_over() -> None:
    """Call it in each transaction that rewrites or deletes a block. A rebuild is then owed, from the log's start.

    Names, edges and contents accumulate with no record of the events behind them, so a rebuild drops them.
    A prune that comes to its end drops them itself: see graphapp.operations.retention.leftovers.
    """
    Rebuild.objects.update_or_create(id=1, defaults={"basis": None, "owed": True})


def start_upgrade() -> None:
    """Owe a rebuild because the rules have changed. Until it ends, answers about earlier events follow the old ones."""
    PendingUpgrade.objects.get_or_create(name=_UPGRADE)
    start_over()


def end_upgrade() -> None:
    PendingUpgrade.objects.filter(name=_UPGRADE).delete()


def upgrade_percent() -> int | None:
    """How far an upgrade's rebuild has come. None if there is none."""
    if not PendingUpgrade.objects.filter(name=_UPGRADE).exists():
        return None
    done = Rebuild.objects.filter(basis__isnull=False).values_list("events", flat=True).first() or 0
    return min(99, 100 * done // max(1, last_event_row()))


def clear_leftovers() -> None:
    """Remove the shadow tables, unless a rebuild has a use for them."""
    while shadow_tables.existing():
        disk_space.empty_log_if_short()
        with write_transaction(changes_answers=False):
            if Rebuild.objects.filter(basis__isnull=False).exists() or not shadow_tables.remove_some():
                return
