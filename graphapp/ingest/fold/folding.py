"""Work out one job's part in a run, and its rows, as a pure function of its events."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import msgspec

from graphapp.events.attempts import Attempt, attempts_of, essential_marks, marks_of
from graphapp.events.content import content_of
from graphapp.events.event import Event
from graphapp.events.flat.row_precedence import is_row
from graphapp.events.merging import Merged, decisive_events, merge_meanings
from graphapp.events.parse import parse_stored_event
from graphapp.events.stubs import stub_of, without_replaced_stubs
from graphapp.events.write_modes import pack_partitions
from graphapp.ingest.fold.contents import Contents, declared_sources
from graphapp.ingest.fold.run_context import Context, summed_up
from graphapp.store.access_until import AS_ITS_RUN
from graphapp.store.log import Memo
from graphapp.store.writes.runs import AccessRow, RunRow, StoredAccess
from graphapp.util.ids import BareName, Name, key_of, name_of, run_key
from graphapp.util.times import UNDATED, format_time

# Up to this many, reading all of a run's events again costs less than working out which of them matter.
_EVENTS_WITHOUT_MEMO = 8
MANY_DATASETS = 32  # see graphapp.store.access_until


@dataclass(slots=True)
class FoldedRun:
    row: int
    run_id: str
    job: Name
    events: list[Event]  # in order of precedence
    merged: Merged
    attempts: list[Attempt]
    counted: Attempt  # the one that gives the run its times
    first_event: int
    last_event: int
    streaming: bool
    memo: Memo | None
    decisive: Sequence[Event]  # those that its memo lists, with their facets
    context: Context
    # It names these, and made no version of them or did not read them.
    unwritten: Set[Name] = frozenset()
    unread: Set[Name] = frozenset()
    # The datasets that only its skipped events name, if it was folded without those. `merged` lacks them.
    skipped_inputs: Sequence[BareName] = ()
    skipped_outputs: Sequence[BareName] = ()
    replaced_accesses: Sequence[StoredAccess] = ()  # then its rows for the other datasets
    skipped_rows_stand: bool = False  # they need no new `until`

    @property
    def completed(self) -> bool:
        return self.counted.state == "COMPLETED"

    @property
    def reading_from(self) -> int:
        """A stream can make a version before its START, and must not seem to have read after that."""
        return self.first_event if self.streaming else self.counted.start

    @property
    def id_for_versions(self) -> str:
        """The last run with a reused id gives it up to the next, and its versions' ids must outlast that."""
        reused = self.context.reused_id
        return f"{reused}~{format_time(self.counted.start)}" if reused else self.run_id

    @property
    def was_skipped(self) -> bool:
        """A parent has one word for all the runs of a job that go side by side, so that says nothing of this one."""
        return self.context.skipped and "instance" not in self.merged.run and not self.streaming

    @property
    def had_inputs(self) -> bool:
        return bool(self.merged.inputs or self.skipped_inputs) or any(
            stub.had_inputs for stub in map(stub_of, self.events) if stub
        )

    @property
    def until(self) -> int:
        return self.last_event if self.counted.end is None else self.counted.end

    @property
    def until_in_accesses(self) -> int:
        """For those that name no partitions."""
        if self.counted.end is not None:
            return self.counted.end
        sides = (self.merged.inputs, self.merged.outputs, self.skipped_inputs, self.skipped_outputs)
        return AS_ITS_RUN if sum(map(len, sides)) >= MANY_DATASETS else self.until


def fold_run(row: int, run_id: str, events: list[Event], memo: Memo | None, context: Context) -> FoldedRun:
    """`events` are all of the run's, or those that `memo` lists and any since."""
    events = sorted(without_replaced_stubs(events), key=Event.precedence)
    merged = merge_meanings(events)
    marks = marks_of(events, bool(merged.outputs))
    if memo:
        marks += memo.marks
    attempts = attempts_of(marks)
    times = [time for time, _ in marks if time != UNDATED] or [UNDATED]
    job, job_type = events[0].job, merged.job.get("jobType")
    assert job is not None
    streaming = job_type is not None and job_type.streams
    decisive = _decisive(events) if memo or _needs_memo(events) else ()
    run = FoldedRun(
        row=row,
        run_id=run_id,
        job=job,
        events=events,
        merged=merged,
        attempts=attempts,
        counted=_counted(attempts, streaming),
        first_event=min(times),
        last_event=max(times),
        streaming=streaming,
        memo=Memo([event.row for event in decisive], essential_marks(marks)) if decisive else None,
        decisive=decisive,
        context=context,
    )
    if run.was_skipped and attempts[-1].state == "COMPLETED":
        merged.run["skipped"] = True
        run.attempts[-1] = attempts[-1]._replace(state="ABORTED")
        run.counted = _counted(attempts, streaming)
    return run


def leave_out_unwritten(run: FoldedRun, groups: dict[int, int]) -> None:
    merged = run.merged
    if run.context.skipped and not run.completed and "skipped" in merged.run:
        run.unwritten, run.unread = set(merged.outputs), set(merged.inputs)
    elif not run.streaming:
        run.unwritten = {name for name, known in merged.outputs.items() if "changes_no_data" in known}
        if run.context.written_below and (below := summed_up(merged, run.context, groups)):
            run.unwritten |= below
            if len(run.unwritten) == len(merged.outputs):
                run.unread = {name for name, known in merged.inputs.items() if "dataQualityAssertions" not in known}


def _counted(attempts: list[Attempt], streaming: bool) -> Attempt:
    if streaming:
        # Every attempt of a stream passed data on, so a restart must not cut off its past.
        return attempts[-1]._replace(start=attempts[0].start)
    for attempt in reversed(attempts):
        if attempt.state == "COMPLETED":
            return attempt
    return attempts[-1]


def _needs_memo(events: list[Event]) -> bool:
    # What a row adds depends on all the other events, so a run with rows always reads them all. So with stubs.
    return len(events) > _EVENTS_WITHOUT_MEMO and not any(is_row(event) or stub_of(event) for event in events)


def _decisive(events: list[Event]) -> list[Event]:
    with_facets = [parse_stored_event(event.slim or event.data, event.digest, keep_facets=True) for event in events]
    for event, again in zip(events, with_facets, strict=True):
        again.row = event.row
    return decisive_events(with_facets)


def run_row(run: FoldedRun, contents: Contents) -> RunRow:
    known, retried = run.merged.run, len(run.attempts) > 1
    parent = known.get("parent") or known.get("parentRun")
    if parent and parent.run_id == run.run_id:
        parent = None
    nominal_start, nominal_end = known.get("nominalTime", (None, None))
    reused = run.context.reused_id
    return RunRow(
        id=run.row,
        run_key=run_key(run.run_id),
        run_id=run.run_id,
        started_at=run.counted.start,
        until=run.until,
        first_event_at=run.first_event,
        last_event_at=run.last_event,
        state=run.attempts[-1].state,
        placeholder=False,
        ended_at=run.counted.end,
        attempts=msgspec.json.encode(run.attempts) if retried else None,
        completed=run.completed,
        troubled=retried or not run.completed,
        streaming=run.streaming,
        has_inputs=len(run.merged.inputs) + len(run.skipped_inputs) > len(run.unread),
        has_outputs=len(run.merged.outputs) + len(run.skipped_outputs) > len(run.unwritten),
        parent_key=run_key(parent.run_id) if parent else None,
        parent_run_id=parent.run_id if parent else None,
        parent_job_id=parent.job.key if parent else None,
        nominal_start=nominal_start,
        nominal_end=nominal_end,
        commit_seq=known.get("skade_commit"),
        error_id=contents.key(known.get("errorMessage")),
        memo=run.memo.encode() if run.memo else None,
        dependencies_id=contents.key(known.get("jobDependencies")),
        skipped_jobs=_skipped_jobs(run) if "child_states" in known else None,
        context=run.context.encode(),
        reused_key=run_key(reused) if reused and reused != run.run_id else None,
        **contents.job_facts(run.job, run.merged, run.skipped_inputs, run.skipped_outputs),
    )


def _skipped_jobs(run: FoldedRun) -> bytes:
    names = [name for name, state in run.merged.run["child_states"].items() if state == "skipped"]
    return msgspec.json.encode(sorted(name_of(run.job.namespace, name).key for name in names))


def placeholder_row(row: int, run_id: str, job_key: int, first: int, last: int) -> RunRow:
    """A parent that only its children have named, between the times `first` and `last`."""
    return RunRow(
        row, run_key(run_id), run_id, job_key, started_at=first, until=last, first_event_at=first, last_event_at=last
    )


def access_rows(run: FoldedRun, groups: dict[int, int], contents: Contents) -> Iterator[AccessRow]:
    start, until, unpartitioned_until = run.reading_from, run.until, run.until_in_accesses
    for writes, datasets, left_out in (
        (False, run.merged.inputs, run.unread),
        (True, run.merged.outputs, run.unwritten),
    ):
        for name, known in datasets.items():
            if left_out and name in left_out:
                continue
            label, partitions = known.get("version"), pack_partitions(known)
            sources = declared_sources(run.merged, name) if writes else None
            yield AccessRow(
                run_id=run.row,
                time=until + 1 if "written_first" in known and _reads_own_version(run, name) else start,
                until=until if partitions else unpartitioned_until,
                streaming=run.streaming,
                writes=writes,
                dataset_id=groups[name.key],
                name_id=name.key,
                label=label,
                label_key=key_of(label) if label and not writes else None,
                sources_id=None if sources is None else contents.key(content_of(sources)),
                partitions=partitions,
                facts=contents.dataset_facts(name, known),
            )


def _reads_own_version(run: FoldedRun, name: Name) -> bool:
    known = run.merged.inputs[name]
    made = run.completed and not run.streaming and name in run.merged.outputs and name not in run.unwritten
    return made and run.until != UNDATED and "version" not in known and "subset" not in known
