"""Make afresh each run that has flat rows among its events, since a real event can change its job."""

from collections import defaultdict

from msgspec.structs import replace

from graphapp.events.event import Event
from graphapp.events.flat.row_precedence import by_job, is_row, reconciled
from graphapp.events.parse import parse_event
from graphapp.ingest.fold.flat_names import revise_names
from graphapp.store import log
from graphapp.store.writes import events as event_rows
from graphapp.store.writes.flat_names import has_rows, runs_with_rows
from graphapp.store.writes.related_runs import reported_runs, run_ids_by_event


class FlatRuns:
    """A store with no rows pays one query a batch for this."""

    def __init__(self, events: list[Event]) -> None:
        self._batch = events
        self.run_ids = {event.run_id for event in events if is_row(event)}
        self._has_rows = bool(self.run_ids) or has_rows()
        if self._has_rows:
            self.run_ids |= runs_with_rows({event.run_id for event in events if event.run_id} - self.run_ids)
        self._warned: set[int] = set()
        self._stored = self._read_stored()
        self.events = self._to_fold() if self.run_ids else events

    def count_events(self) -> None:
        """An event counts in the namespace of its run's job. Call this before the names are revised."""
        if not self.run_ids:
            event_rows.count_events(self._batch)
            return
        event_rows.uncount_events([event.row for event in self._stored])
        jobs = {event.row: event.job for event in self.events}
        event_rows.count_events([replace(event, job=jobs[event.row]) for event in self._stored + self._batch])

    def _read_stored(self) -> list[Event]:
        warned = event_rows.warned_by_event(self.run_ids)
        self._warned = {row for row, is_warned in warned.items() if is_warned}
        events = list(log.read_events(warned).values())
        if any(event.run_id not in self.run_ids for event in events):
            dated_ids = run_ids_by_event(run.row for run in reported_runs(self.run_ids))
            return [replace(event, run_id=dated_ids[event.row]) for event in events]
        return events

    def _to_fold(self) -> list[Event]:
        """The batch, with every event of these runs as it now counts."""
        runs: dict[str, list[Event]] = defaultdict(list)
        for event in self._stored + self._batch:
            if event.run_id in self.run_ids:
                runs[event.run_id].append(event)
        others = [event for event in self._batch if event.run_id not in self.run_ids]
        return others + [event for events in runs.values() for part in by_job(events) for event in reconciled(part)]

    def revise_names(self) -> set[int]:
        """Call before the batch's names are saved. Returns the datasets to regroup."""
        if not self._has_rows:
            return set()
        rows = [event for event in self.events if is_row(event)]
        return revise_names(rows, [event for event in self._batch if not is_row(event)])

    def move_stored_events(self, run_rows: dict[int, int]) -> None:
        """Call before shared run ids are warned of: two jobs that rows gave a run may have become one."""
        event_rows.move_to_runs({event.row: run_rows[event.row] for event in self._stored})
        sound = [row for row, data in log.read_bytes(self._warned).items() if not parse_event(data).remarks]
        event_rows.clear_warnings(sound)
