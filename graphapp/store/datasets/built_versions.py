"""Find the first and last version that a job built from a dataset in an interval, without listing those between."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, get_args

from graphapp.events.write_modes import Mode
from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.access_until import until_of
from graphapp.store.datasets.declared_modes import mode_sql
from graphapp.store.datasets.earlier_loads import load_versions
from graphapp.store.datasets.readers import Interval
from graphapp.store.datasets.replacing_writes import next_whole_writes
from graphapp.store.datasets.versions import NEWEST, OF_DATASET, OLDEST, probe_version
from graphapp.store.facts import AccessFact, RunFact, RunState, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, jobs_around
from graphapp.util.times import DAY

_MOST_JOB_VERSIONS = 50

_READ_UNTIL = until_of("a")
# A label names the table as it stood when that version was made. A view or a stream reads for as long as it stands.
_OF_LABEL = "FROM graphapp_version v WHERE v.dataset_id = p.source AND v.label_key = a.label_key AND NOT v.merged"
_READ_AS_OF = (
    "CASE WHEN t.is_view OR t.is_stream THEN t.time WHEN a.label_key IS NULL THEN a.time ELSE COALESCE("
    f"(SELECT MAX(v.time) {_OF_LABEL} AND v.time <= {_READ_UNTIL}), (SELECT MIN(v.time) {_OF_LABEL}), a.time) END"
)
_READS_SOURCE = (
    "a.dataset_id + 0 = p.source AND NOT a.writes "
    "AND (p.part = 0 OR a.partitions IS NULL OR a.partitions LIKE '%,' || p.part || ',%')"
)
# A run that was under way when a table's first version landed read that one. None reads a version of its own.
_IN_TIME = (
    f"({_READ_AS_OF} >= p.since OR (p.from_first = 1 AND {_READ_UNTIL} >= p.since)) "
    f"AND ({_READ_AS_OF} < p.till OR (t.dataset_id = p.source AND t.time = p.till))"
)
_ACCESS = "SELECT 1 FROM graphapp_access a WHERE a.run_id = r.id"
_MAPS_IN_TIME = (
    f"NOT EXISTS ({_ACCESS} AND a.dataset_id + 0 = p.source AND NOT a.writes) "
    f"AND EXISTS ({_ACCESS} AND a.dataset_id + 0 = p.dataset AND a.column_lineage_id IS NOT NULL) "
    "AND CASE WHEN t.is_view OR t.is_stream THEN t.time >= p.since AND t.time < p.till "
    "ELSE r.started_at < p.till AND (r.started_at >= p.since OR (p.from_first = 1 AND r.until >= p.since)) END"
)
_IS_BUILT = (
    "EXISTS (SELECT 1 FROM graphapp_run r WHERE r.id = t.run_id AND r.job_id + 0 = p.job AND r.id <> p.own AND "
    f"(EXISTS ({_ACCESS} AND {_READS_SOURCE} AND {_IN_TIME}) "
    f"OR (p.mapped = 1 AND {_MAPS_IN_TIME})))"
)
_PROBE = "dataset, job, source, since, till, part, own, mapped, from_first, oldest, newest"


class Flow(NamedTuple):
    """A job's way from a source to an output, all by key, for the runs that read the source in an interval."""

    output: int
    job: int
    source: int
    since: int
    till: int
    partition: int  # 0 for any
    own_run: int  # the row of a run to leave out, or 0
    mapped: bool  # its column lineage has named the source, which a run then need not list as an input


class Built(NamedTuple):
    """Versions of one dataset, between which nothing else has replaced it."""

    first: VersionFact
    last: VersionFact


def built_versions(history: History, flows: Sequence[Flow], *, parted_by: Sequence[Mode]) -> list[list[Built]]:
    """For each flow, oldest first. A write from elsewhere parts them if it has one of the modes `parted_by`."""
    probes = [(*map(int, flow), *bounds) for flow, bounds in zip(flows, _bounds(flows), strict=True)]
    within = f"{OF_DATASET} AND t.time >= p.oldest AND t.time <= p.newest"
    firsts = probe_version(history, _PROBE, probes, f"{within} AND {_IS_BUILT} {OLDEST}")
    reached = {index: first for index, first in enumerate(firsts) if first}
    lasts = probe_version(history, _PROBE, [probes[index] for index in reached], f"{within} AND {_IS_BUILT} {NEWEST}")
    ends = {index: Built(first, last or first) for (index, first), last in zip(reached.items(), lasts, strict=True)}
    found = [[ends[index]] if index in ends else [] for index in range(len(flows))]

    long = [index for index, built in ends.items() if built.first != built.last]
    nearest = next_whole_writes(history, [ends[index].first for index in long], parted_by)
    long = [index for index, one in zip(long, nearest, strict=True) if one and one.position < ends[index].last.position]
    broken = _may_be_broken(history, [flows[index] for index in long])
    mixed = [index for index, may in zip(long, broken, strict=True) if may]
    parts = f"t.partitions IS NULL AND {mode_sql(history)} + 0 IN ({', '.join(f'{mode:d}' for mode in parted_by)})"
    between = [(*probes[index][:-2], *(end.time or 0 for end in ends[index])) for index in mixed]
    parting = sql.probe_rows(
        _PROBE, between, "graphapp_version", f"t.time, t.tiebreak, t.id, {_IS_BUILT}, {parts}", within
    )
    for index, rows in zip(mixed, parting, strict=True):
        telling = [(row, bool(is_built)) for _, _, row, is_built, replaces in sorted(rows) if is_built or replaces]
        series = [[row for row, _ in same] for is_built, same in groupby(telling, lambda one: one[1]) if is_built]
        versions = load_versions(history, [row for some in series for row in (some[0], some[-1])])
        found[index] = list(map(Built, versions[::2], versions[1::2]))
    return found


def _bounds(flows: Sequence[Flow]) -> list[tuple[int, int, int]]:
    """Whether the interval opens with the source's first version, and the dates that a built version can have."""
    names, probes = "dataset, job, since", [(flow.source, flow.job, flow.since) for flow in flows]
    earlier = sql.probe_values(
        names, probes, f"SELECT 1 FROM graphapp_version t {OF_DATASET} AND t.time < p.since LIMIT 1"
    )
    longest = sql.probe_values(names, probes, "SELECT j.longest_run FROM graphapp_job j WHERE j.id = p.job")
    labelled = sql.keys_with_rows(
        "dataset",
        (flow.source for flow in flows),
        "graphapp_version t WHERE t.dataset_id = p.dataset AND t.label_key IS NOT NULL",
    )
    # A label can be read at any later time, and before its writer has reported that it ended.
    return [
        (
            int(not preceded),
            *((since - DAY, sql.AFTER_ALL) if source in labelled else (since, flow.till + (duration or 0))),
        )
        for flow, (source, _, since), preceded, duration in zip(flows, probes, earlier, longest, strict=True)
    ]


def _may_be_broken(history: History, flows: Sequence[Flow]) -> list[bool]:
    """False where the job alone writes the output, and each of its versions reads the source."""
    writers = jobs_around({flow.output for flow in flows}, JobEdge.Role.WRITES)
    always = _inputs_of_every_run(history, {flow.job for flow in flows if writers[flow.output] == {flow.job}})
    return [
        bool(flow.partition) or writers[flow.output] != {flow.job} or flow.source not in always[flow.job]
        for flow in flows
    ]


def _inputs_of_every_run(history: History, jobs: set[int]) -> dict[int, set[int]]:
    """By job, what all its runs with outputs read. It looks at one run of each job version, or gives up with none."""
    known: dict[int, set[int]] = history.memo("inputs of every run")
    passed = {job: b"" for job in jobs if job not in known}
    samples: dict[int, list[int]] = {job: [] for job in passed}
    following = "WHERE t.job_id = p.job AND t.job_version > p.version ORDER BY t.job_version LIMIT 1"
    for _ in range(_MOST_JOB_VERSIONS):
        found = sql.probe_rows("job, version", list(passed.items()), "graphapp_run", "t.job_version, t.id", following)
        newer = {job: rows[0] for job, rows in zip(passed, found, strict=True) if rows}
        for job, (_, row) in newer.items():
            samples[job].append(row)
        passed = {job: bytes(version) for job, (version, _) in newer.items()}
    accesses = history.accesses(row for job, rows in samples.items() if job not in passed for row in rows)
    for job, rows in samples.items():
        writing = [] if job in passed else [accesses[row] for row in rows if any(one.writes for one in accesses[row])]
        inputs = [{one.dataset.key for one in some if not one.writes} for some in writing]
        known[job] = set.intersection(*inputs) if inputs else set()
    return known


def unlike_writes_between(history: History, built: Built) -> list[AccessFact] | None:
    """One write for each way in which the last version's job has written since the first, or None if many."""
    rows = sql.fetch(
        "SELECT MIN(r.id) FROM graphapp_version t CROSS JOIN graphapp_run r CROSS JOIN graphapp_access a "
        "WHERE t.dataset_id = %s AND t.time BETWEEN %s AND %s AND r.id = t.run_id AND a.run_id = r.id AND a.writes "
        "AND a.name_id + 0 = t.name_id AND r.job_id + 0 = (SELECT job_id FROM graphapp_run WHERE id = %s) "
        f"GROUP BY r.job_version, a.column_lineage_id, a.sources_id LIMIT {_MOST_JOB_VERSIONS + 1:d}",
        (built.last.dataset.key, built.first.time or 0, built.last.time or 0, built.last.run_row),
    )
    if len(rows) > _MOST_JOB_VERSIONS:
        return None
    accesses = history.accesses(row for (row,) in rows).values()
    return [one for some in accesses for one in some if one.writes and one.dataset == built.last.dataset]


def last_readers(history: History, asked: Sequence[tuple[int, int, Interval, int, bool]]) -> list[list[RunFact]]:
    """The last runs of a job that began in an interval, read a partition of a source, and made no version.

    Each is asked by job, source, interval, partition, and whether the job has outputs. One that has makes no version
    only if it does not complete, so it gives its last run in each other state.
    """
    states = [[state for state in get_args(RunState) if state != "COMPLETED"] if one[-1] else [None] for one in asked]
    reads = f"EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND {_READS_SOURCE})"
    last = f"t.job_id = p.job AND t.started_at >= p.since AND t.started_at < p.till AND {reads}"
    found: list[list[int]] = [[] for _ in asked]
    for state in dict.fromkeys(state for some in states for state in some):
        indexes = [index for index, some in enumerate(states) if state in some]
        of_state = f"AND t.troubled AND t.state = '{state}' AND NOT t.streaming" if state else ""
        rows = sql.probe_values(
            "job, source, since, till, part",
            [(job, source, *began, partition) for job, source, began, partition, _ in map(asked.__getitem__, indexes)],
            f"SELECT t.id FROM graphapp_run t WHERE {last} {of_state} {NEWEST_RUN_FIRST} LIMIT 1",
        )
        for index, row in zip(indexes, rows, strict=True):
            found[index] += [row] if row else []
    runs = history.runs(row for rows in found for row in rows)
    return [[runs[row] for row in rows] for rows in found]


def recent_writers(history: History, jobs: Sequence[int], count: int) -> list[list[RunFact]]:
    """For each job, its latest runs that completed and have outputs."""
    clauses = f"WHERE t.job_id = p.job AND t.completed AND t.has_outputs {NEWEST_RUN_FIRST} LIMIT {count:d}"
    found = sql.probe_rows("job", [(job,) for job in jobs], "graphapp_run", "t.id", clauses)
    runs = history.runs(row for rows in found for (row,) in rows)
    return [[runs[row] for (row,) in rows] for rows in found]
