"""The signals that runs and dataset events report of a dataset: failed tests, metrics, and a source's schema."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from graphapp.events.write_modes import Mode, unpack_partitions
from graphapp.lineage.quality.anomalies import Judge, sample_of_report
from graphapp.lineage.quality.schema_signals import SchemaSighting, schema_signals
from graphapp.lineage.quality.signals import Occurrence, Signal, signal_id
from graphapp.lineage.quality.write_signals import abnormal_values
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.datasets.binding import Read, bind, bind_runs
from graphapp.store.datasets.versions import position_probe, versions_made
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.health.series import Report, Window, versions_after
from graphapp.store.history import History
from graphapp.util.ids import uuid_bytes

TEST_REPORTS = Window(200, 200, 0)
SCHEMA_READS = Window(50, 50, 0)
_UNTESTED_VERSIONS = 50

Assertion = dict[str, Any]
TestName = tuple[str, ...]


def name_of_test(assertion: Assertion, job_key: int) -> TestName:
    """Tests with no name are told apart by the job that ran them."""
    parts = (assertion[part] or "" for part in ("name", "assertion", "column"))
    return (*parts, "" if assertion["name"] else str(job_key))


def _version_of(history: History, dataset: DatasetRef, report: Report) -> VersionFact | None:
    """None for the output of a run that made no version."""
    if report.writes and report.run_row and not history.runs([report.run_row])[report.run_row].streaming:
        made = versions_made(history, [report.run_row])[report.run_row]
        return next((version for version in made if version.dataset == dataset), None)
    own, start = (0, report.until) if report.writes else (report.run_row or 0, report.time)
    read = Read(dataset, own, start, report.until, report.label, False, unpack_partitions(report.partitions))
    return bind(history, [read])[0][-1].version


def _occurrence(report: Report, version: VersionFact, good_at: int) -> Occurrence:
    """The data was bad from the version's date on, unless it has been found to be well since."""
    time = report.known_at
    start = version.time if version.time and good_at < version.time <= time else time
    return Occurrence(
        time,
        start,
        version.uuid,
        report.run_row,
        partitions=unpack_partitions(report.partitions),
        name_key=report.name_key,
    )


@dataclass
class _Failing:
    good_at: int
    occurrences: list[Occurrence] = field(default_factory=list)
    version: VersionFact | None = None  # that it last failed on


def signals_of_tests(history: History, dataset: DatasetRef, reports: Sequence[Report], since: int) -> Iterator[Signal]:
    """A test that keeps failing is one signal, for each set of partitions that it is run on."""
    failing: dict[tuple[TestName, frozenset[int]], _Failing] = {}
    contents = history.contents({report.tests_key for report in reports})

    def results(report: Report) -> dict[TestName, bool]:
        failures_last = sorted(contents[report.tests_key], key=lambda assertion: not assertion["success"])
        return {name_of_test(assertion, report.job_key): assertion["success"] for assertion in failures_last}

    def last_pass(test: TestName, index: int) -> int:
        earlier = reversed(reports[max(0, index - TEST_REPORTS.most) : index])
        return next((one.known_at for one in earlier if results(one).get(test)), 0)

    for index, report in enumerate(reports):
        if report.known_at < since or not (report.tests_failed or failing):
            continue
        scope, outcomes = unpack_partitions(report.partitions), results(report)
        passed = [key for key in failing if outcomes.get(key[0]) and (not scope or (key[1] and key[1] <= scope))]
        version = _version_of(history, dataset, report) if passed or report.tests_failed else None
        if version is None:
            continue
        for key in passed:
            streak, time = failing.pop(key), report.known_at
            is_same = version == streak.version and version.time is not None and not version.passes_data_on
            yield _test_signal(history, key[0], streak, time, is_same and streak.occurrences[0].version == version.uuid)
        for test in (test for test, success in outcomes.items() if not success):
            streak = failing.get((test, scope)) or failing.setdefault((test, scope), _Failing(last_pass(test, index)))
            places = (
                place
                for place, assertion in enumerate(contents[report.tests_key])
                if not assertion["success"] and name_of_test(assertion, report.job_key) == test
            )
            found = _occurrence(report, version, streak.good_at)
            streak.occurrences.append(replace(found, contents=(report.tests_key, *places)))
            streak.version = version
    for (test, _), streak in failing.items():
        yield _test_signal(history, test, streak, AFTER_ALL, False)


def _test_signal(history: History, test: TestName, streak: _Failing, passed_at: int, withdrawn: bool) -> Signal:
    assert streak.version is not None
    first, last, dataset = streak.occurrences[0], streak.occurrences[-1], streak.version.dataset.key
    return Signal(
        signal_id("test_failed", dataset, test, first.version, first.time),
        "test_failed",
        dataset,
        test,
        tuple(streak.occurrences),
        streak.good_at,
        max(last.time, min(passed_at, _replaced_at(history, streak.version, last.partitions))),
        of_whole=True,
        withdrawn=withdrawn,
        seen_until=passed_at,
    )


def _replaced_at(history: History, bad: VersionFact, scope: frozenset[int]) -> int:
    """When later writes had put other rows in its place. A rerun of the same code on the same inputs does not."""
    left = set(scope or bad.partitions)
    for later in versions_after(history, [position_probe(bad)], _UNTESTED_VERSIONS)[0]:
        if later.mode == Mode.ADDS or _is_made_alike(history, bad, later):
            continue
        if not later.partitions or (left and left <= later.partitions):
            return later.time or 0
        left -= later.partitions
    return AFTER_ALL


def _is_made_alike(history: History, first: VersionFact, second: VersionFact) -> bool:
    if not (first.run_row and second.run_row) or second.passes_data_on:
        return False
    runs, bound = history.runs([first.run_row, second.run_row]), bind_runs(history, [first.run_row, second.run_row])
    old, new = ({binding.version for _, binding in bound[row]} for row in (first.run_row, second.run_row))
    # A source or a view can hold other rows under the same version.
    are_known = bool(old) and all(version.time and not version.passes_data_on for version in old)
    return are_known and old == new and runs[first.run_row].job_version == runs[second.run_row].job_version


def signals_of_metrics(
    history: History,
    dataset: DatasetRef,
    reports: Sequence[Report],
    since: int,
    earlier: list[Signal],
    normal: dict[str, int],
) -> Iterator[Signal]:
    """`normal` has, by version, when a person declared it so. A source has one version for ever."""
    samples = [sample_of_report(report) for report in reports]
    judge = Judge(samples, since, abnormal_values(earlier))
    for _ in judge.run(_declared_normal(history, dataset, reports, normal)):
        pass
    for streak in judge.streaks:
        occurrences = tuple(
            replace(_occurrence(reports[index], version, streak.good_at), value=value, expected=expected)
            for index, value, expected in streak.values
            if (version := _version_of(history, dataset, reports[index]))
        )
        if occurrences:
            kind, measure, column, alike, _ = streak.series
            identity = signal_id(kind, dataset.key, column, alike, occurrences[0].version, occurrences[0].time)
            about = (column, "share") if measure.offset < 1 else (column, "count")
            by_reader = not reports[streak.values[0].place].writes
            yield Signal(identity, kind, dataset.key, about, occurrences, streak.good_at, streak.until, by_reader)


def _declared_normal(
    history: History, dataset: DatasetRef, reports: Sequence[Report], normal: dict[str, int]
) -> Container[int]:
    return {
        index
        for index, report in enumerate(reports if normal else ())
        if (version := _version_of(history, dataset, report)) and report.time <= normal.get(version.uuid, -AFTER_ALL)
    }


def signals_of_read_schemas(
    history: History, dataset: DatasetRef, reports: Sequence[Report], since: int, normal: Container[str]
) -> Iterator[Signal]:
    """Changes that readers noticed in what no run is known to have written."""
    sightings, shapes = [], dict[int, int | None]()
    for report in reports:
        assert report.schema_shape is not None
        version = None
        if shapes.setdefault(report.job_key, report.schema_shape) != report.schema_shape:
            shapes[report.job_key], version = report.schema_shape, _version_of(history, dataset, report)
        uuid = uuid_bytes(version.uuid) if version and version.run_row is None else None
        sightings.append(
            SchemaSighting(
                report.time,
                report.job_key,
                report.schema_shape,
                report.schema_key,
                uuid,
                report.run_row,
                report.name_key,
            )
        )
    return (signal for signal in schema_signals(history, dataset.key, sightings, since, normal) if signal.first.version)
