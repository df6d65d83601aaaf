"""A job's versions: the distinct ways in which it has run, or been declared."""

from typing import Any, NamedTuple

from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.job_lists import definitions
from graphapp.util.ids import uuid_bytes, uuid_text


class JobVersionFact(NamedTuple):
    uuid: str
    created_at: int
    last_run: RunFact | None  # None if only job events have declared it
    details: dict[str, Any]
    inputs: list[DatasetRef]
    outputs: list[DatasetRef]


def page_of_job_versions(
    history: History, job: JobRef, page: tuple[int, int], only: str | None = None
) -> list[JobVersionFact]:
    """Newest first, by when each first appeared. `page` is a limit and an offset, and `only` a version's UUID."""
    where = "WHERE job_id = %s AND " + ("job_version = %s" if only else "job_version IS NOT NULL")
    params = [job.key, uuid_bytes(only)] if only else [job.key]
    versions = sql.fetch(
        "SELECT job_version, MIN(seen) FROM "
        f"(SELECT job_version, MIN(started_at) AS seen FROM graphapp_run {where} GROUP BY 1 "
        f"UNION ALL SELECT job_version, time FROM graphapp_jobstatement {where}) sightings "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %s OFFSET %s",
        [*params, *params, *page],
    )
    first_seen = {uuid_text(uuid): time for uuid, time in versions}
    defined = definitions(history, job, list(first_seen))
    return [
        JobVersionFact(uuid, time, one.run, one.details, one.inputs, one.outputs)
        for uuid, time in first_seen.items()
        for one in [defined[uuid]]
    ]
