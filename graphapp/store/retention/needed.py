"""Find the versions and runs that what a prune keeps depends on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.datasets.binding import Read
from graphapp.store.datasets.readers import RUN_ID
from graphapp.store.datasets.replacing_writes import NOT_ADDING, last_whole_writes
from graphapp.store.datasets.versions import (
    HOLDS_PARTITION,
    OF_DATASET,
    OLDEST,
    VERSION_COLUMNS,
    newest_versions_before,
    probe_version,
    version_facts,
)
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.writes.groups import stored_names
from graphapp.store.writes.versions import Label
from graphapp.util.ids import Name, run_key

_OF_LABEL = f"{OF_DATASET} AND t.label_key = p.label"


class ExternalVersion(NamedTuple):
    """A label that no run wrote, under one name."""

    label: Label
    name: Name
    text: str
    time: int
    first_event: bytes | None  # the digest of the first dated dataset event that gives it
    early_readers: list[str]  # the ids of the runs that read it before the cut


def newest_before(history: History, datasets: Sequence[int], time: int) -> list[VersionFact]:
    return list(filter(None, newest_versions_before(history, [(key, time) for key in datasets])))


def last_full_loads_and_drops(history: History, datasets: Sequence[int], before: int) -> list[VersionFact]:
    """Each dataset's last full load before a time, and the partitions dropped since that load."""
    loads = list(filter(None, last_whole_writes(history, [(key, before, b"") for key in datasets], NOT_ADDING)))
    since = dict.fromkeys(datasets, sql.BEFORE_ALL) | {load.dataset.key: load.time or 0 for load in loads}
    dropped = f"{OF_DATASET} AND t.time >= p.since AND t.dropped AND t.partitions IS NOT NULL"
    found = sql.probe_rows("dataset, since", list(since.items()), "graphapp_version", VERSION_COLUMNS, dropped)
    return loads + version_facts(history, [row for rows in found for row in rows])


def first_during(history: History, reads: Iterable[tuple[Read, int]]) -> list[VersionFact]:
    """For each read and partition, the first version that another run made after the read began."""
    later = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own AND {HOLDS_PARTITION} AND t.time > p.since {OLDEST}"
    probes = [(read.dataset.key, read.run_row, read.start, partition) for read, partition in reads]
    return _found(history, "dataset, own, since, part", probes, later)


def first_with_labels(history: History, labels: Sequence[Label]) -> list[VersionFact]:
    """For each label, the oldest version that no run wrote, and the oldest that one did."""
    return [
        version
        for test in ("IS NULL", "IS NOT NULL")
        for version in _found(history, "dataset, label", labels, f"{_OF_LABEL} AND t.run_id + 0 {test} {OLDEST}")
    ]


def _found(history: History, names: str, probes: Sequence[Sequence[int]], clauses: str) -> list[VersionFact]:
    return list(filter(None, probe_version(history, names, probes, clauses)))


def writers_of(labels: Sequence[Label]) -> set[int]:
    """The rows of the runs that wrote these labels."""
    written = f"{_OF_LABEL} AND t.run_id + 0 IS NOT NULL"
    found = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.run_id", written)
    return {row for rows in found for (row,) in rows}


def writers_of_versions(rows: Iterable[int]) -> tuple[set[str], list[int]]:
    """The ids of the runs that wrote these versions, and the rows of those that no run wrote."""
    found = sql.fetch_in(f"SELECT t.id, {RUN_ID} FROM graphapp_version t WHERE t.id IN ({{keys}})", rows)
    return {writer for _, writer in found if writer is not None}, [row for row, writer in found if writer is None]


def children_with_only_sql(run_ids: Iterable[str]) -> set[str]:
    found = sql.fetch_in(
        "SELECT run_id FROM graphapp_run "
        "WHERE parent_key IN ({keys}) AND NOT has_inputs AND NOT has_outputs AND sql_id IS NOT NULL",
        set(map(run_key, run_ids)),
    )
    return {run_id for (run_id,) in found}


def next_streams(runs: Iterable[RunFact]) -> set[str]:
    """The id of the streaming run of its job that started next after each."""
    later = "t.job_id = p.job AND t.streaming AND t.started_at > p.since ORDER BY t.started_at, t.run_id LIMIT 1"
    probes = [(run.job.key, run.start) for run in runs]
    return set(
        filter(None, sql.probe_values("job, since", probes, f"SELECT t.run_id FROM graphapp_run t WHERE {later}"))
    )


def external_versions(labels: Sequence[Label], before: int) -> list[ExternalVersion]:
    unwritten = "WHERE t.dataset_id = p.dataset AND t.label_key = p.label AND t.run_id + 0 IS NULL"
    found = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.name_id, t.label, t.time", unwritten)
    rows = [(label, key, text, time) for label, some in zip(labels, found, strict=True) for key, text, time in some]
    probes = [(key, label.key) for label, key, _, _ in rows]
    of_name = "WHERE t.name_id = p.name AND t.label_key = p.label"
    first = f"SELECT t.digest FROM graphapp_observation t {of_name} AND t.time <> 0 ORDER BY t.time, t.digest LIMIT 1"
    digests = sql.probe_values("name, label", probes, first)
    run_id = "(SELECT r.run_id FROM graphapp_run r WHERE r.id = t.run_id)"
    readers = sql.probe_rows("name, label", probes, "graphapp_access", run_id, f"{of_name} AND t.time < {before:d}")
    names = stored_names({key for key, _ in probes})
    return [
        ExternalVersion(label, names[key].name, text, time, digest, [run for (run,) in runs])
        for (label, key, text, time), digest, runs in zip(rows, digests, readers, strict=True)
    ]
