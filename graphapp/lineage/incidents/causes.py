"""Find the signal or change that explains a signal. Following these links leads to an incident's cause."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from graphapp.events.sql.fingerprint import DATE_MARK
from graphapp.lineage.diff import Change, DiffQuestion, Point
from graphapp.lineage.diff.comparison import ends_of, possible_causes
from graphapp.lineage.diff.pairing import Pairing, walk_together
from graphapp.lineage.errors import LineageError
from graphapp.lineage.incidents.findings import Findings, Link, Reason, Stillness
from graphapp.lineage.node_ids import Focus, resolve
from graphapp.lineage.quality.expected_ranges import FEWEST_VALUES
from graphapp.lineage.quality.signals import (
    BY_THE_CLOCK,
    OF_RUNS,
    Kind,
    Occurrence,
    Range,
    Signal,
    signal_id,
)
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.datasets.versions import newest_versions_before
from graphapp.store.facts import RunFact
from graphapp.store.health.series import count_before, last_event_times, version_by_id
from graphapp.store.health.troubled_runs import recent_sql_shapes
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run
from graphapp.util.error_messages import blames_the_surroundings, main_line
from graphapp.util.times import HOUR

_MOST_HOPS = 10
_MOST_COMPARED = 300
_PASSING_FAILURE = HOUR
_SHAPES_COMPARED = 8
# A signal that has come this few times can still show new symptoms. An older one explains only more of its own kind.
_YOUNG_SIGNAL = 5
_ABOUT_COLUMNS = re.compile("column|schema|field|expression", re.IGNORECASE)
_KINDS_OF_DATA_CHANGES: dict[str, Kind] = {"volume_changed": "row_count", "nulls_changed": "null_rate"}
_EXPLAINED_BY_VOLUMES = ("test_failed", "marked_bad")


@dataclass
class _Search:
    signal: Signal
    run: RunFact | None
    looked_at: set[int] = field(default_factory=set)
    cause: Signal | None = None
    reason: Reason | None = None
    stillness: Stillness | None = None
    error: str = ""

    @property
    def is_local(self) -> bool:
        """Whether nothing upstream can have caused it."""
        return blames_the_surroundings(self.error)

    def may_follow_from(self, change: Change) -> bool:
        if change.kind == "column_added":
            return bool(_ABOUT_COLUMNS.search(main_line(self.error)))
        return not (change.distance and (self.is_local or self.signal.kind == "duration"))

    def settle(self, candidates: Iterator[Signal], reason: Reason) -> None:
        if self.cause is None:
            others = (candidate for candidate in candidates if candidate.id != self.signal.id)
            self.cause = min(others, key=lambda one: (one.echo_of is not None, one.order), default=None)
            self.reason = reason if self.cause else None


def find_links(history: History, findings: Findings, signals: Sequence[Signal]) -> list[tuple[Link, Signal | None]]:
    """For each signal its link, and the signal that this leads to, which may be a new one."""
    runs = history.runs(signal.first.run_row for signal in signals)
    history.accesses(runs)
    searches = [_Search(signal, runs.get(signal.first.run_row or 0), {signal.subject}) for signal in signals]
    errors = history.contents(run.error_key for run in runs.values())
    for search in searches:
        signal, run = search.signal, search.run
        if run and signal.kind == "run_failed":
            search.error = errors.get(run.error_key, {}).get("message") or ""
        if signal.echo_of is not None:
            search.settle(_echoed(findings, search), "echo")
        elif not (signal.kind in BY_THE_CLOCK or signal.harmless or search.is_local):
            search.settle(_with_bad_data(history, findings, search), "bad_data")
            search.settle(_of_the_same_run(history, findings, search), "same_run")
    unexplained = [one for one in searches if not (one.cause or one.signal.harmless or one.signal.echo_of is not None)]
    _find_hold_ups(history, findings, [one for one in unexplained if _may_be_held_up(one.signal) and not one.is_local])
    after_changes = [one for one in unexplained if not one.cause and _may_follow_a_change(history, one.signal)]
    _find_changes(history, findings, after_changes)
    _find_stillness([search for search in unexplained if not search.cause])
    return [
        (Link(one.cause.id if one.cause else None, one.reason, frozenset(one.looked_at), one.stillness), one.cause)
        for one in searches
    ]


def _echoed(findings: Findings, search: _Search) -> Iterator[Signal]:
    signal, first = search.signal, search.signal.first
    assert signal.echo_of is not None
    search.looked_at.add(signal.echo_of)
    for other in findings.signals_of(signal.echo_of):
        overlaps = other.until >= first.start and any(
            first.start <= one.time and one.start <= first.time for one in other.occurrences
        )
        if overlaps and other.kind in (signal.kind, "test_failed"):
            yield other


def _with_bad_data(history: History, findings: Findings, search: _Search) -> Iterator[Signal]:
    """The signals whose data had come to it since it was last well. What it has long lived with explains nothing."""
    signal, first = search.signal, search.signal.first
    datasets = [signal.subject]
    if signal.of_job and search.run:
        datasets = [read.dataset.key for read in history.accesses([search.run.row])[search.run.row] if not read.writes]
    search.looked_at.update(datasets)
    seen = first.time if signal.kind == "test_failed" else first.start
    for dataset in datasets:
        for other in map(findings.signals.__getitem__, findings.reaching.get(dataset, ())):
            if other.inferred or (other.subject == signal.subject and other.order >= signal.order):
                continue
            spells = [spell for spell in findings.spreads[other.id] if spell.dataset == dataset]
            if any(spell.start <= seen and spell.end > first.start for spell in spells):
                so_far = [one.start for one in other.occurrences if one.start <= seen]
                is_alike = len(so_far) <= _YOUNG_SIGNAL or other.kind == signal.kind != "test_failed"
                goes_on = is_alike and any(start > signal.good_at for start in so_far)
                if goes_on or not any(spell.covers(signal.good_at) for spell in spells):
                    yield other


def _of_the_same_run(history: History, findings: Findings, search: _Search) -> Iterator[Signal]:
    signal, first = search.signal, search.signal.first
    accesses = history.accesses([search.run.row])[search.run.row] if search.run and not signal.of_job else []
    datasets = {signal.subject, *(access.dataset.key for access in accesses if access.writes)}
    search.looked_at.update(datasets)
    for other in (other for dataset in datasets for other in findings.signals_of(dataset)):
        if other.order < signal.order and other.kind != "late" and not (other.harmless or other.inferred):
            is_same_version = other.subject == signal.subject and other.first.start == first.start
            if is_same_version or (first.run_row and other.first.run_row == first.run_row and not signal.of_whole):
                yield other


def _may_be_held_up(signal: Signal) -> bool:
    first = signal.first
    is_short = signal.kind == "row_count" and first.expected and (first.value or 0) < first.expected.low
    return bool(is_short) or signal.kind in ("late", "test_failed", *OF_RUNS)


def _find_hold_ups(history: History, findings: Findings, searches: list[_Search]) -> None:
    """Go upstream through what has not been written since each was last well, a hop for all of them at a time."""

    def inputs(run: RunFact | None) -> set[int]:
        return {one.dataset.key for one in history.accesses([run.row])[run.row] if not one.writes} if run else set()

    frontier = [(one, inputs(one.run) if one.signal.of_job else {one.signal.subject}, set[int]()) for one in searches]
    for _ in range(_MOST_HOPS):
        asked = [(key, search.signal.first.time + 1) for search, keys, _ in frontier for key in keys]
        versions = dict(zip(asked, newest_versions_before(history, asked), strict=True))
        runs = history.runs(version.run_row for version in versions.values() if version)
        history.accesses(runs)
        onward = []
        for search, keys, passed in frontier:
            signal, subjects, further = search.signal, set(keys), set[int]()
            for key in keys:
                version = versions[key, signal.first.time + 1]
                if version and (run := runs.get(version.run_row or 0)):
                    subjects.add(run.job.key)
                    if signal.kind == "late" and run.parent_job:
                        subjects.add(run.parent_job.key)
                    if key == signal.subject or version.passes_data_on or (version.time or 0) <= signal.good_at:
                        further |= inputs(run)
            search.looked_at |= subjects
            others = (other for subject in subjects for other in findings.signals_of(subject))
            search.settle((other for other in others if _holds_up(other, signal)), "held_up")
            if not search.cause and (further := further - passed - keys):
                onward.append((search, further, passed | keys))
        frontier = onward


def _holds_up(other: Signal, signal: Signal) -> bool:
    first = signal.first
    if other.kind == "duration":
        return signal.kind == "late" and first.start < other.first.start <= signal.until
    if other.kind not in ("late", *OF_RUNS) or other.subject == signal.subject:
        return False
    # A DAG that failed after this task had run kept nothing from being written.
    began = other.first.time if other.echo_of is None else other.occurrences[-1].start
    return began > signal.good_at and other.first.start <= first.time and other.until > first.start


def _may_follow_a_change(history: History, signal: Signal) -> bool:
    """No change explains a failure that a retry of the same code soon mended."""
    has_passed = signal.kind == "run_failed" and signal.until - signal.first.time < _PASSING_FAILURE
    return signal.kind not in BY_THE_CLOCK and not (has_passed and _was_mended_unchanged(history, signal))


def _was_mended_unchanged(history: History, signal: Signal) -> bool:
    times = (signal.first.start, signal.until)
    runs = (latest_run(history, [signal.subject], time).get(signal.subject) for time in times)
    return len({run and run.job_version for run in runs}) == 1


def comparison_of(history: History, signal: Signal) -> DiffQuestion | None:
    """Its first bad version or run, against the last that was well."""
    first = signal.first
    if signal.of_job:
        run = history.runs([first.run_row])[first.run_row or 0]
        return DiffQuestion(Point(Focus(job=run.job, runs=(run,))), None, _MOST_HOPS, _MOST_COMPARED)
    if not (version := version_by_id(history, signal.subject, first.version)):
        return None
    focus = Focus(dataset=version.dataset, version=version)
    if signal.of_whole and signal.good_at and signal.kind != "marked_bad":
        before = Point(focus.plain(), signal.good_at)
        return DiffQuestion(Point(focus, first.time), before, _MOST_HOPS, _MOST_COMPARED)
    return DiffQuestion(Point(focus), None, _MOST_HOPS, _MOST_COMPARED)


def _find_changes(history: History, findings: Findings, searches: list[_Search]) -> None:
    compared: list[tuple[_Search, Pairing]] = []
    for search in searches:
        with suppress(LineageError):  # nothing came before it
            if question := comparison_of(history, search.signal):
                before, after, _ = ends_of(history, question)
                compared.append((search, Pairing(history, (before, after), question.max_nodes)))
    walk_together(history, [pairing for _, pairing in compared], _MOST_HOPS)
    for search, pairing in compared:
        search.looked_at |= pairing.subject_keys()
        changes = possible_causes(pairing, with_volumes=search.signal.kind in _EXPLAINED_BY_VOLUMES)
        causes = (_as_signal(history, findings, search.signal, one) for one in changes if search.may_follow_from(one))
        with suppress(LineageError):
            search.cause = next((cause for cause in causes if cause and cause.id != search.signal.id), None)
            search.reason = "change" if search.cause else None


def _as_signal(history: History, findings: Findings, signal: Signal, change: Change) -> Signal | None:
    """None for a change that cannot explain it."""
    if change.kind.startswith("column_"):
        return _schema_signal(history, findings, signal, change)
    data_kind = _KINDS_OF_DATA_CHANGES.get(change.kind)
    focus = resolve(history, change.node_id)
    version, run = focus.version, next(iter(focus.runs), None)
    if data_kind:
        # With a longer history it was judged in its own right, and was found to be normal.
        if not (version and version.time and version.run_row) or count_before(version, FEWEST_VALUES) == FEWEST_VALUES:
            return None
        was = Range(change.before, change.before, change.before)
        found = Occurrence(
            version.time, version.time, version.uuid, version.run_row, change.after, was, name_key=version.name_key
        )
        about, key = (change.column or "", "count"), version.dataset.key
        identity = signal_id(data_kind, key, "inferred", change.column, version.uuid)
        return Signal(identity, data_kind, key, about, (found,), until=version.time, inferred=True)
    kind: Kind = change.kind  # type: ignore[assignment]
    if run := history.runs([version.run_row]).get(version.run_row or 0) if version else run:
        if kind == "sql_changed" and _changes_by_habit(run):
            return None
        # Of the run, so that all its outputs lead to one cause.
        found = Occurrence(run.until, run.start, run_row=run.row)
        identity = signal_id(kind, run.job.key, run.run_id.partition("~")[0], run.start)
        return Signal(
            identity, kind, run.job.key, (), (found,), until=run.until, harmless=True, of_job=True, inferred=True
        )
    return None


def _changes_by_habit(run: RunFact) -> bool:
    """Whether its job's SQL is another at every run, or it has gone back to a form that it has had, as dbt's does."""
    own, *earlier = [shape and shape.partition(DATE_MARK)[0] for shape in recent_sql_shapes(run, _SHAPES_COMPARED)]
    return own is not None and (len(set(earlier[:3])) == 3 or (own in earlier[1:] and own != earlier[0]))


def _schema_signal(history: History, findings: Findings, signal: Signal, change: Change) -> Signal | None:
    datasets = (resolve(history, dataset_id).subject.key for dataset_id in change.dataset_ids)
    changes = [
        other
        for dataset in datasets
        for other in findings.signals_of(dataset)
        if other.kind == "schema_changed" and other.first.start <= signal.first.time
    ]
    return max(changes, key=lambda other: other.order, default=None)


def _find_stillness(searches: list[_Search]) -> None:
    """What is late, and the streams that are silent, while no event at all has come."""
    awaited = [(one, one.signal.first.start) for one in searches if one.signal.kind == "late"]
    awaited += [
        (one, (one.run.last_event + one.signal.first.time) // 2)
        for one in searches
        if one.signal.kind == "run_lost" and one.run and one.run.streaming
    ]
    *lasts, newest = last_event_times([*(one.signal.first.time for one, _ in awaited), AFTER_ALL]) if awaited else [0]
    for (search, since), last in zip(awaited, lasts, strict=True):
        if last < since:
            search.reason, search.stillness = "stillness", Stillness(last, since, last == newest)
