"""What a prune and an erasure share: each runs alone, and may end with a rebuild."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from graphapp.models.db import disk_space
from graphapp.operations import rebuild_state
from graphapp.operations.rebuild import rebuild
from graphapp.store import leases

LEASE = "removing"


@contextmanager
def alone(work: str) -> Iterator[leases.Holder]:
    """Raises Busy while another prune, an erasure or a rebuild runs. It outwaits the lease of one that was killed."""
    lease = leases.Holder(LEASE)
    if not lease.take():
        raise leases.Busy("Another prune or erasure is running.")
    with lease.keeping():
        if leases.has_live_holder(rebuild_state.LEASE):
            raise leases.Busy("A rebuild is running.")
        try:
            with disk_space.giving_back(work):
                yield lease
        except leases.TakenOver:
            raise leases.Busy("Another process has taken over, and goes on from where this one was.") from None


def rebuild_if_owed(on_progress: Callable[[int, int], None] | None = None) -> None:
    """Drop the names, edges and contents that only removed events gave, and what a killed rebuild left behind."""
    if rebuild_state.is_owed():
        rebuild(on_progress)
    rebuild_state.clear_leftovers()
