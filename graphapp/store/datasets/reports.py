"""What writers, readers and dataset events have said about datasets. None of it loads a facet."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from msgspec import Struct

from graphapp.models.db import sql
from graphapp.store.datasets.readers import Interval, Readers, WhichReads
from graphapp.store.facts import AccessFact, VersionFact
from graphapp.store.history import History
from graphapp.store.security.hidden_edges import has_hidden_maker

Reporter = Literal["reader", "dataset event"]

_TIME_DIGEST_AND_NAME = itemgetter(0, 1, -1)
_WRITES_OF_RUNS = (
    "SELECT run_id, name_id, schema_id, details_id, tests_id, column_lineage_id FROM graphapp_access "
    "WHERE run_id IN ({keys}) AND writes"
)


class Report(Struct, frozen=True, gc=False):
    """What a run or a dataset event said about a dataset at some time."""

    time: int
    schema_key: int | None
    details_key: int | None
    tests_key: int | None
    column_lineage_key: int | None
    run_row: int | None = None
    name_key: int | None = None
    writes: bool = False
    event_row: int | None = None


def by_writers(history: History, versions: Sequence[VersionFact]) -> list[list[Report]]:
    """For each version, what the run that made it reported, if any did."""
    rows = {version.run_row for version in versions if version.run_row is not None}
    loaded = history.loaded_accesses(rows)
    writes = {
        (row, access.name_key): (access.schema_key, access.details_key, access.tests_key, access.column_lineage_key)
        for row, accesses in loaded.items()
        for access in accesses
        if access.writes
    }
    for row, name, schema, details, tests, mapping in sql.fetch_in(_WRITES_OF_RUNS, rows.difference(loaded)):
        writes[row, name] = schema, details, tests, mapping

    def reports(one: VersionFact) -> list[Report]:
        if (keys := writes.get((one.run_row or 0, one.name_key))) is None:
            return _of_hidden_writer(one)
        schema, details, tests, mapping = keys
        return [
            Report(one.time or 0, one.schema_key or schema, details, tests, mapping, one.run_row, one.name_key, True)
        ]

    return list(map(reports, versions))


def _of_hidden_writer(version: VersionFact) -> list[Report]:
    """A version's columns are the dataset's, even for a reader who may not see the job that reported them."""
    is_known = version.schema_key is not None and has_hidden_maker(version.row)
    return [Report(version.time or 0, version.schema_key, None, None, None)] if is_known else []


def by_readers(
    history: History, versions: Sequence[VersionFact], began: Interval, only: WhichReads, limit: int
) -> list[list[Report]]:
    """For each version, what its newest readers in an interval reported, oldest first."""
    if not versions:
        return []
    readings = Readers(history, versions, [began] * len(versions), only).newest(limit)
    accesses = history.accesses({reading.run_row for found in readings for reading in found})
    reads = {(row, access.name_key): access for row, found in accesses.items() for access in found if not access.writes}
    return [[_of_read(reads[read.run_row, read.name_key], read.time) for read in reversed(found)] for found in readings]


def _of_read(read: AccessFact, time: int) -> Report:
    keys = (read.schema_key, read.details_key, read.tests_key, read.column_lineage_key)
    return Report(time, *keys, read.run_row, read.name_key)


def by_dataset_events(
    history: History, spans: Sequence[tuple[int, Interval]], limit: int, *, with_tests: bool = False
) -> list[list[Report]]:
    """For each dataset key and interval, the newest dataset events then, oldest first."""
    if not history.has.dataset_events:
        return [[] for _ in spans]
    only = WhichReads.WITH_TESTS if with_tests else WhichReads.ALL
    found = sql.probe_rows(
        "dataset, since, till",
        [(dataset, *span) for dataset, span in spans],
        "graphapp_observation",
        "t.time, t.digest, t.schema_id, t.details_id, t.tests_id, t.column_lineage_id, t.event_id, t.name_id",
        f"WHERE t.dataset_id = p.dataset AND t.time >= p.since AND t.time < p.till AND {only} "
        f"ORDER BY t.time DESC, t.digest DESC, t.name_id DESC LIMIT {limit:d}",
    )
    return [
        [
            Report(time, schema, details, tests, mapping, name_key=name, event_row=event)
            for time, _, schema, details, tests, mapping, event, name in sorted(rows, key=_TIME_DIGEST_AND_NAME)
        ]
        for rows in found
    ]


def datasets_with_tests(dataset_keys: Iterable[int]) -> set[int]:
    """Those for which a run or a dataset event has ever reported a test."""
    keys, tested = set(dataset_keys), f"t WHERE t.dataset_id = p.dataset AND {WhichReads.WITH_TESTS}"
    by_runs = sql.keys_with_rows("dataset", keys, f"graphapp_access {tested}")
    return by_runs | sql.keys_with_rows("dataset", keys - by_runs, f"graphapp_observation {tested}")


class ReportedContent(NamedTuple):
    time: int
    key: int


def latest_contents(
    spans: Sequence[tuple[int, Interval]], reporter: Reporter, content: Literal["schema", "tests"], limit: int
) -> list[list[ReportedContent]]:
    """For each dataset key and interval, the newest schemas or test results reported then, oldest first."""
    table, only = ("graphapp_access", "AND NOT t.writes") if reporter == "reader" else ("graphapp_observation", "")
    clauses = (
        f"WHERE t.dataset_id = p.dataset {only} AND t.time >= p.since AND t.time < p.till "
        f"AND t.{content}_id IS NOT NULL ORDER BY t.time DESC, t.{content}_id DESC LIMIT {limit:d}"
    )
    probes = [(dataset, *span) for dataset, span in spans]
    found = sql.probe_rows("dataset, since, till", probes, table, f"t.time, t.{content}_id", clauses)
    return [sorted(map(ReportedContent._make, rows)) for rows in found]
