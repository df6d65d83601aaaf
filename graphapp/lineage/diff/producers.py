"""Changes in how a version was made: by which job, with what SQL and code, from which inputs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.diff.changes import Change, Kind, change_at
from graphapp.lineage.diff.dates import same_but_for_run_dates
from graphapp.lineage.diff.pairs import Pair
from graphapp.lineage.diff.sql import as_script, line_diff, same_sql, without_housekeeping
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.logical_dates import RunDates, RunExtras
from graphapp.store.security.event_filter import WITHHELD
from graphapp.util.text import plural

_COMMIT_IN_URL = re.compile(r"\b[0-9a-f]{7,64}\b")
_SHORT_COMMIT = 12
_WORD = re.compile(r"\w+")

Location = dict[str, str]


def making_changes(history: History, pairs: list[Pair], extras: RunExtras) -> Iterator[Change]:
    crossed = [(pair, *pair.runs) for pair in pairs if pair.runs]
    runs = [run for _, before, after in crossed for run in (before, after)]
    statements = {row: [found.query for found in some] for row, some in sql_of(history, runs).items()}
    sources = history.contents(extras.code_keys[run.row] for run in runs)
    movers = defaultdict(set)
    for _, before, after in crossed:
        movers[_move(before, after)].add(after.job)

    for pair, before, after in crossed:
        dates = extras.dates[before.row], extras.dates[after.row]
        if before.job != after.job:
            summary = f"{pair.name} is made by {after.job.name}, no longer by {before.job.name}"
            yield change_at(pair, "producer_changed", summary, "new producer", before.job.id, after.job.id)
        yield from _input_changes(pair)

        old_sql, new_sql = _comparable_sql(before, after, statements)
        if (
            old_sql
            and new_sql
            and WITHHELD not in (*old_sql, *new_sql)
            and not _same_sql(pair, old_sql, new_sql, dates)
        ):
            yield _text_change(pair, "sql_changed", "SQL", as_script(old_sql), as_script(new_sql), dates)

        old_code, new_code = (sources.get(extras.code_keys[run.row]) for run in (before, after))
        if WITHHELD in (old_code, new_code):
            old_code = new_code = None
        if old_code and new_code and not same_but_for_run_dates(_tidy(old_code), _tidy(new_code), *dates):
            yield _text_change(pair, "code_changed", "code", old_code, new_code, dates)
        elif before.job == after.job:
            seen = (old_sql and new_sql) or (old_code and new_code)
            yield from _location_changes(pair, before, after, not seen and len(movers[_move(before, after)]) == 1)


def _same_sql(pair: Pair, old: list[str], new: list[str], dates: tuple[RunDates, RunDates]) -> bool:
    """A table that has another name in each run is no change."""
    if same_sql(old, new, *dates):
        return True
    tables = [(before.access.dataset, after.access.dataset) for before, after in pair.same_inputs]
    if pair.below:
        tables += zip(pair.before.datasets, pair.after.datasets, strict=False)
    names = {_table(before): _table(after) for before, after in tables if before != after}
    return bool(names) and same_sql(
        [_WORD.sub(lambda word: names.get(word[0], word[0]), one) for one in old], new, *dates
    )


def _table(dataset: DatasetRef) -> str:
    return dataset.name.rpartition(".")[2]


def _input_changes(pair: Pair) -> Iterator[Change]:
    for dataset in pair.added:
        summary, badge = f"{pair.name} now reads {dataset.name}", f"+{plural(len(pair.added), 'input')}"
        yield change_at(pair, "input_added", summary, badge, None, dataset.id, input_id=dataset.id)
    for dataset in pair.removed:
        summary, badge = f"{pair.name} no longer reads {dataset.name}", f"−{plural(len(pair.removed), 'input')}"
        yield change_at(pair, "input_removed", summary, badge, dataset.id, None, input_id=dataset.id)


def _comparable_sql(before: RunFact, after: RunFact, statements: dict[int, list[str]]) -> tuple[list[str], list[str]]:
    old, new = (
        statements[run.row] if run.sql_key else without_housekeeping(statements[run.row]) for run in (before, after)
    )
    # A run that stopped early says nothing of the statements that it never reached.
    reached = [len(some) for run, some in ((before, old), (after, new)) if not run.completed and not run.sql_key]
    most = min(reached, default=None)
    return old[:most], new[:most]


def _tidy(code: str) -> str:
    """Indentation can matter in code, so only blank lines and the ends of lines are set aside."""
    return "\n".join(line.rstrip() for line in code.splitlines() if line.strip())


def _text_change(pair: Pair, kind: Kind, noun: str, old: str, new: str, dates: tuple[RunDates, RunDates]) -> Change:
    lines = line_diff(old, new, *dates, spacing_counts=False)
    if all(line.op == "same" for line in lines):
        lines = line_diff(old, new, *dates, spacing_counts=True)
    added, removed = (sum(line.op == op for line in lines) for op in ("added", "removed"))
    summary = f"The {noun} of {pair.name} changed: {plural(added, 'line')} added, {removed:,} removed"
    return change_at(pair, kind, summary, f"{noun} +{added} −{removed}", old, new, lines=lines)


def _location(run: RunFact) -> Location:
    return run.details.get("codeLocation", {})


def _commit(location: Location) -> str | None:
    in_url = _COMMIT_IN_URL.search(location.get("url", ""))
    return location.get("version") or location.get("tag") or (in_url[0] if in_url else None)


def _move(before: RunFact, after: RunFact) -> tuple[Any, ...]:
    old, new = _location(before), _location(after)
    return new.get("repoUrl"), _commit(old), _commit(new)


def _place(location: Location) -> dict[str, str | None]:
    url = location.get("url", "")
    for revision in filter(None, (location.get("version"), location.get("tag"))):
        url = re.sub(rf"(?<![\w.]){re.escape(revision)}(?![\w])", "", url)
    return {
        "repository": location.get("repoUrl"),
        "path": location.get("path"),
        "branch": location.get("branch"),
        "address": _COMMIT_IN_URL.sub("", url),
    }


def _location_changes(pair: Pair, before: RunFact, after: RunFact, commit_counts: bool) -> Iterator[Change]:
    old, new = _location(before), _location(after)
    old_place, new_place = _place(old), _place(new)
    moved = next(
        (part for part, value in new_place.items() if value and old_place[part] not in (None, "", value)), None
    )
    old_commit, new_commit = _commit(old), _commit(new)
    if moved:
        was, now = (old["url"], new["url"]) if moved == "address" else (old_place[moved], new_place[moved])
        summary = f"The code of {pair.name} has another {moved}: {now}, was {was}"
        yield change_at(pair, "code_changed", summary, "code moved", old, new)
    elif commit_counts and old_commit and new_commit and old_commit != new_commit:
        summary = f"The code of {pair.name} is at {new_commit[:_SHORT_COMMIT]}, was {old_commit[:_SHORT_COMMIT]}"
        yield change_at(pair, "code_changed", summary, "new commit", old, new)
