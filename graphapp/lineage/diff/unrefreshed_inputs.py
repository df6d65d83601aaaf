"""Inputs that used to be new for each run, and were not."""

from collections.abc import Iterator

from graphapp.lineage.catalog.run_details import datasets_of
from graphapp.lineage.diff.changes import Change, change_at
from graphapp.lineage.diff.pairs import Input, Pair
from graphapp.models.db import sql
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.logical_dates import RunExtras
from graphapp.store.runs.siblings import completed_before
from graphapp.util.times import SECOND, format_time

RUNS_THAT_MAKE_A_HABIT = 4
# More are fetched, because reruns and backfills among them do not count.
_RUNS_FETCHED = 12


def unrefreshed_inputs(history: History, pairs: list[Pair], extras: RunExtras) -> Iterator[Change]:
    successive = [
        (pair, *runs)
        for pair in pairs
        if (runs := pair.runs) and runs[0].job == runs[1].job and runs[0].start < runs[1].start
        if not runs[1].streaming
    ]
    last = completed_before(history, [after for _, _, after in successive], 1)
    suspects = [
        (pair, before, after, old, new)
        for pair, before, after in successive
        for old, new in pair.same_inputs
        if last[after.row] and _stood_by(new, last[after.row][0].until)
    ]
    ends = {run.row: run for _, before, after, _, _ in suspects for run in (before, after)}
    earlier = completed_before(history, list(ends.values()), _RUNS_FETCHED)
    recent = [*ends.values(), *(run for some in earlier.values() for run in some)]
    extras.load(recent)
    read: dict[tuple[int, int], set[VersionFact]] = {}
    for row, found in datasets_of(history, recent).items():
        for one in found.inputs:
            read.setdefault((row, one.version.dataset.key), set()).add(one.version)

    for pair, before, after, old, new in suspects:
        dataset = new.access.dataset
        readers = {
            run.row: [other for other in _regular([*earlier[run.row], run], extras) if (other.row, dataset.key) in read]
            for run in (before, after)
        }
        lately = readers[after.row][-2:]
        if len(lately) < 2 or lately[1].row != after.row or read[lately[0].row, dataset.key] != set(new.versions):
            continue
        habit = [frozenset(read[run.row, dataset.key]) for run in readers[before.row][-RUNS_THAT_MAKE_A_HABIT:]]
        if len(set(habit)) == len(habit) > 1:
            version = new.versions[-1]
            dated = format_time((version.time or 0) // SECOND * SECOND)
            summary = f"{dataset.name} was not refreshed: {pair.name} read its version of {dated} again"
            was = old.versions[-1].id if old.versions else None
            yield change_at(pair, "input_not_refreshed", summary, "old input", was, version.id, input_id=dataset.id)


def _stood_by(read: Input, time: int) -> bool:
    """A view, a stream and a source that nobody reports on all change without a new version."""
    return bool(read.versions) and all(
        version.time and version.time <= time and not version.is_view and not version.is_stream
        for version in read.versions
    )


def _regular(runs: list[RunFact], extras: RunExtras) -> list[RunFact]:
    """Leave out reruns and backfills, which have every reason to read the same version again."""
    regular, latest = [], sql.BEFORE_ALL
    for run in runs:
        logical = extras.dates[run.row].logical
        if logical is None or logical > latest:
            regular.append(run)
            latest = latest if logical is None else logical
    return regular
