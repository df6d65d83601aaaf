"""Take events out of the log, with the rows that they made."""

from collections.abc import Collection

from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.operations import rebuild_state
from graphapp.store.health.saved import note_pruned
from graphapp.store.retention.events import delete_events, events_of_runs, forget_runs, labels_and_drops, run_rows
from graphapp.store.writes.events import uncount_events
from graphapp.store.writes.runs import delete_accesses, delete_runs, delete_versions


class Going:
    """Whole runs, and job or dataset events by row."""

    def __init__(self, run_ids: Collection[str], other_events: Collection[int]) -> None:
        self._run_ids, self._others = run_ids, other_events
        self.runs = run_rows(run_ids)
        self.owners = events_of_runs(self.runs)
        self.events = [*self.owners, *other_events]

    def remove(self) -> None:
        """Call it in the write_transaction() that found them, and rebuild in the end."""
        if not self.events:
            return
        rebuild_state.start_over()
        note_pruned()
        labels, drops = labels_and_drops(self._others)
        labels |= delete_accesses(self.runs) | delete_versions(self.runs)
        uncount_events(self.events)
        delete_events(self.events)
        delete_runs(self.runs)
        forget_runs(self.runs, self._run_ids)
        StaleVersions(labels, drops).remake()
