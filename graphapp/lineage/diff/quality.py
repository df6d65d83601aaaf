"""Changes in the data itself: row counts and tests."""

from collections.abc import Iterable, Iterator
from typing import Any

from graphapp.events.write_modes import Mode
from graphapp.lineage.diff.changes import Change, change_at
from graphapp.lineage.diff.nulls import null_changes
from graphapp.lineage.diff.pairs import Pair, Step
from graphapp.lineage.diff.reports import recent_reports
from graphapp.lineage.quality.test_results import check_results
from graphapp.store.history import History
from graphapp.util.text import plural

# A ratio, so that it does not matter which side is `from`: a third fewer rows, or half as many again.
VOLUME_RATIO = 1.5
VOLUME_FLOOR_ROWS = 20
_MOST_TEST_REPORTS = 200

Assertion = dict[str, Any]
_Results = dict[tuple[str, ...], Assertion]


def volume_changes(pairs: list[Pair]) -> Iterator[Change]:
    """In the numbers of rows, and of nulls."""
    yield from null_changes(pairs)
    for pair in pairs:
        old, new = _row_counts(pair.before, pair.after)
        if old is None or new is None:
            continue
        if abs(new - old) >= VOLUME_FLOOR_ROWS and max(old, new) >= VOLUME_RATIO * min(old, new):
            share = f"{'+' if new > old else '−'}{abs(new - old) / old:,.0%}" if old else "up from 0"
            summary = f"{pair.name} has {plural(new, 'row')}, was {old:,} ({share})"
            yield change_at(pair, "volume_changed", summary, f"rows {share}", old, new)


def _row_counts(before: Step, after: Step) -> tuple[int | None, int | None]:
    """What both writers counted, else what both readers did."""
    old, new = before.version, after.version
    if not old or not new or old.is_stream or new.is_stream:
        return None, None
    if old.row_count is not None and new.row_count is not None and (before.run or old != new):
        # An increment is no measure of a full rebuild, and defining a view writes no rows.
        alike = {old.mode, new.mode} != {Mode.ADDS, Mode.REPLACES} and not (old.is_view or new.is_view)
        return (old.row_count, new.row_count) if alike else (None, None)
    return (before.read.row_count, after.read.row_count) if before.read and after.read else (None, None)


def failed_tests(history: History, pairs: list[Pair]) -> Iterator[Change]:
    # Where both sides have one version, as a source does, only the time of a result tells them apart.
    shared = [pair for pair in pairs if pair.before.version and pair.before.version == pair.after.version]
    timed = [step for pair in shared if pair.before.time != pair.after.time for step in (pair.before, pair.after)]
    own = [step for pair in pairs if pair.before.version != pair.after.version for step in (pair.before, pair.after)]
    results = {**_results_by_time(history, timed), **_results_by_version(history, own)}
    accesses = [access for pair in pairs for s in (pair.before, pair.after) for access in (s.write, s.read) if access]
    contents = history.contents(access.tests_key for access in accesses)

    def outcomes(step: Step) -> _Results:
        # What the very reader below found outranks what others found.
        written, read = (contents.get(access.tests_key, ()) if access else () for access in (step.write, step.read))
        return _by_test(written) | results.get(id(step), {}) | _by_test(read)

    for pair in pairs:
        before = outcomes(pair.before)
        failed = [
            (before.get(test), assertion)
            for test, assertion in outcomes(pair.after).items()
            if not assertion["success"] and (test not in before or before[test]["success"])
        ]
        for old, new in failed:
            column = new["column"]
            subject = f"{column} of {pair.name}" if column else pair.name
            summary = f"The test {new['assertion'] or new['name'] or 'with no name'} failed on {subject}"
            yield change_at(
                pair, "test_failed", summary, f"{plural(len(failed), 'test')} failed", old, new, column=column
            )


def _by_test(assertions: Iterable[Assertion]) -> _Results:
    """Of results that cannot be told apart, a failure stands."""
    failures_last = sorted(assertions, key=lambda assertion: not assertion["success"])
    return {tuple(found[part] or "" for part in ("name", "assertion", "column")): found for found in failures_last}


def _results_by_version(history: History, steps: list[Step]) -> dict[int, _Results]:
    versions = list({step.version: None for step in steps if step.version})
    found = dict(zip(versions, check_results(history, versions), strict=True))
    return {id(step): _by_test(result.assertion for result in found[step.version]) for step in steps if step.version}


def _results_by_time(history: History, steps: list[Step]) -> dict[int, _Results]:
    read = recent_reports(steps, "reader", "tests", _MOST_TEST_REPORTS)
    observed = recent_reports(steps, "dataset event", "tests", _MOST_TEST_REPORTS)
    contents = history.contents(key for reports in (*read, *observed) for _, key in reports)
    results: dict[int, _Results] = {}
    for step, by_readers, by_events in zip(steps, read, observed, strict=True):
        written = step.version.time if step.version else None
        for time, key in sorted(by_readers + by_events):
            if written is None or time >= written:
                results.setdefault(id(step), {}).update(_by_test(contents[key]))
    return results
