"""Judge new events in a worker, and save the result, so that a server or command that starts has little left to do."""

from graphapp.lineage.incidents.shared_findings import current_findings, is_saved_by_another_release, save_findings
from graphapp.operations import rebuild_state
from graphapp.store import leases
from graphapp.store.health import saved
from graphapp.store.history import open_history
from graphapp.store.log_mark import end_of_log

_LEASE = "saving health"
_EVERY_SECONDS = 120
EVENTS_WORTH_SAVING = 5000  # fewer are judged in a moment


_found_usable: set[tuple[int, int]] = set()  # the last copy, so that it is read only once


def _is_usable(epoch: int, row: int) -> bool:
    if (epoch, row) not in _found_usable:
        if is_saved_by_another_release():
            return False
        _found_usable.clear()
        _found_usable.add((epoch, row))
    return True


def is_due() -> bool:
    epoch, row = saved.epoch_and_last_event()
    is_behind = end_of_log().row - (row if row and _is_usable(epoch, row) else 0) >= EVENTS_WORTH_SAVING
    return is_behind and not (leases.is_held(_LEASE) or rebuild_state.is_running() or rebuild_state.is_owed())


def save_if_due() -> None:
    lease = leases.Holder(_LEASE)
    if not (is_due() and lease.take()):
        return
    with lease.keeping():
        with open_history() as history:
            findings = current_findings(history)
        save_findings(findings)
    leases.take(_LEASE, _EVERY_SECONDS)
