"""Sum up what some events add to the tables that only accumulate: names, links, edges, feeds and sources."""

from collections.abc import Iterable

from graphapp.events.event import Event
from graphapp.events.flat.row_precedence import is_row
from graphapp.ingest.fold.flat_names import states_in
from graphapp.ingest.fold.names import Names, edge_rows
from graphapp.ingest.fold.runs import named_parents
from graphapp.ingest.fold.sources import feed_rows, mappings_in, source_rows, sources_in
from graphapp.store.writes.flat_names import EDGE, State, Subject
from graphapp.store.writes.names import EdgeRow, FeedRow, LinkRow, SourceRow


class Said:
    def __init__(self) -> None:
        self.names: dict[Subject, State] = {}
        self.named_only: set[int] = set()
        self.links: dict[int, LinkRow] = {}
        self.edges: dict[int, EdgeRow] = {}
        self.feeds: dict[int, FeedRow] = {}
        self.sources: dict[int, SourceRow] = {}
        self.same_jobs: set[tuple[int, int]] = set()
        self.parts: set[tuple[int, int]] = set()
        self.parents: dict[tuple[str, int], State] = {}  # by run id and job

    def add(self, events: Iterable[Event]) -> None:
        events = list(events)
        names = Names([event for event in events if not is_row(event)])  # rows have records of their own
        for subject, state in states_in(names):
            if subject.kind != EDGE:
                self.names[subject] = state.joined(self.names.get(subject, state))
        self.named_only |= names.named_only
        self.links |= names.link_rows()
        self.edges |= edge_rows(names.edges)
        self.feeds |= feed_rows(mappings_in(events))
        self.sources |= source_rows(sources_in(events))
        self.same_jobs |= names.same_jobs
        self.parts |= names.parts
        for run_id, jobs in named_parents(events).items():
            for job, times in jobs.items():
                state = State(True, False, *times)
                self.parents[run_id, job.key] = state.joined(self.parents.get((run_id, job.key), state))
