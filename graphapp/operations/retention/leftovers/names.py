"""Take back the names, links, edges, feeds and sources that no remaining event gives."""

from collections.abc import Callable, Iterator
from functools import partial

from graphapp.ingest.aliases.job_grouping import regroup_jobs
from graphapp.ingest.aliases.rule_changes import regroup_and_queue
from graphapp.ingest.aliases.rules import current_rules
from graphapp.models import Dataset, Job, Link, PendingName, SourceUse
from graphapp.models.db import bulk, sql
from graphapp.operations.retention.leftovers.remaining import Remaining
from graphapp.operations.retention.leftovers.said import Said
from graphapp.store.retention import mentions
from graphapp.store.writes import job_groups, pattern_edges
from graphapp.store.writes.flat_names import (
    DATASET,
    EDGE,
    JOB,
    State,
    Subject,
    add_rows_to,
    save_states,
    states_without_rows,
    stored_states,
)
from graphapp.store.writes.names import missing
from graphapp.store.writes.runs import delete_runs

_PER_STEP = 2000


class NameSteps:
    """Each step takes a write transaction, in which `remaining` is up to date."""

    def __init__(self, removed: Said, of_rows: set[Subject], remaining: Remaining, before: int) -> None:
        """`of_rows` is what the removed flat rows named."""
        self._removed, self._of_rows, self._remaining = removed, of_rows, remaining.said
        self._start, self._before = remaining.start, before

    def __iter__(self) -> Iterator[Callable[[], None]]:
        """What refers to a name goes before the name."""
        removed, remaining = self._removed, self._remaining
        named = self._of_rows.union(removed.names)
        edges, jobs, datasets = ({key for own, key in named if own == kind} for kind in (EDGE, JOB, DATASET))
        for some in sql.chunks(removed.parents, _PER_STEP):
            yield partial(self._revise_placeholders, set(some))
        for step, keys in (
            (self._revise_edges, edges | (removed.edges.keys() - remaining.edges.keys())),
            (self._delete_feeds, removed.feeds.keys() - remaining.feeds.keys()),
            (self._delete_sources, removed.sources.keys() - remaining.sources.keys()),
            (self._delete_links, removed.links.keys() - remaining.links.keys()),
            (self._revise_executions, {job for job, _ in removed.same_jobs - remaining.same_jobs}),
            (self._revise_parts, {job for job, _ in removed.parts - remaining.parts}),
            (self._revise_jobs, jobs),
            (self._revise_datasets, datasets),
        ):
            yield from (partial(step, set(some)) for some in sql.chunks(keys, _PER_STEP))

    def _revise_placeholders(self, parents: set[tuple[str, int]]) -> None:
        named = self._remaining.parents
        spans = {
            run.row: self._with_times(named.get((run.run_id, run.job.key), State()), run.first_event, run.last_event)
            for run in mentions.placeholders(parents)
        }
        delete_runs(row for row, span in spans.items() if not span.named)
        times = [(row, span.created_at, span.updated_at) for row, span in spans.items() if span.named]
        for columns in (("started_at", "until"), ("first_event_at", "last_event_at")):
            bulk.update_numbers("graphapp_run", columns, times)

    def _revise_edges(self, keys: set[int]) -> None:
        states = states_without_rows([Subject(EDGE, key) for key in keys])
        for key in keys:
            if key in self._removed.edges and key not in self._remaining.edges:
                states[Subject(EDGE, key)] = State()
        pattern_edges.EDGES.delete([edge.key for edge, state in add_rows_to(states).items() if not state.named])

    def _delete_feeds(self, keys: set[int]) -> None:
        pattern_edges.FEEDS.delete(keys - self._remaining.feeds.keys())

    def _delete_sources(self, keys: set[int]) -> None:
        SourceUse.objects.filter(id__in=keys - self._remaining.sources.keys()).delete()

    def _delete_links(self, keys: set[int]) -> None:
        keys -= self._remaining.links.keys()
        Link.objects.filter(id__in=keys).delete()
        links = [self._removed.links[key] for key in keys]
        ends = {end for link in links if link.target_id is not None for end in (link.source_id, link.target_id)}
        PendingName.objects.bulk_create(map(PendingName, ends), ignore_conflicts=True)

    def _revise_executions(self, jobs: set[int]) -> None:
        # One that nothing names any more has no rows to move.
        jobs = {job for job in jobs if Subject(JOB, job) in self._remaining.names}
        job_groups.part_executions(jobs)
        job_groups.add_executions(_lowest(self._remaining.same_jobs, jobs))
        regroup_jobs(current_rules(), jobs)

    def _revise_parts(self, jobs: set[int]) -> None:
        Job.objects.filter(id__in=jobs).update(part_of=None)
        job_groups.add_parts(_lowest(self._remaining.parts, jobs))

    def _revise_jobs(self, keys: set[int]) -> None:
        save_states(self._states(JOB, keys))
        regroup_jobs(current_rules(), missing("job", keys))

    def _revise_datasets(self, keys: set[int]) -> None:
        states = self._states(DATASET, keys)
        unmarked = (keys & self._removed.named_only) - self._remaining.named_only
        Dataset.objects.filter(id__in=unmarked).update(named_only=False)
        # Regrouping removes those that nothing names, and the names that rules implied from them.
        unsent = {subject.key for subject, state in states.items() if not state.sent} | unmarked
        unsent.update(Dataset.objects.filter(id__in=list(unsent), base__isnull=False).values_list("base", flat=True))
        save_states(states)
        regroup_and_queue(unsent)

    def _states(self, kind: int, keys: set[int]) -> dict[Subject, State]:
        """Those that differ from what is stored."""
        subjects = [Subject(kind, key) for key in keys]
        states = states_without_rows(subjects)
        for subject in self._removed.names.keys() & subjects:
            was = states[subject]
            state = self._with_times(self._remaining.names.get(subject, State()), was.created_at, was.updated_at)
            states[subject] = state._replace(sent=state.sent or (was.sent and not self._removed.names[subject].sent))
        stored = stored_states(subjects)
        return {one: state for one, state in add_rows_to(states).items() if state != stored[one] or not state.named}

    def _with_times(self, state: State, *stored: int) -> State:
        """An event from before all the removed ones, or from after the cut, is still there, though perhaps unread."""
        for time in stored:
            if time and not self._start <= time < self._before:
                state = state.joined(State(True, False, time, time))
        return state


def _lowest(pairs: set[tuple[int, int]], jobs: set[int]) -> dict[int, int]:
    return dict(sorted((pair for pair in pairs if pair[0] in jobs), reverse=True))
