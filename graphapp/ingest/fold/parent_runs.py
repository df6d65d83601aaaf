"""Work out what the runs of one family say of each other: who was skipped, and what a parent only sums up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from graphapp.events.write_modes import Mode
from graphapp.ingest.fold.run_context import Context, WriteBelow, decode_context
from graphapp.store.writes import related_runs
from graphapp.store.writes.related_runs import MOST_GENERATIONS, Relative, Write

Changes = dict[tuple[str, int], Context]  # by run id and job


def with_ancestors(run_ids: set[str]) -> list[Relative]:
    found: list[Relative] = []
    seen: set[str] = set()
    for _ in range(MOST_GENERATIONS):
        if not run_ids:
            break
        seen |= run_ids
        found += (runs := related_runs.reported_runs(run_ids))
        run_ids = {run.parent_run_id for run in runs if run.parent_run_id} - seen
    return found


def skip_changes(parents: list[Relative]) -> Changes:
    skipped_by = {run.row: msgspec.json.decode(run.skipped_jobs) for run in parents if run.skipped_jobs}
    children = related_runs.children_of(skipped_by)
    skipped = {child.row for parent, child in children if child.job in skipped_by[parent]}
    return dict(change for _, child in children for change in _change(child, skipped=child.row in skipped))


def sum_changes(parents: list[Relative]) -> Changes:
    below = _completed_descendants(list(filter(_may_sum_up, parents)))
    rows = {one.row for some in below.values() for one in some}
    writes: dict[int, list[Write]] = defaultdict(list)
    for write in related_runs.writes_of(rows):
        writes[write.run_row].append(write)
    datasets = related_runs.datasets_used(rows if writes else ())
    changes: Changes = {}
    for run in parents:
        own = [one.row for one in below.get(run.row, ())]
        written = _by_dataset(write for row in own for write in writes[row])
        used = sorted({dataset for row in own for dataset in datasets[row]}) if written else []
        changes.update(_change(run, used_below=used, written_below=written))
    return changes


def _may_sum_up(run: Relative) -> bool:
    context = decode_context(run.context)
    wrote = run.completed and not run.streaming and (run.has_outputs or context.written_below)
    # The children of a reused id do not say which use they mean.
    return bool(wrote) and not context.reused_id


def parents_summing(datasets: set[int], moved_names: set[int]) -> set[int]:
    """The rows of the runs whose descendants used these datasets, now that some of their names have moved."""
    contexts = related_runs.contexts_if_used(moved_names)
    return {row for row, context in contexts if not datasets.isdisjoint(decode_context(context).used_below)}


def summed_up_by(run_ids: set[str]) -> set[str]:
    """The descendants without which these runs would seem to have made versions of their own."""
    parents = [run for run in related_runs.reported_runs(run_ids) if decode_context(run.context).written_below]
    return {run.run_id for some in _completed_descendants(parents).values() for run in some}


def _change(run: Relative, **fields: object) -> Iterator[tuple[tuple[str, int], Context]]:
    before = decode_context(run.context)
    if (after := replace(before, **fields)) != before:
        yield (run.run_id, run.job), after


def _completed_descendants(parents: list[Relative]) -> dict[int, list[Relative]]:
    """By each parent's row. One query takes a generation of them all."""
    children: dict[int, list[Relative]] = {}
    rows = {parent.row for parent in parents}
    for _ in range(MOST_GENERATIONS):
        children |= {row: [] for row in rows}
        found = related_runs.children_of(rows)
        for row, child in found:
            children[row].append(child)
        rows = {child.row for _, child in found} - children.keys()
    return {parent.row: _completed_below(parent, children) for parent in parents}


def _completed_below(parent: Relative, children: dict[int, list[Relative]]) -> list[Relative]:
    found: dict[int, Relative] = {}
    rows = {parent.row}
    for _ in range(MOST_GENERATIONS):
        generation = {child.row: child for row in rows for child in children[row]}
        if parent.row in generation:  # runs that name each other would each leave the version to the other
            return []
        rows = generation.keys() - found.keys()
        found |= generation
    return [run for run in found.values() if run.completed and not run.streaming]


def _by_dataset(all_writes: Iterable[Write]) -> dict[int, WriteBelow]:
    by_dataset = defaultdict(list)
    for write in all_writes:
        by_dataset[write.dataset].append(write)
    return {
        dataset: WriteBelow(
            replaces=any(write.mode == Mode.REPLACES for write in writes),
            has_sql=any(write.has_sql for write in writes),
            has_column_lineage=any(write.has_column_lineage for write in writes),
            labels=sorted({write.label for write in writes if write.label}),
        )
        for dataset, writes in sorted(by_dataset.items())
    }
