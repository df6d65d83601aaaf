"""Make the rows of runs again from the events that the log holds for them. Call these inside write_transaction()."""

from collections.abc import Set

from graphapp.events.event import Event
from graphapp.ingest.fold import parent_runs
from graphapp.ingest.fold.contents import Contents
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.ingest.fold.parent_runs import Changes
from graphapp.ingest.fold.reused_ids import Uses, earlier_uses
from graphapp.ingest.fold.run_context import decode_context
from graphapp.ingest.fold.runs import RunWriter
from graphapp.store.writes.events import move_to_runs, warn_events_of
from graphapp.store.writes.related_runs import MOST_GENERATIONS, keys_with_children
from graphapp.store.writes.saved_before import SavedBefore


def remake_runs(run_ids: set[str]) -> None:
    """Rewrite their runs, reads, writes and versions, and the external versions that their labels bear on.

    Each run must still have an event, and every event that its memo lists.
    """
    settle_relatives(_write([], run_ids, frozenset(), {}))


def rejoin_earlier_uses(run_ids: set[str]) -> None:
    """For runs that were deleted and stored again, which then knew nothing of the earlier uses of their ids."""
    if reused := run_ids & {decode_context(run.context).reused_id for run in earlier_uses(run_ids)}:
        written = _write([], reused, frozenset(), {})
        written.reused_ids |= reused
        settle_relatives(written)


def settle_relatives(written: RunWriter) -> None:
    """Remake the runs for which these bring news. The log must hold their events by now."""
    parents, possible_parents = written.parent_ids, written.possible_parents
    if written.reused_ids:
        uses = Uses()
        for run_id in written.reused_ids:
            uses.add(run_id)
        parted = _write(uses.events, uses.run_ids, uses.run_ids, uses.contexts)
        move_to_runs(parted.run_rows)
        warn_events_of(uses.every_use_of(parted.rows_sharing_an_id, parted.run_rows))
        parents, possible_parents = parents | parted.parent_ids, possible_parents | parted.possible_parents
    with_children = keys_with_children(possible_parents.values())
    family = parent_runs.with_ancestors(
        parents | {one for one, key in possible_parents.items() if key in with_children}
    )
    # A change to one run can bear on its parent in turn.
    for _ in range(MOST_GENERATIONS):
        if not (changes := parent_runs.skip_changes(family) or parent_runs.sum_changes(family)):
            break
        _write([], {run_id for run_id, _ in changes}, frozenset(), changes)
        family = parent_runs.with_ancestors({run.run_id for run in family})


def _write(events: list[Event], run_ids: set[str], whole_run_ids: Set[str], contexts: Changes) -> RunWriter:
    saved = SavedBefore()
    contents, stale = Contents(saved), StaleVersions()
    writer = RunWriter(events, run_ids, contents, stale, whole_run_ids, contexts)
    writer.write(saved)
    stale.remake()
    contents.save()
    return writer
