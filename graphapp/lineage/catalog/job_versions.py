"""A job's versions: the distinct ways in which it has run, or been declared."""

from typing import Any, NamedTuple

from graphapp.lineage.catalog.summaries import Page
from graphapp.lineage.graph.plain_view import EdgeSet, stated_names
from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.jobs import NEWEST_RUN_FIRST
from graphapp.util.ids import uuid_bytes, uuid_text


class JobVersionFact(NamedTuple):
    uuid: str
    created_at: int
    last_run: RunFact | None  # None if only job events have declared it
    details: dict[str, Any]
    inputs: list[DatasetRef]
    outputs: list[DatasetRef]


def page_of_job_versions(history: History, job: JobRef, page: Page, only: str | None = None) -> list[JobVersionFact]:
    """Newest first, by when each first appeared. `only` is a version's UUID."""
    where = "WHERE job_id = %s AND " + ("job_version = %s" if only else "job_version IS NOT NULL")
    params = [job.key, uuid_bytes(only)] if only else [job.key]
    versions = sql.fetch(
        "SELECT job_version, MIN(seen) FROM "
        f"(SELECT job_version, MIN(started_at) AS seen FROM graphapp_run {where} GROUP BY 1 "
        f"UNION ALL SELECT job_version, time FROM graphapp_jobstatement {where}) sightings "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %s OFFSET %s",
        [*params, *params, *page],
    )
    probes, of_version = [(job.key, uuid) for uuid, _ in versions], "WHERE t.job_id = p.job AND t.job_version = p.uuid"
    newest = sql.probe_rows("job, uuid", probes, "graphapp_run", "t.id", f"{of_version} {NEWEST_RUN_FIRST} LIMIT 1")
    stated = sql.probe_rows(
        "job, uuid",
        probes,
        "graphapp_jobstatement",
        "t.details_id, t.edges_id",
        f"{of_version} ORDER BY t.time DESC, t.digest DESC LIMIT 1",
    )
    runs = history.runs(row for rows in newest for (row,) in rows)
    accesses = history.accesses(runs)
    contents = history.contents(key for rows in stated for row in rows for key in row)
    history.datasets(name for rows in stated for _, key in rows if key for name in stated_names(contents[key]))

    facts = []
    for (uuid, created_at), run_rows, statements in zip(versions, newest, stated, strict=True):
        run = runs[run_rows[0][0]] if run_rows else None
        edges = EdgeSet.of_run(accesses[run.row] if run else ())
        if run is None and statements[0][1] is not None:
            edges.add_stated(history, contents[statements[0][1]])
        details = run.details if run else contents.get(statements[0][0], {})
        facts.append(JobVersionFact(uuid_text(uuid), created_at, run, details, *edges.sorted_sides()))
    return facts
