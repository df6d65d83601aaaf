"""Find the runs that took a version although only their mappings name its dataset."""

from collections.abc import Sequence

from graphapp.lineage.columns.feeds import Feed
from graphapp.lineage.columns.reading import bind_sources
from graphapp.lineage.graph.run_edges import Passage
from graphapp.models.db import sql
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.jobs import NEWEST_RUN_FIRST
from graphapp.store.readers import Reading, Span
from graphapp.store.streams_and_views import standing_among

_UNLISTED = (
    "NOT EXISTS (SELECT 1 FROM graphapp_access a "
    "WHERE a.run_id = t.id AND NOT a.writes AND a.dataset_id + 0 = p.dataset)"
)
_MAPS = "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND a.column_lineage_id IS NOT NULL)"
_EARLIEST_START = (
    "(SELECT CASE WHEN p.since > p.born - longest_run THEN p.since ELSE p.born - longest_run END "
    "FROM graphapp_job WHERE id = p.job)"
)


def _jobs(versions: Sequence[VersionFact], fed: dict[int, set[Feed]]) -> list[tuple[int, int]]:
    return [
        (index, job)
        for index, version in enumerate(versions)
        for job in {feed.job_key for feed in fed[version.dataset.key]}
        if job is not None
    ]


def unlisted_readings(
    history: History,
    versions: Sequence[VersionFact],
    fed: dict[int, set[Feed]],
    lives: Sequence[Span],
    began: Sequence[Span],
    limit: int,
) -> list[list[Reading]]:
    """Batch runs near each version's life are put to the binding, so that walking down agrees with walking up."""
    jobs = _jobs(versions, fed)
    found = sql.probe_rows(
        "job, dataset, born, replaced, since, till",
        [(job, versions[index].dataset.key, *lives[index], *began[index]) for index, job in jobs],
        "graphapp_run",
        "t.id",
        f"WHERE t.job_id = p.job AND t.started_at >= {_EARLIEST_START} AND t.started_at <= p.replaced "
        "AND t.until >= p.born AND t.started_at + 0 < p.till "
        f"AND t.completed AND NOT t.streaming AND {_UNLISTED} AND {_MAPS} {NEWEST_RUN_FIRST} LIMIT {limit:d}",
    )
    asked = [(index, row) for (index, _), rows in zip(jobs, found, strict=True) for (row,) in rows]
    runs = history.runs(row for _, row in asked)
    bound = bind_sources(history, [(Passage(row), versions[index].dataset) for index, row in asked])
    readings: list[list[Reading]] = [[] for _ in versions]
    for (index, row), bindings in zip(asked, bound, strict=True):
        run, version = runs[row], versions[index]
        if any(binding.version.uuid == version.uuid for binding in bindings):
            readings[index].append(Reading(run.start, run.run_id, run.job.key, 0, row, run.until, None, None))
    return readings


def standing_mappers(
    history: History, versions: Sequence[VersionFact], fed: dict[int, set[Feed]], spans: Sequence[Span]
) -> list[list[RunFact]]:
    """The streams and view definitions that stood during each span, of the jobs that have mapped from its dataset."""
    jobs = [(index, job) for index, job in _jobs(versions, fed) if spans[index].start < spans[index].end]
    standing: list[list[RunFact]] = [[] for _ in versions]
    for index, run in standing_among(history, jobs, spans):
        if run.row != versions[index].run_row:
            standing[index].append(run)
    return standing
