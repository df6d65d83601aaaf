"""Let a run whose every event names a new dataset take a further event without reading all the others.

An event is skipped when it matters only to datasets that no other event of the run names. Their rows then stay as they
are, apart from the run's end. Whatever could change them makes the fold read every event again.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from graphapp.events.event import Event
from graphapp.events.merging import decisive_events
from graphapp.ingest.fold import folding
from graphapp.ingest.fold.folding import FoldedRun, fold_run
from graphapp.ingest.fold.run_context import NO_CONTEXT
from graphapp.store import log
from graphapp.store.writes import runs
from graphapp.store.writes.groups import NameGroups, name_groups
from graphapp.store.writes.versions import Label
from graphapp.util.ids import Name

EVENTS_BEFORE_SKIPPING = 8  # a memo may list this many events before any is skipped


def _has_steady_outputs(run: FoldedRun) -> bool:
    """A batch run's versions move with its end, and the job's `lineage` facet speaks of every output."""
    return (run.streaming or not run.completed) and "lineage" not in run.merged.job


def _has_guesses(events: Sequence[Event]) -> bool:
    """Whether a name from SQL counts depends on all that the other events list."""
    return any("guessed" in mention.known for event in events for mention in (*event.inputs, *event.outputs))


def _named_by(events: Sequence[Event]) -> set[Name]:
    return {mention.name for event in events for mention in (*event.inputs, *event.outputs)}


def mark_skippable(run: FoldedRun, names: NameGroups) -> None:
    """Mark in the memo the events that later folds may skip. The run must be the only part of its run id."""
    if run.memo is None or len(run.decisive) <= EVENTS_BEFORE_SKIPPING or _has_guesses(run.decisive):
        return
    events_naming = Counter(name for event in run.decisive for name in _named_by([event]))
    names_in_group = Counter(names.groups[name.key] for name in events_naming)
    alone = {
        name
        for name, events in events_naming.items()
        if events == 1 and names_in_group[names.groups[name.key]] == 1 and name.key not in names.paths
    }
    alone -= run.unwritten if _has_steady_outputs(run) else run.merged.outputs.keys()
    still_read = decisive_events(run.decisive, apart_from=alone)
    memo, skipped = run.memo, alone - _named_by(still_read)
    memo.skipped += sorted(set(memo.event_rows) - {event.row for event in still_read})
    memo.event_rows = [event.row for event in still_read]
    memo.skipped_inputs = sorted(memo.skipped_inputs + [name[:2] for name in skipped & run.merged.inputs.keys()])
    memo.skipped_outputs = sorted(memo.skipped_outputs + [name[:2] for name in skipped & run.merged.outputs.keys()])
    memo.reading, memo.was_open = (run.reading_from, run.streaming), run.counted.end is None
    sides = (run.merged.inputs, run.merged.outputs)
    memo.skipped_partitions |= any(side[name].get("subset") for side in sides for name in skipped & side.keys())


def fold_without_skipped(row: int, memo: log.Memo, new: list[Event]) -> FoldedRun | None:
    """Fold the run without its skipped events, or None if the new ones could change what those gave."""
    still_read = log.read_run_events({row: log.Memo(memo.event_rows, memo.marks)})[row]
    run = fold_run(row, new[0].run_id, still_read + new, memo, NO_CONTEXT)
    known = {name.key for name in _named_by(still_read)}
    touched = set(name_groups(name.key for name in (*run.merged.inputs, *run.merged.outputs)).groups.values())
    run.replaced_accesses = runs.accesses_of_datasets(row, touched)
    if (
        run.memo is None
        or _has_guesses(run.events)
        or memo.reading != (run.reading_from, run.streaming)
        or not known.issuperset(access.name_key for access in run.replaced_accesses)
        or (memo.skipped_outputs and not _has_steady_outputs(run))
    ):
        return None
    run.skipped_inputs, run.skipped_outputs = memo.skipped_inputs, memo.skipped_outputs
    is_open = run.counted.end is None
    many = len(memo.skipped_inputs) + len(memo.skipped_outputs) >= folding.MANY_DATASETS
    run.skipped_rows_stand = many and is_open and memo.was_open and not memo.skipped_partitions
    run.memo = replace(memo, event_rows=run.memo.event_rows, marks=run.memo.marks, was_open=is_open)
    return run


def delete_unskipped_accesses(run: FoldedRun) -> set[Label]:
    """Delete the run's accesses, apart from those that skipped events gave. Returns the labels that they read."""
    runs.delete_access_rows(access.row for access in run.replaced_accesses)
    if not run.skipped_rows_stand:
        runs.extend_accesses(run.row, run.until, run.until_in_accesses)
    return {Label(one.dataset, one.label_key) for one in run.replaced_accesses if one.label_key is not None}
