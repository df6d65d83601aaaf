"""Judge new events in a worker, and save the result, so that a server or command that starts has little left to do."""

from graphapp.lineage.incidents.shared_findings import current_findings, save_findings
from graphapp.operations import rebuild_state
from graphapp.store import leases
from graphapp.store.health import saved
from graphapp.store.history import open_history
from graphapp.store.log_mark import end_of_log

_LEASE = "saving health"
_EVERY_SECONDS = 120
EVENTS_WORTH_SAVING = 5000  # fewer are judged in a moment


def is_due() -> bool:
    is_behind = end_of_log().row - saved.epoch_and_last_event()[1] >= EVENTS_WORTH_SAVING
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
