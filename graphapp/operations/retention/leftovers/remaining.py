"""Find out how much of what the removed events said the remaining ones say too, reading as few as will do.

Pipelines repeat themselves, so the first events after the cut settle nearly all of it. For the rest, only the events
of the jobs concerned are read.
"""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.operations.retention.leftovers.said import Said
from graphapp.store import log
from graphapp.store.log_mark import end_of_log
from graphapp.store.retention import mentions
from graphapp.store.retention.mentions import EventAt
from graphapp.store.writes.flat_names import DATASET, State, Subject, states_without_rows

EVENTS_PER_PAGE = 500


class _Doubts(NamedTuple):
    """The names about which more events must be read."""

    datasets: set[int]
    jobs: set[int]  # any of their own events may do
    parent_jobs: set[int]  # so may the events of their children
    number: int


class Remaining:
    def __init__(self, removed: Said, before: int) -> None:
        """Call it in one snapshot. For the names of `removed`, `said` is then what all of the log would say.

        Only a first time that lies before all the removed events, or a last one after the cut, may fall short.
        """
        self.said, self._removed = Said(), removed
        self.start = min((state.created_at for state in removed.names.values() if state.created_at), default=before)
        self._mark = end_of_log()
        self._stored = states_without_rows(removed.names)
        self._read(mentions.undated_events())
        if reached := self._read_in_order(before):
            self._read_by_job(reached, backwards=False)
        self._read_by_job(EventAt(self.start, 0), backwards=True)
        self._read(mentions.events_of_children(mentions.placeholders(removed.parents)))

    def catch_up(self) -> bool:
        """Read the events that have arrived since. False if a rebuild has renumbered the log, so that none can tell."""
        rows = mentions.events_after(self._mark)
        if rows is not None:
            self._read(rows)
            self._mark = end_of_log()
        return rows is not None

    def _read(self, rows: Iterable[int]) -> None:
        for some in sql.chunks(rows, EVENTS_PER_PAGE):
            self.said.add(log.read_events(some).values())

    def _read_in_order(self, before: int) -> EventAt | None:
        """All that is left between the first removed event and the cut, and on while that settles anything.

        None if the log has ended.
        """
        reached, doubts = EventAt(self.start - 1, 0), None
        while page := mentions.events_in_order(reached, EVENTS_PER_PAGE):
            self._read(event.row for event in page)
            reached = page[-1]
            if reached.time >= before:
                earlier, doubts = doubts, self._doubts(reached.time, backwards=False).number
                # A few are settled sooner by the events of their own jobs.
                if doubts == earlier or doubts <= EVENTS_PER_PAGE // 10:
                    return reached
        return None

    def _read_by_job(self, reached: EventAt, *, backwards: bool) -> None:
        while (doubts := self._doubts(reached.time, backwards=backwards)).number:
            events = mentions.events_of_jobs(doubts.jobs | mentions.jobs_naming(doubts.datasets), doubts.parent_jobs)
            unread = (event for event in events if (event < reached if backwards else event > reached))
            for page in sql.chunks(sorted(unread, reverse=backwards), EVENTS_PER_PAGE):
                self._read(event.row for event in page)
                reached = page[-1]
                if 2 * self._doubts(reached.time, backwards=backwards).number <= doubts.number:
                    break  # and go on with fewer jobs
            else:
                return

    def _doubts(self, time: int, *, backwards: bool) -> _Doubts:
        removed, said = self._removed, self.said
        # No event before a name's first or after its last can say anything of it.
        lasting = {
            subject
            for subject, state in self._stored.items()
            if (state.created_at <= min(time, self.start - 1) if backwards else state.updated_at >= time)
        }
        datasets = {key for kind, key in lasting if kind == DATASET}
        jobs = {key for kind, key in lasting if kind != DATASET}

        names = [subject for subject in lasting if self._is_unsettled(subject)]
        of_datasets = [
            *(key for kind, key in names if kind == DATASET),
            *(removed.named_only - said.named_only),
            *(removed.links[key].source_id for key in removed.links.keys() - said.links.keys()),
            *(removed.sources[key].name_id for key in removed.sources.keys() - said.sources.keys()),
        ]
        edges = (removed.edges[key] for key in removed.edges.keys() - said.edges.keys())
        feeds = [removed.feeds[key] for key in removed.feeds.keys() - said.feeds.keys()]
        feeds = [feed for feed in feeds if {feed.source_id, feed.target_id} <= datasets]
        parent_jobs = {key for kind, key in names if kind != DATASET}
        of_jobs = [
            *parent_jobs,
            *(job for job, _ in (removed.same_jobs - said.same_jobs) | (removed.parts - said.parts)),
            *(edge.job_id for edge in edges if edge.name_id in datasets),
            *(feed.job_id for feed in feeds if feed.job_id is not None),
        ]
        of_datasets, of_jobs = [key for key in of_datasets if key in datasets], [key for key in of_jobs if key in jobs]
        number = len(of_datasets) + len(of_jobs) + sum(feed.job_id is None for feed in feeds)
        return _Doubts(set(of_datasets), set(of_jobs), parent_jobs, number)

    def _is_unsettled(self, subject: Subject) -> bool:
        state = self.said.names.get(subject, State())
        return not state.created_at or (self._removed.names[subject].sent and not state.sent)
