"""Take events out of the log, with the rows that they made."""

from collections.abc import Collection

from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.operations import rebuild_state
from graphapp.store.health.saved import note_pruned
from graphapp.store.retention.events import delete_events, events_of_runs, forget_runs, labels_and_drops, run_rows
from graphapp.store.writes.events import uncount_events
from graphapp.store.writes.runs import delete_accesses, delete_runs, delete_versions


def remove(run_ids: Collection[str], other_events: Collection[int]) -> None:
    """Remove whole runs, and job or dataset events by row. Call it in write_transaction(), and rebuild in the end."""
    runs = run_rows(run_ids)
    events = [*events_of_runs(runs), *other_events]
    if not events:
        return
    rebuild_state.start_over()
    note_pruned()
    labels, drops = labels_and_drops(other_events)
    labels |= delete_accesses(runs) | delete_versions(runs)
    uncount_events(events)
    delete_events(events)
    delete_runs(runs)
    forget_runs(runs, run_ids)
    StaleVersions(labels, drops).remake()
