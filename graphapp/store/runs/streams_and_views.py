"""Find the views and streams over a dataset. They pass data on while they stand, even from later versions."""

from collections.abc import Sequence

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.datasets.readers import Interval
from graphapp.store.datasets.versions import NEWEST, OF_DATASET, VERSION_COLUMNS, probe_version, version_facts
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, jobs_around, names_around

# More than any node cap, so that the cap is what cuts a result, and says so.
_MOST_PER_JOB = 100_001


def standing_runs(history: History, versions: Sequence[VersionFact], spans: Sequence[Interval]) -> list[list[RunFact]]:
    """For each version, the streams and view definitions that stood over its dataset during its span."""
    if not (history.has.streams or history.has.views):
        return [[] for _ in versions]
    readers = jobs_around({version.dataset.key for version in versions}, JobEdge.Role.READS)
    asked = [
        (index, job)
        for index, version in enumerate(versions)
        if spans[index].start < spans[index].end
        for job in readers[version.dataset.key]
    ]
    found = standing_among(history, asked, spans)
    accesses = history.accesses(run.row for _, run in found)
    standing: list[list[RunFact]] = [[] for _ in versions]
    for index, run in found:
        version = versions[index]
        reads = any(not access.writes and access.dataset == version.dataset for access in accesses[run.row])
        if reads and run.row != version.run_row:
            standing[index].append(run)
    return standing


def standing_among(
    history: History, asked: list[tuple[int, int]], spans: Sequence[Interval]
) -> list[tuple[int, RunFact]]:
    """For each index of a span and a job's key, that job's streams and view definitions then, newest first."""
    found = _streams(asked if history.has.streams else [], spans)
    found |= _views(history, asked if history.has.views else [], spans)
    runs = history.runs(row for _, row in found)
    standing = [
        (index, run)
        for index, row in found
        if not ((run := runs[row]).streaming and run.end is not None and run.end < spans[index].start)
    ]
    return sorted(standing, key=lambda pair: (pair[1].start, pair[1].run_id, pair[1].job.key, pair[0]), reverse=True)


def _streams(asked: list[tuple[int, int]], spans: Sequence[Interval]) -> set[tuple[int, int]]:
    any_stream = "graphapp_run t WHERE t.job_id = p.job AND t.streaming"
    streams = sql.keys_with_rows("job", (job for _, job in asked), any_stream)
    asked = [(index, job) for index, job in asked if job in streams]
    probes = [(job, *spans[index]) for index, job in asked]
    of_job = "WHERE t.job_id = p.job AND t.streaming"
    # A stream that died with no last word must not stand for ever: its job's next run takes over.
    clauses = (
        f"{of_job} AND t.started_at <= p.since {NEWEST_RUN_FIRST} LIMIT 1",
        f"{of_job} AND t.started_at > p.since AND t.started_at < p.till {NEWEST_RUN_FIRST} LIMIT {_MOST_PER_JOB}",
        f"{of_job} AND t.started_at <= p.since AND t.until >= p.since "
        "AND t.started_at >= p.since - (SELECT longest_run FROM graphapp_job WHERE id = p.job)",
    )
    return {
        (index, row)
        for clause in clauses
        for (index, _), rows in zip(
            asked, sql.probe_rows("job, since, till", probes, "graphapp_run", "t.id", clause), strict=True
        )
        for (row,) in rows
    }


def _views(history: History, asked: list[tuple[int, int]], spans: Sequence[Interval]) -> set[tuple[int, int]]:
    defined = names_around({job for _, job in asked}, JobEdge.Role.DEFINES_VIEW)
    datasets = history.datasets(name for names in defined.values() for name in names)
    views = list({(index, datasets[name].key) for index, job in asked for name in defined.get(job, ())})
    names, probes = "dataset, since, till", [(view, *spans[index]) for index, view in views]
    current = probe_version(history, names, probes, f"{OF_DATASET} AND t.time <= p.since {NEWEST}")
    during = f"{OF_DATASET} AND t.time > p.since AND t.time < p.till ORDER BY t.time DESC, t.tiebreak DESC"
    redefined = sql.probe_rows(names, probes, "graphapp_version", VERSION_COLUMNS, f"{during} LIMIT {_MOST_PER_JOB}")
    return {
        (index, version.run_row)
        for (index, _), first, rows in zip(views, current, redefined, strict=True)
        for version in (first, *version_facts(history, rows))
        if version and version.is_view and not version.dropped and version.run_row is not None
    }
