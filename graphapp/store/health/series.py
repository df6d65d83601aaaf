"""Load what datasets' writers, readers and dataset events reported, from some time on, with what came just before."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.access_until import until_of
from graphapp.store.datasets.readers import JOB, RUN_ID
from graphapp.store.datasets.version_ids import find_versions
from graphapp.store.datasets.versions import AFTER, OF_DATASET, VERSION_COLUMNS, version_facts
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.runs.logical_dates import inherited
from graphapp.util.times import DAY


class Window(NamedTuple):
    """How much of what came before a report it is judged against."""

    fewest: int
    most: int
    span: int  # beyond the fewest, those within this long of the last one

    def start(self, times: Sequence[int], index: int, earlier_start: int) -> int:
        """The first index of the window before `index`, given that of an earlier window."""
        start = max(earlier_start, index - self.most)
        while index - start > self.fewest and times[start] < times[index - 1] - self.span:
            start += 1
        return start


MEASURES = Window(14, 700, 56 * DAY)


class Write(NamedTuple):
    time: int
    tiebreak: bytes
    uuid: bytes
    name_key: int
    run_row: int | None
    label: str | None
    dropped: bool
    is_view: bool
    is_stream: bool
    mode: int
    partitions: str | None
    schema_key: int | None
    schema_shape: int | None
    row_count: int | None
    byte_count: int | None
    job_key: int | None
    took: int | None
    logical_date: int | None


class Report(NamedTuple):
    """What one run or dataset event said."""

    time: int  # a run's start
    run_id: str
    job_key: int
    writes: bool
    name_key: int
    digest: bytes
    run_row: int | None
    until: int
    label: str | None
    partitions: str | None
    row_count: int | None
    tests_failed: bool
    tests_key: int | None
    schema_key: int | None
    schema_shape: int | None
    metrics: bytes | None

    @property
    def known_at(self) -> int:
        """A reader finds the data as it is at its start, and a writer tells of what it has left."""
        return self.until if self.writes else self.time


def _of_run(expression: str) -> str:
    return f"(SELECT {expression} FROM graphapp_run r WHERE r.id = t.run_id)"


_WRITE_COLUMNS = ", ".join(
    (
        "t.time, t.tiebreak, t.uuid, t.name_id, t.run_id, t.label, t.dropped, t.is_view, t.is_stream",
        "t.mode, t.partitions, t.schema_id, t.schema_shape, t.row_count, t.byte_count",
        _of_run("r.job_id"),
        _of_run("CASE WHEN r.started_at <> 0 AND r.until = t.time THEN r.until - r.started_at END"),
        _of_run(f"CASE WHEN r.parent_key IS NULL THEN r.nominal_start ELSE {inherited('nominal_start', 'r')} END"),
    )
)
_SAID = "t.row_count, t.tests_failed, t.tests_id, t.schema_id, t.schema_shape, t.metrics"
_BY_RUN = (
    f"t.time, {RUN_ID}, {JOB}, t.writes, t.name_id, NULL, t.run_id, {until_of('t')}, t.label, t.partitions, {_SAID}"
)
_BY_EVENT = f"t.time, '', 0, FALSE, t.name_id, t.digest, NULL, t.time, t.label, NULL, {_SAID}"

_LEFT_A_VERSION = f"(NOT t.writes OR {_of_run('r.completed OR r.streaming')})"

WITH_TESTS = "t.tests_id IS NOT NULL"
WITH_FAILED_TESTS = f"{WITH_TESTS} AND t.tests_failed"
WITH_METRICS = "t.metrics IS NOT NULL"
READS_WITH_SCHEMA = "NOT t.writes AND t.schema_shape IS NOT NULL"


def _from_window_on(
    table: str, columns: str, where: str, since: Mapping[int, int], window: Window, until: int
) -> list[list[sql.Row]]:
    """At least the window before each time, and all from then on. Reports of one instant come together."""

    def time_back(count: int, probes: list[tuple[int, int, int]]) -> list[int]:
        earlier = f"SELECT t.time FROM {table} t {where} AND t.time >= p.since AND t.time < p.till"
        found = sql.probe_values(
            "dataset, since, till", probes, f"{earlier} ORDER BY t.time DESC LIMIT 1 OFFSET {count - 1:d}"
        )
        return list(map(sql.or_before_all, found))

    resumed = [(key, sql.BEFORE_ALL, time) for key, time in since.items() if time > sql.BEFORE_ALL]
    lasts, fewest = time_back(1, resumed), time_back(window.fewest, resumed)
    spans = [
        (key, min(few, last - window.span), time)
        for (key, _, time), last, few in zip(resumed, lasts, fewest, strict=True)
    ]
    starts = {key: max(start, most) for (key, start, _), most in zip(spans, time_back(window.most, spans), strict=True)}
    probes = [(key, starts.get(key, time), until) for key, time in since.items()]
    return sql.probe_rows(
        "dataset, since, till", probes, table, columns, f"{where} AND t.time BETWEEN p.since AND p.till"
    )


def writes_from(since: Mapping[int, int], until: int = sql.AFTER_ALL) -> dict[int, list[Write]]:
    """By dataset, its dated versions, oldest first."""
    found = _from_window_on("graphapp_version", _WRITE_COLUMNS, f"{OF_DATASET} AND t.time <> 0", since, MEASURES, until)
    return {
        key: sorted(map(Write._make, rows), key=lambda write: (write.time, bytes(write.tiebreak)))
        for key, rows in zip(since, found, strict=True)
    }


def _sources(history: History, which: str) -> dict[str, str]:
    """The columns of a Report, by table."""
    with_events = history.has.dataset_events and which != READS_WITH_SCHEMA
    return {"graphapp_access": _BY_RUN} | ({"graphapp_observation": _BY_EVENT} if with_events else {})


def reports_from(history: History, since: Mapping[int, int], which: str, window: Window) -> dict[int, list[Report]]:
    """By dataset, its dated reports of one sort, oldest first."""
    where = f"WHERE t.dataset_id = p.dataset AND {which} AND t.time <> 0"
    found: dict[int, list[Report]] = {key: [] for key in since}
    for table, columns in _sources(history, which).items():
        own = f"{where} AND {_LEFT_A_VERSION}" if columns == _BY_RUN else where
        for key, rows in zip(since, _from_window_on(table, columns, own, since, window, sql.AFTER_ALL), strict=True):
            found[key] += map(Report._make, rows)
    for reports in found.values():
        reports.sort(key=lambda report: (report.known_at, *report[:5], bytes(report.digest or b"")))
    return found


def with_reports(history: History, since: Mapping[int, int], which: str) -> set[int]:
    """The datasets that have such a report from their time on."""
    tables = _sources(history, which)
    exists = "(SELECT 1 FROM {} t WHERE t.dataset_id = p.dataset AND t.time >= p.since AND " + which + " LIMIT 1)"
    found = sql.probe_values(
        "dataset, since", list(since.items()), f"COALESCE({', '.join(map(exists.format, tables))}, 0)"
    )
    return {key for key, any_report in zip(since, found, strict=True) if any_report}


def without_writers(dataset_keys: set[int]) -> set[int]:
    """Those that no run is known to have written."""
    written = f"graphapp_version t {OF_DATASET} AND t.run_id + 0 IS NOT NULL"
    return dataset_keys - sql.keys_with_rows("dataset", dataset_keys, written)


def versions_after(history: History, positions: Sequence[tuple[int, int, bytes]], most: int) -> list[list[VersionFact]]:
    """For each dataset key, time and tiebreak, the next versions, oldest first."""
    clauses = f"{OF_DATASET} AND {AFTER} ORDER BY t.time, t.tiebreak LIMIT {most:d}"
    found = sql.probe_rows("dataset, time, tiebreak", positions, "graphapp_version", VERSION_COLUMNS, clauses)
    history.datasets(key for key, _, _ in positions)
    return [sorted(version_facts(history, rows), key=lambda version: version.position) for rows in found]


def version_by_id(history: History, dataset_key: int, uuid: str | None) -> VersionFact | None:
    dataset = history.datasets([dataset_key]).get(dataset_key)
    return next(iter(find_versions(history, dataset, uuid)), None) if dataset and uuid else None


def count_before(version: VersionFact, most: int) -> int:
    """How many versions came before it, up to a limit."""
    earlier = (
        f"SELECT 1 FROM graphapp_version t WHERE t.dataset_id = %s AND NOT t.merged AND t.time < %s LIMIT {most:d}"
    )
    return sql.count(f"FROM ({earlier}) earlier", (version.dataset.key, sql.or_before_all(version.time)))


def last_event_times(times: Sequence[int]) -> list[int]:
    """For each time, that of the last event by then, or 0."""
    last = "SELECT t.time FROM graphapp_event t WHERE t.time <= p.time ORDER BY t.time DESC LIMIT 1"
    return [time or 0 for time in sql.probe_values("time", [(time,) for time in times], last)]


def metrics_of_runs(run_rows: Iterable[int]) -> dict[tuple[int, bool, int], bytes]:
    """By run row, whether it is an output, and name key."""
    select = "SELECT t.run_id, t.writes, t.name_id, t.metrics FROM graphapp_access t WHERE t.run_id IN ({keys})"
    return {
        (row, bool(writes), name): data
        for row, writes, name, data in sql.fetch_in(f"{select} AND {WITH_METRICS}", run_rows)
    }
