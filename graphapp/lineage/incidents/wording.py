"""Say what a signal is, in a sentence that gives what was expected and what came."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.schema_signals import column_changes
from graphapp.lineage.quality.signals import Kind, Occurrence, Range, Signal
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.util.durations import duration_text
from graphapp.util.error_messages import main_line
from graphapp.util.text import plural, shorten
from graphapp.util.times import HOUR, MINUTE, SECOND

_NAMED = 3
_NAME_LENGTH = 120
_COLUMN_VERBS = {"removed": "lost", "retyped": "changed the type of", "added": "gained"}
_CHANGES: dict[Kind, str] = {
    "producer_changed": "{} now writes what another job did",
    "sql_changed": "The SQL of {} changed",
    "code_changed": "The code of {} changed",
    "input_added": "{} has a new input",
    "input_removed": "{} has lost an input",
}
LABELS: dict[Kind, str] = {
    "marked_bad": "Marked bad",
    "producer_changed": "New producer",
    "sql_changed": "SQL changed",
    "code_changed": "Code changed",
    "input_added": "New input",
    "input_removed": "Input removed",
    "schema_changed": "Schema changed",
    "row_count": "Row count",
    "null_rate": "Nulls",
    "size": "Size",
    "test_failed": "Test failed",
    "run_failed": "Run failed",
    "run_lost": "Run lost",
    "duration": "Slow run",
    "late": "Late",
    "bad_input": "Bad input",
}


class Told(NamedTuple):
    signal: Signal
    subject: DatasetRef | JobRef
    node_id: str  # of its first version or run
    summary: str


def tell(sight: Sight, signals: Sequence[Signal]) -> list[Told]:
    subjects = sight.subjects(signals)
    runs = sight.history.visible_runs(
        one.run_row for signal in signals for one in (signal.first, signal.occurrences[-1])
    )
    sight.history.contents(run.error_key for run in runs.values())
    told = []
    for signal in signals:
        if subject := subjects.get(signal.id):
            run = runs.get(signal.first.run_row or 0)
            node_id = f"{subject.id}@{signal.first.version}" if signal.first.version else subject.id
            node_id = run.id if run and signal.of_job else node_id
            occurrence = signal.occurrences[-1] if signal.kind == "run_failed" else signal.first
            summary = describe(sight, signal, occurrence, subject)
            more = len(signal.occurrences) - 1
            if more and not signal.of_job:
                summary += f", and {'again' if more == 1 else f'{more:,} more times'} since"
            told.append(Told(signal, subject, node_id, summary))
    return told


def describe(sight: Sight, signal: Signal, occurrence: Occurrence, subject: DatasetRef | JobRef) -> str:
    history, name = sight.history, shorten(subject.name, _NAME_LENGTH)
    if signal.kind in _CHANGES:
        return _CHANGES[signal.kind].format(name)
    if occurrence.expected and occurrence.value is not None:
        return f"{name} {_measured(signal, occurrence.value, occurrence.expected)}"
    match signal.kind:
        case "marked_bad":
            return f"A version of {name} was marked as bad"
        case "bad_input":
            return f"{name} was built from bad data"
        case "schema_changed":
            return f"{name} {columns_changed(history, occurrence)}"
        case "test_failed":
            tests = failed_assertions(history, occurrence)
            return f"The test {some([name_for_people(test) for test in tests[:1]])} failed on {name}"
        case "late":
            usual = usual_interval(occurrence)
            gap = duration_text((min(signal.until, sight.moment.now) - signal.good_at) / SECOND)
            return f"{name} had no new version for {gap}. It usually gets one every {usual}"
    return _of_run(history, signal, sight.run(occurrence.run_row), name)


def usual_interval(late: Occurrence) -> str:
    """Rounded as a schedule would be: every day, and not every 23 h 59 min."""
    interval = late.value or 0
    unit = next((unit for unit in (HOUR, 5 * MINUTE, MINUTE) if interval >= 10 * unit), 1)
    return duration_text(round(interval / unit) * unit / SECOND)


def _of_run(history: History, signal: Signal, run: RunFact | None, name: str) -> str:
    name += f" [{shorten(run.instance, _NAME_LENGTH)}]" if run and run.instance else ""
    if signal.kind == "run_lost":
        return f"A {'stream' if run and run.streaming else 'run'} of {name} has not ended, and has stopped reporting"
    times = f" {len(signal.occurrences):,} times" if len(signal.occurrences) > 1 else ""
    error = error_of(history, run) if run else ""
    return f"{name} failed{times}{f': {error}' if error else ''}"


def error_of(history: History, run: RunFact) -> str:
    error = history.contents([run.error_key]).get(run.error_key, {})
    return shorten(main_line(error.get("message") or error.get("stackTrace") or ""), 300)


def _measured(signal: Signal, value: float, expected: Range) -> str:
    number = amount(signal, value)
    what = {"row_count": f"got {number}", "size": f"got {number}", "duration": f"took {number} to write"}.get(
        signal.kind, f"has {number} in {shorten(signal.about[0], _NAME_LENGTH)}"
    )
    if signal.inferred:
        return f"{what}, after {amount(signal, expected.expected)} before"
    if signal.kind in ("duration", "null_rate"):
        return f"{what}, where up to {amount(signal, expected.high, unit=False)} was expected"
    low, high = (amount(signal, end, unit=False) for end in (expected.low, expected.high))
    return f"{what}, where {low} to {high} were expected"


def amount(signal: Signal, value: float, *, unit: bool = True) -> str:
    if signal.kind == "duration":
        return duration_text(value)
    if signal.kind == "size":
        power = min(max(len(str(int(value))) - 1, 0) // 3, 5)
        return f"{value / 1000**power:.3g} {('bytes', 'kB', 'MB', 'GB', 'TB', 'PB')[power]}"
    if signal.kind == "null_rate" and signal.about[-1] == "share":
        return f"{100 * min(value, 1):.3g}%{' nulls' if unit else ''}"
    return plural(round(value), "null" if signal.kind == "null_rate" else "row") if unit else f"{round(value):,}"


def failed_assertions(history: History, occurrence: Occurrence) -> list[dict[str, Any]]:
    key, *places = occurrence.contents
    return [history.contents([key])[key][place] for place in places]


def name_for_people(test: dict[str, Any]) -> str:
    return " on ".join(filter(None, (test["assertion"] or test["name"] or "with no name", test["column"])))


def columns_changed(history: History, occurrence: Occurrence) -> str:
    changes = column_changes(history, *occurrence.contents)
    return ", ".join(
        f"{verb} the column{'s' if len(names) > 1 else ''} {some(names)}"
        for kind, verb in _COLUMN_VERBS.items()
        if (names := [column.name for column in changes if column.kind == kind])
    )


def some(names: Sequence[str]) -> str:
    listed = ", ".join(shorten(name, _NAME_LENGTH) for name in names[:_NAMED])
    return f"{listed} and {len(names) - _NAMED:,} more" if len(names) > _NAMED else listed
