"""Let a run whose every event names a new dataset take a further event without reading all the others.

An event is skipped when it matters only to datasets that no other event of the run names. Their rows then stay as they
are, apart from the run's end. Whatever could change them makes the fold read every event again.
"""

from collections import Counter
from collections.abc import Sequence

from graphapp.events.event import Event
from graphapp.events.merging import decisive_events
from graphapp.ingest.fold.folding import FoldedRun, fold_run
from graphapp.ingest.fold.run_context import NO_CONTEXT
from graphapp.store import log
from graphapp.store.writes import runs
from graphapp.store.writes.groups import NameGroups, name_groups
from graphapp.store.writes.versions import Label

EVENTS_BEFORE_SKIPPING = 8  # a memo may list this many events before any is skipped


def _has_steady_outputs(run: FoldedRun) -> bool:
    """A batch run's versions move with its end, and the job's `lineage` facet speaks of every output."""
    return (run.streaming or not run.completed) and "lineage" not in run.merged.job


def _has_guesses(events: Sequence[Event]) -> bool:
    """Whether a name from SQL counts depends on all that the other events list."""
    return any("guessed" in mention.known for event in events for mention in (*event.inputs, *event.outputs))


def mark_skippable(run: FoldedRun, names: NameGroups) -> None:
    """Mark in the memo the events that later folds may skip. The run must be the only part of its run id."""
    if run.memo is None or len(run.decisive) <= EVENTS_BEFORE_SKIPPING or _has_guesses(run.decisive):
        return
    named = ({mention.name for mention in (*event.inputs, *event.outputs)} for event in run.decisive)
    events_naming = Counter(name for some in named for name in some)
    names_in_group = Counter(names.groups[name.key] for name in events_naming)
    alone = {
        name
        for name, events in events_naming.items()
        if events == 1 and names_in_group[names.groups[name.key]] == 1 and name.key not in names.paths
    }
    if not _has_steady_outputs(run):
        alone -= run.merged.outputs.keys()
    still_read = [event.row for event in decisive_events(run.decisive, apart_from=alone)]
    run.memo.skipped += sorted(set(run.memo.event_rows) - set(still_read))
    run.memo.event_rows = still_read


def fold_without_skipped(row: int, memo: log.Memo, new: list[Event]) -> FoldedRun | None:
    """Fold the run without its skipped events, or None if the new ones could change what those gave."""
    still_read = log.read_run_events({row: log.Memo(memo.event_rows, memo.marks)})[row]
    run = fold_run(row, new[0].run_id, still_read + new, memo, NO_CONTEXT)
    known = {mention.name.key for event in still_read for mention in (*event.inputs, *event.outputs)}
    touched = set(name_groups(name.key for name in (*run.merged.inputs, *run.merged.outputs)).groups.values())
    kept = [access for access in runs.stored_accesses(row) if access.name.key not in known]
    run.skipped_inputs = [access.name for access in kept if not access.writes]
    run.skipped_outputs = [access.name for access in kept if access.writes]
    if (
        run.memo is None
        or not kept
        or _has_guesses(run.events)
        or (kept[0].time, kept[0].streaming) != (run.reading_from, run.streaming)
        or not touched.isdisjoint(access.dataset for access in kept)
        or (run.skipped_outputs and not _has_steady_outputs(run))
    ):
        return None
    run.memo.skipped = memo.skipped
    return run


def delete_unskipped_accesses(run: FoldedRun) -> set[Label]:
    """Delete the run's accesses, apart from those that skipped events gave. Returns the labels that they read."""
    labels = runs.delete_accesses_of_names(run.row, {name.key for name in (*run.merged.inputs, *run.merged.outputs)})
    runs.extend_accesses(run.row, run.until)
    return labels
