"""Make the rows of every run that a batch touches again, from its earlier events and its new ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import count
from typing import TypeVar

from graphapp.events.attempts import later_uses
from graphapp.events.event import DELETED, Event
from graphapp.events.stubs import stub_of
from graphapp.ingest.fold.contents import Contents
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.ingest.fold.folding import FoldedRun, access_rows, fold_run, leave_out_unwritten, placeholder_row, run_row
from graphapp.ingest.fold.long_runs import delete_unskipped_accesses, fold_without_skipped, mark_skippable
from graphapp.ingest.fold.partitions import name_partitions
from graphapp.ingest.fold.run_context import NO_CONTEXT, Context, decode_context
from graphapp.ingest.fold.versions import take_stream_versions, versions_of
from graphapp.store import log
from graphapp.store.writes import runs as run_tables
from graphapp.store.writes.groups import name_groups
from graphapp.store.writes.runs import AccessRow, RunRow, StoredRun
from graphapp.store.writes.saved_before import SavedBefore
from graphapp.store.writes.versions import Label, VersionRow, add_versions
from graphapp.util.ids import Name
from graphapp.util.times import earliest, latest

_UUID_SHAPE = re.compile(r".{8}-.{4}-.{4}-.{4}-.{12}")  # as in graphapp.store.runs.run_identity
_Labelled = TypeVar("_Labelled", AccessRow, VersionRow)
_Spans = dict[str, dict[Name, tuple[int, int]]]  # run id, then job, to the first and last time


class RunWriter:
    def __init__(
        self,
        events: list[Event],
        relinked_run_ids: set[str],
        contents: Contents,
        stale: StaleVersions,
        whole_run_ids: Set[str] = frozenset(),
        contexts: Mapping[tuple[str, int], Context] | None = None,
    ) -> None:
        """Of the runs in `whole_run_ids`, `events` has every event, so what is stored of them does not count.

        `contexts`, by run id and job, take the place of the stored ones.
        """
        self.contents = contents
        self.stale = stale
        self.relinked = relinked_run_ids
        self.run_rows: dict[int, int] = {}  # by event row
        self.rows_sharing_an_id: set[int] = set()  # with another job of their namespace
        self.partly_folded: dict[str, FoldedRun] = {}  # those folded without their skipped events
        self.new: dict[str, dict[int, list[Event]]] = {run_id: {} for run_id in relinked_run_ids}
        for event in events:
            if event.job and event.run_id:
                self.new.setdefault(event.run_id, {}).setdefault(event.job.key, []).append(event)
        self.parents = named_parents(events)
        self.stored = _stored_runs(self.new.keys() | self.parents.keys())
        self.reported = {
            run_id: reported
            for run_id, parts in self.stored.items()
            if run_id not in whole_run_ids and (reported := [part for part in parts if not part.placeholder])
        }
        self.contexts = {
            (stored.run_id, stored.job.key): decode_context(stored.context)
            for parts in self.stored.values()
            for stored in parts
            if stored.context
        } | dict(contexts or {})
        # For graphapp.ingest.fold.refolding, once they are written:
        self.reused_ids: set[str] = set()
        self.parent_ids = set(self.parents)
        self.possible_parents: dict[str, int] = {}  # run id to key
        self.free_rows = count(run_tables.next_run_row() if self.new else 0)
        self._memos = self._read_memos()
        self._earlier = log.read_run_events(self._memos)

    def write(self, saved: SavedBefore) -> None:
        folded = self._fold()
        runs = [run for parts in folded.values() for run in parts]
        names = name_groups({name.key for run in runs for name in (*run.merged.inputs, *run.merged.outputs)})
        groups = names.groups
        for run in runs:
            leave_out_unwritten(run, groups)
            if run.memo and len(folded[run.run_id]) == 1:
                mark_skippable(run, names)
        run_tables.raise_longest_runs(saved.new_among("longest runs", set(map(_bound_on_length, runs))))
        run_rows = [run_row(run, self.contents) for run in runs]
        self._note_relatives(runs, run_rows)
        if names.paths:
            for parts in folded.values():
                name_partitions(parts, names)
        known_before = folded.keys() & self.reported.keys()
        streams = {run_id for run_id in known_before if self._continues_stream(run_id, folded[run_id])}
        labelled = take_stream_versions([folded[run_id][0] for run_id in streams], groups)
        placeholders = self._placeholders(folded)
        self._delete(streams, [row.id for row in placeholders])

        run_tables.add_runs(run_rows + placeholders)
        accesses = (row for run in runs for row in access_rows(run, groups, self.contents))
        run_tables.add_accesses(self._noting_labels(accesses))
        versions = (row for parts in folded.values() for row in versions_of(parts, labelled, groups, self.contents))
        add_versions(self._noting_labels(versions))

    def _noting_labels(self, rows: Iterable[_Labelled]) -> Iterator[_Labelled]:
        for row in rows:
            if row.label_key is not None:
                self.stale.labels.add(Label(row.dataset_id, row.label_key))
            yield row

    def _note_relatives(self, runs: list[FoldedRun], rows: list[RunRow]) -> None:
        for run, row in zip(runs, rows, strict=True):
            if row.attempts and not run.streaming and later_uses(run.attempts):
                self.reused_ids.add(run.context.reused_id or run.run_id)
            if (run.completed and run.merged.outputs) or row.skipped_jobs or row.context:
                self.possible_parents[row.run_id] = row.run_key
        for run_id in self.new.keys() & self.stored.keys():
            for stored in self.stored[run_id]:
                if stored.parent_run_id:
                    self.parent_ids.add(stored.parent_run_id)
                if stored.context and decode_context(stored.context).begins:
                    self.reused_ids.add(run_id)

    def _context(self, run_id: str, job: int) -> Context:
        return self.contexts.get((run_id, job), NO_CONTEXT)

    def _continues_stream(self, run_id: str, parts: list[FoldedRun]) -> bool:
        """A stream's versions for the labels that its memo has forgotten can stay, if nothing else about it changed."""
        before = self.reported[run_id]
        same_stream = len(before) == len(parts) == 1 and before[0].streaming and parts[0].streaming
        return same_stream and run_id not in self.relinked

    def _read_memos(self) -> dict[int, log.Memo | None]:
        """By row, of the stored runs whose events must be read. The others are folded without their skipped events."""
        before = [stored for run_id in self.new for stored in self.reported.get(run_id, ())]
        memos = {stored.row: log.Memo.decode(stored.memo) if stored.memo else None for stored in before}
        # A memo may have forgotten the event that a stub stands for.
        memos |= {
            stored.row: None for stored in before if any(map(stub_of, self.new[stored.run_id].get(stored.job.key, ())))
        }
        for stored in before:
            if (memo := memos[stored.row]) and memo.skipped and not stored.context and self._goes_on_alone(stored):
                new = self.new[stored.run_id][stored.job.key]
                if run := fold_without_skipped(stored.row, memo, new):
                    self.partly_folded[stored.run_id] = run
                    self.run_rows |= {event.row: stored.row for event in new}
                    del memos[stored.row]
        return memos

    def _fold(self) -> dict[str, list[FoldedRun]]:
        memos, earlier = self._memos, self._earlier
        folded = {run_id: [run] for run_id, run in self.partly_folded.items()}
        for run_id, by_job in self.new.items():
            if run_id in folded:
                continue
            rows = {stored.job.key: stored.row for stored in self.reported.get(run_id, ())}
            for job, events in by_job.items():
                if job not in rows:
                    rows[job] = next(self.free_rows)
                for event in events:
                    self.run_rows[event.row] = rows[job]
            parts = [
                fold_run(
                    row, run_id, earlier.get(row, []) + by_job.get(job, []), memos.get(row), self._context(run_id, job)
                )
                for job, row in rows.items()
            ]
            if run_id in self.reported and not self._continues_stream(run_id, parts):
                parts = [self._with_every_label(part, memos.get(part.row)) for part in parts]
            folded[run_id] = parts
            if len(parts) > 1:
                jobs_in = Counter(part.job.namespace for part in parts)
                self.rows_sharing_an_id.update(part.row for part in parts if jobs_in[part.job.namespace] > 1)
        return folded

    def _goes_on_alone(self, stored: StoredRun) -> bool:
        jobs = {*self.new[stored.run_id], *(part.job.key for part in self.reported[stored.run_id])}
        return len(jobs) == 1 and stored.run_id not in self.relinked

    def _with_every_label(self, run: FoldedRun, memo: log.Memo | None) -> FoldedRun:
        if memo is None or not run.streaming:
            return run
        events = log.read_run_events({run.row: None})[run.row] + self.new[run.run_id].get(run.job.key, [])
        return fold_run(run.row, run.run_id, events, None, run.context)

    def _placeholders(self, folded: dict[str, list[FoldedRun]]) -> list[RunRow]:
        """The rows of the parents that have not reported, among the run ids of this batch."""
        rows = []
        for run_id in self.parents.keys() | (self.new.keys() & self.stored.keys()):
            before = {stored.job: stored for stored in self.stored.get(run_id, ()) if stored.placeholder}
            spans = {job: (stored.first_event, stored.last_event) for job, stored in before.items()}
            for job, (first, last) in self.parents.get(run_id, {}).items():
                known_first, known_last = spans.get(job, (0, 0))
                spans[job] = earliest(first, known_first), latest(last, known_last)
            parts: Sequence[FoldedRun | StoredRun] = folded.get(run_id) or self.reported.get(run_id, [])
            reporters = {part.job.namespace for part in parts}
            # Any other id may be another team's too.
            if not (reporters and _UUID_SHAPE.fullmatch(run_id)):
                rows += [
                    placeholder_row(before[job].row if job in before else next(self.free_rows), run_id, job.key, *span)
                    for job, span in spans.items()
                    if job.namespace not in reporters
                ]
        return rows

    def _delete(self, streams: set[str], placeholder_rows: list[int]) -> None:
        replaced = [stored for run_id in self.new for stored in self.stored.get(run_id, ())]
        rows = [stored.row for stored in replaced]
        run_tables.delete_runs(rows + placeholder_rows)
        remade = [stored.row for stored in replaced if stored.run_id not in streams]
        for run in self.partly_folded.values():
            self.stale.labels |= delete_unskipped_accesses(run)
        whole = [stored.row for stored in replaced if stored.run_id not in self.partly_folded]
        self.stale.labels |= run_tables.delete_accesses(whole) | run_tables.delete_versions(remade)


def named_parents(events: list[Event]) -> _Spans:
    parents: _Spans = defaultdict(dict)
    for event in events:
        for facet in ("parent", "parentRun") if event.run_known else ():
            if (parent := event.run_known.get(facet, DELETED)) is not DELETED:
                first, last = parents[parent.run_id].get(parent.job, (0, 0))
                parents[parent.run_id][parent.job] = (earliest(first, event.time), latest(last, event.time))
    return parents


def _stored_runs(run_ids: set[str]) -> dict[str, list[StoredRun]]:
    stored: dict[str, list[StoredRun]] = defaultdict(list)
    for run in run_tables.stored_runs(run_ids):
        stored[run.run_id].append(run)
    return stored


def _bound_on_length(run: FoldedRun) -> tuple[int, int]:
    """Its job, and the next power of two, which will do for most of the job's later runs too."""
    length = run.last_event - run.first_event if len(run.attempts) > 1 else run.until - run.counted.start
    return run.job.key, 1 << length.bit_length() if length > 0 else 0
