"""Find a dataset's versions."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from graphapp.events.write_modes import Mode, unpack_partitions
from graphapp.models.db import sql
from graphapp.store.access_until import until_of
from graphapp.store.datasets.declared_modes import declared_modes
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.ids import initial_version_id, uuid_text

VERSION_COLUMNS = (
    "t.dataset_id, t.uuid, t.time, t.tiebreak, t.id, t.name_id, t.run_id, t.label, "
    "t.dropped, t.is_view, t.is_stream, t.schema_id, t.row_count, t.mode, t.partitions"
)
OF_DATASET = "WHERE t.dataset_id = p.dataset AND NOT t.merged"
NEWEST = "ORDER BY t.time DESC, t.tiebreak DESC LIMIT 1"
OLDEST = "ORDER BY t.time, t.tiebreak LIMIT 1"
_NEWEST_BY_THEN = f"{OF_DATASET} AND t.time <= p.time {NEWEST}"
# Relative to a position_probe.
AFTER = "t.time >= p.time AND (t.time > p.time OR t.tiebreak > p.tiebreak)"
BEFORE = "t.time <= p.time AND (t.time < p.time OR t.tiebreak < p.tiebreak)"
# Partition 0 stands for the whole dataset.
HOLDS_PARTITION = "(p.part = 0 OR t.partitions IS NULL OR t.partitions LIKE '%,' || p.part || ',%')"
READS_OF_PARTITIONS = "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.partitions IS NOT NULL AND t.label IS NULL"
_MADE_BY_RUNS = (
    f"SELECT {VERSION_COLUMNS}, t.merged FROM graphapp_version t WHERE t.run_id IN ({{keys}}) {sql.OF_KNOWN_RUNS}"
)

# A partition that predates the first reported write is nearly always read early on, if at all.
_EARLIEST_PARTITION_READS = 500
_BY_POSITION = attrgetter("position")
_BY_DATASET = attrgetter("dataset.id")


def version_facts(history: History, rows: list[sql.Row]) -> list[VersionFact]:
    """`rows` hold VERSION_COLUMNS."""
    known = history.memo("version facts")
    if missing := {row: None for row in rows if row not in known}:
        datasets = history.known_datasets([row[0] for row in missing])
        for row in missing:
            known[row] = VersionFact(datasets[row[0]], uuid_text(row[1]), *row[2:-1], unpack_partitions(row[-1]))  # type: ignore[call-arg]
        if history.has.declared_modes:
            known |= _with_declared_modes(history, {row: known[row] for row in missing})
    return [known[row] for row in rows]


def _with_declared_modes(history: History, versions: dict[sql.Row, VersionFact]) -> dict[sql.Row, VersionFact]:
    declared = declared_modes(history)
    unstated = {row: version for row, version in versions.items() if version.mode == Mode.UNKNOWN}
    runs = {version.run_row for version in unstated.values() if version.run_row and declared.jobs}
    jobs: dict[int | None, int] = dict(
        sql.fetch_in("SELECT t.id, t.job_id FROM graphapp_run t WHERE t.id IN ({keys})", runs)
    )
    return {
        row: replace(version, mode=declared.of_write(version.dataset.key, jobs.get(version.run_row)))
        for row, version in unstated.items()
    }


def versions_and_merged(history: History, rows: list[sql.Row]) -> list[tuple[VersionFact, bool]]:
    """`rows` hold VERSION_COLUMNS and then `merged`."""
    versions = version_facts(history, [row[:-1] for row in rows])
    return [(version, row[-1]) for version, row in zip(versions, rows, strict=True)]


def probe_version(
    history: History, names: str, probes: Sequence[Sequence[int | bytes]], clauses: str
) -> list[VersionFact | None]:
    """For each probe, the one version that `clauses` picks. See sql.probe_rows."""
    if not probes:
        return []
    found = sql.probe_rows(names, probes, "graphapp_version", VERSION_COLUMNS, clauses)
    facts = iter(version_facts(history, [rows[0] for rows in found if rows]))
    return [next(facts) if rows else None for rows in found]


def initial_versions(history: History, datasets: Iterable[DatasetRef]) -> dict[int, VersionFact]:
    """What each dataset held before any reported write. Every dataset has an id for that, whether read or not."""
    by_key = {dataset.key: dataset for dataset in datasets}
    versions = {}
    for key, names in history.names(by_key).items():
        name = next((known.name for known in names if known.sent), names[0].name)
        versions[key] = VersionFact(by_key[key], uuid_text(initial_version_id(name)), name_key=name.key)
    return versions


def read_initial_versions(history: History, datasets: Sequence[DatasetRef]) -> dict[int, VersionFact]:
    """The initial versions that some run has read. The others appear in no list."""
    if not datasets:
        return {}
    other_version = (
        "SELECT 1 FROM graphapp_version v WHERE v.dataset_id = p.dataset AND NOT v.merged "
        f"AND v.time <= {until_of('t')} AND COALESCE(v.run_id, 0) <> t.run_id"
    )
    first_time = f"SELECT t.time FROM graphapp_version t {OF_DATASET} ORDER BY t.time LIMIT 1"
    firsts = sql.probe_values("dataset", [(dataset.key,) for dataset in datasets], first_time)
    read = sql.probe_values(
        "dataset, first_time",
        [(dataset.key, sql.or_after_all(time)) for dataset, time in zip(datasets, firsts, strict=True)],
        "SELECT 1 FROM graphapp_access t WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.time <= p.first_time "
        f"AND t.label IS NULL AND NOT EXISTS ({other_version}) LIMIT 1",
    )
    surely = {dataset for dataset, found in zip(datasets, read, strict=True) if found}
    remaining = [*set(datasets) - surely] if history.has.partition_reads else []
    return initial_versions(history, surely | _with_unwritten_partitions_read(remaining))


def _with_unwritten_partitions_read(datasets: list[DatasetRef]) -> set[DatasetRef]:
    found = sql.probe_rows(
        "dataset",
        [(dataset.key,) for dataset in datasets],
        "graphapp_access",
        "t.run_id, t.until, t.partitions",
        f"{READS_OF_PARTITIONS} ORDER BY t.until, t.partitions LIMIT {_EARLIEST_PARTITION_READS}",
    )
    reads = [
        (dataset, (dataset.key, run, until, partition))
        for dataset, rows in zip(datasets, found, strict=True)
        for run, until, packed in rows
        for partition in unpack_partitions(packed)
    ]
    other = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own AND t.time <= p.till AND {HOLDS_PARTITION}"
    written = sql.probe_values(
        "dataset, own, till, part",
        [probe for _, probe in reads],
        f"SELECT 1 FROM graphapp_version t {other} ORDER BY t.time DESC LIMIT 1",
    )
    return {dataset for (dataset, _), version in zip(reads, written, strict=True) if not version}


def current_versions(history: History, datasets: Sequence[DatasetRef], at: int | None = None) -> dict[int, VersionFact]:
    """By dataset key, the newest version at a time. A dataset with none is left out."""
    bound = history.as_of(at)
    dated = probe_version(history, "dataset, time", [(dataset.key, bound) for dataset in datasets], _NEWEST_BY_THEN)
    current = {version.dataset.key: version for version in dated if version}
    note_made(history, current.values())
    known_to_be_newest(history).update({key: (version, bound) for key, version in current.items()})
    return current | read_initial_versions(history, [dataset for dataset in datasets if dataset.key not in current])


def known_to_be_newest(history: History) -> dict[int, tuple[VersionFact, int]]:
    """By dataset key, what `current_versions` last found, and the time up to which no other version follows it."""
    return history.memo("newest versions")


def note_made(history: History, unmerged: Iterable[VersionFact]) -> None:
    """Remember who made these versions. Most runs made just one, and versions_made then needs no query."""
    history.memo("by run and dataset").update(
        {(one.run_row, one.dataset.key): one for one in unmerged if not one.is_stream}
    )


def position_probe(version: VersionFact) -> tuple[int, int, bytes]:
    return version.dataset.key, sql.or_before_all(version.time), version.tiebreak


def next_versions(history: History, versions: Sequence[VersionFact]) -> list[VersionFact | None]:
    probes = [position_probe(version) for version in versions]
    return probe_version(history, "dataset, time, tiebreak", probes, f"{OF_DATASET} AND {AFTER} {OLDEST}")


def next_versions_so_far(history: History, versions: Sequence[VersionFact]) -> list[VersionFact | None]:
    """As next_versions, leaving out those that are dated in the future."""
    now = history.as_of(None)
    return [later if later and (later.time or 0) <= now else None for later in next_versions(history, versions)]


def newest_versions_before(history: History, asked: Sequence[tuple[int, int]]) -> list[VersionFact | None]:
    """For each dataset's key and time."""
    return probe_version(history, "dataset, time", asked, f"{OF_DATASET} AND t.time < p.time {NEWEST}")


def previous_versions(history: History, versions: Sequence[VersionFact]) -> list[VersionFact | None]:
    probes = [position_probe(version) for version in versions]
    return probe_version(history, "dataset, time, tiebreak", probes, f"{OF_DATASET} AND {BEFORE} {NEWEST}")


def versions_made(history: History, run_rows: Iterable[int]) -> dict[int, list[VersionFact]]:
    """What batch runs made. Ask stream_versions about a stream, which can have made any number."""
    rows, known = list(run_rows), history.memo("versions made")
    if missing := [row for row in rows if row not in known]:
        known |= _noted_as_made(history, missing)
        if missing := [row for row in missing if row not in known]:
            known |= _load_versions_made(history, missing)
    return {row: known[row] for row in rows}


def _noted_as_made(history: History, run_rows: list[int]) -> dict[int, list[VersionFact]]:
    noted, made = history.memo("by run and dataset"), {}
    for row, accesses in history.loaded_accesses(run_rows).items():
        outputs: set[Any] = {noted.get((row, access.dataset.key)) for access in accesses if access.writes}
        if None not in outputs:
            made[row] = sorted(outputs, key=_BY_DATASET)
    return made


def _load_versions_made(history: History, run_rows: list[int]) -> dict[int, list[VersionFact]]:
    runs = history.runs(run_rows)
    by_id = history.runs_by_id(run.run_id for run in runs.values())
    parts = {part.row: part for same_id in by_id.values() for part in same_id if not part.streaming}
    found = versions_and_merged(history, sql.fetch_in(_MADE_BY_RUNS, parts))
    # Two jobs with one run id and one output made one version, and it is the output of both.
    kept = {(parts[version.run_row or 0].run_id, version.dataset): version for version, merged in found if not merged}
    made: dict[int, set[VersionFact]] = {row: set() for row in run_rows}
    for version, _ in found:
        if (row := version.run_row) in made and (standing := kept.get((parts[row].run_id, version.dataset))):
            made[row].add(standing)
    return {row: sorted(versions, key=_BY_DATASET) for row, versions in made.items()}


def stream_versions(
    history: History, spans: Sequence[tuple[int, int, int, int]], limit: int
) -> list[list[VersionFact]]:
    """For each (run row, name key, start, end): that stream's version at the start, then those it made by the end."""
    names = "run, name, since, till"
    own = f"WHERE t.run_id = p.run AND t.name_id = p.name AND NOT t.merged {sql.OF_KNOWN_RUNS}"
    standing = probe_version(history, names, spans, f"{own} AND t.time <= p.since {NEWEST}")
    later = f"{own} AND t.time > p.since AND t.time <= p.till ORDER BY t.time DESC, t.tiebreak DESC LIMIT {limit:d}"
    made = sql.probe_rows(names, spans, "graphapp_version", VERSION_COLUMNS, later)
    return [
        ([first] if first else []) + sorted(version_facts(history, rows), key=_BY_POSITION)
        for first, rows in zip(standing, made, strict=True)
    ]


def page_of_versions(history: History, dataset: DatasetRef, limit: int, offset: int) -> tuple[list[VersionFact], int]:
    """Newest first, and how many there are in all."""
    source = "FROM graphapp_version t WHERE t.dataset_id = %s AND NOT t.merged"
    dated = sql.count(source, (dataset.key,))
    order = "ORDER BY t.time DESC, t.tiebreak DESC LIMIT %s OFFSET %s"
    page = version_facts(history, sql.fetch(f"SELECT {VERSION_COLUMNS} {source} {order}", (dataset.key, limit, offset)))
    initial = list(read_initial_versions(history, [dataset]).values())
    return page + (initial if offset <= dated < offset + limit else []), dated + len(initial)
