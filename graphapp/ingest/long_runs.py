"""Spare a run whose every event names a new dataset from reading all those events for each further one.

An event is shelved when it matters only to datasets that no other event of the run names. Their rows then stay as they
are, apart from the run's end. Whatever could change them takes every event off the shelf again.
"""

from collections import Counter

from graphapp.events.event import Event
from graphapp.events.merging import decisive_events
from graphapp.ingest.folding import FoldedRun, fold_run
from graphapp.ingest.name_groups import Places, groups_of
from graphapp.models.db import sql
from graphapp.store import log
from graphapp.util.ids import Name

MOST_IN_HAND = 8  # events that are read each time, before any is shelved


def _has_steady_outputs(run: FoldedRun) -> bool:
    """A batch run's versions move with its end, and the job's `lineage` facet speaks of every output."""
    return (run.streaming or not run.completed) and "lineage" not in run.merged.job


def shelve(run: FoldedRun, places: Places) -> None:
    """For the only part of a run id. It changes the memo."""
    if run.memo is None or len(run.decisive) <= MOST_IN_HAND:
        return
    named = ({mention.name for mention in (*event.inputs, *event.outputs)} for event in run.decisive)
    events_naming = Counter(name for names in named for name in names)
    names_in_group = Counter(places.groups[name.key] for name in events_naming)
    alone = {
        name
        for name, events in events_naming.items()
        if events == 1 and names_in_group[places.groups[name.key]] == 1 and name.key not in places.folds
    }
    if not _has_steady_outputs(run):
        alone -= run.merged.outputs.keys()
    in_hand = [event.row for event in decisive_events(run.decisive, apart_from=alone)]
    run.memo.shelved += sorted(set(run.memo.event_rows) - set(in_hand))
    run.memo.event_rows = in_hand


def fold_beside_shelf(row: int, memo: log.Memo, new: list[Event]) -> FoldedRun | None:
    """The run without its shelved events, or None if the new ones could change what those gave."""
    in_hand = log.read_run_events({row: log.Memo(memo.event_rows, memo.marks)})[row]
    run = fold_run(row, in_hand + new, memo)
    known = {mention.name.key for event in in_hand for mention in (*event.inputs, *event.outputs)}
    touched = set(groups_of(name.key for name in (*run.merged.inputs, *run.merged.outputs)).values())
    stored = sql.fetch(
        "SELECT d.namespace, d.name, d.id, a.writes, a.dataset_id, a.time, a.streaming "
        "FROM graphapp_access a CROSS JOIN graphapp_dataset d WHERE a.run_id = %s AND d.id = a.name_id",
        (row,),
    )
    shelf = [access for access in stored if access[2] not in known]
    run.shelved_inputs = [Name._make(access[:3]) for access in shelf if not access[3]]
    run.shelved_outputs = [Name._make(access[:3]) for access in shelf if access[3]]
    if (
        run.memo is None
        or not shelf
        or shelf[0][5:] != (run.counted.start, run.streaming)
        or not touched.isdisjoint([access[4] for access in shelf])
        or (run.shelved_outputs and not _has_steady_outputs(run))
    ):
        return None
    run.memo.shelved = memo.shelved
    return run


def keep_shelved_accesses(run: FoldedRun) -> set[tuple[int, int]]:
    """Delete the run's other accesses. Returns the dataset and label of each that had one."""
    names = {name.key for name in (*run.merged.inputs, *run.merged.outputs)}
    others = f"FROM graphapp_access WHERE run_id = {run.row:d} AND name_id + 0 IN ({{keys}})"
    labels = sql.fetch_in(f"SELECT dataset_id, label_key {others} AND label_key + 0 IS NOT NULL", names)
    sql.execute_in(f"DELETE {others}", names)
    sql.execute("UPDATE graphapp_access SET until = %s WHERE run_id = %s", (run.until, run.row))
    return set(labels)
