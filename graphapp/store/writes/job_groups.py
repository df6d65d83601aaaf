"""Read and change which job names form one job, and move their runs, job events and edges along.

A row's `job_id` is that of the job as a whole. Where that is not the name that was sent, `sent_job_id` keeps it.
"""

from collections.abc import Collection, Iterable, Mapping

from graphapp.models.db import sql

_JOBS = "SELECT id, COALESCE(joined_to_id, id) FROM graphapp_job WHERE id IN ({keys})"
_SENT = "COALESCE(sent_job_id, job_id)"
_JOINED_TO = f"(SELECT j.joined_to_id FROM graphapp_job j WHERE j.id = {_SENT})"


def own_names(keys: Iterable[int]) -> dict[int, int]:
    """For each that is stored and is no other name's execution, the key of the job that it now belongs to."""
    return dict(sql.fetch_in(f"{_JOBS} AND same_as_id IS NULL", keys))


def names_joined_to(jobs: Iterable[int]) -> set[int]:
    select = "SELECT id FROM graphapp_job WHERE joined_to_id IN ({keys}) AND same_as_id IS NULL"
    return {key for (key,) in sql.fetch_in(select, jobs)}


def set_groups(jobs: Mapping[int, int]) -> None:
    """Join each name, and those of its single executions, to a job. That may be itself."""
    for name, job in jobs.items():
        sql.execute("UPDATE graphapp_job SET joined_to_id = %s WHERE id = %s", (None if job == name else job, name))
        sql.execute("UPDATE graphapp_job SET joined_to_id = %s WHERE same_as_id = %s", (job, name))
    _share_longest_runs(jobs)


def add_executions(same_as: Mapping[int, int]) -> None:
    """Record that these names are single executions of other jobs. The lowest key wins, whichever came first."""
    if not same_as:
        return
    before: dict[int, int] = dict(sql.fetch_in(_JOBS, same_as))
    sql.execute_many(
        "UPDATE graphapp_job SET same_as_id = %s, "
        "joined_to_id = (SELECT COALESCE(j.joined_to_id, j.id) FROM graphapp_job j WHERE j.id = %s) "
        "WHERE id = %s AND (same_as_id IS NULL OR same_as_id > %s)",
        [(job, job, name, job) for name, job in same_as.items()],
    )
    after = sql.fetch_in("SELECT id, joined_to_id FROM graphapp_job WHERE id IN ({keys})", same_as)
    move_rows({before[name] for name, job in after if before[name] != job})


def part_executions(names: Collection[int]) -> None:
    """Make each of these a job of its own again."""
    jobs = {job for _, job in sql.fetch_in(_JOBS, names)}
    sql.execute_in("UPDATE graphapp_job SET same_as_id = NULL, joined_to_id = NULL WHERE id IN ({keys})", names)
    move_rows(jobs)


def add_parts(part_of: Mapping[int, int]) -> None:
    """Record that these jobs are single statements of other jobs. The lowest key wins."""
    if part_of:
        sql.execute_many(
            "UPDATE graphapp_job SET part_of_id = %s WHERE id = %s AND (part_of_id IS NULL OR part_of_id > %s)",
            [(whole, part, whole) for part, whole in part_of.items()],
        )


def move_new_rows(name_keys: Collection[int]) -> None:
    """Call it after adding rows under the names that were sent."""
    select = "SELECT id FROM graphapp_job WHERE id IN ({keys}) AND joined_to_id + 0 IS NOT NULL"
    move_rows([key for (key,) in sql.fetch_in(select, name_keys)])


def move_rows(jobs: Collection[int]) -> None:
    """Point the rows that these jobs hold at the jobs that their names now belong to."""
    if not jobs:
        return
    target = f"COALESCE({_JOINED_TO}, {_SENT})"
    for table in ("run", "jobstatement", "jobedge", "columnfeed"):
        sql.execute_in(
            f"UPDATE graphapp_{table} SET job_id = {target}, "
            f"sent_job_id = CASE WHEN {_JOINED_TO} IS NOT NULL THEN {_SENT} END "
            f"WHERE job_id IN ({{keys}}) AND job_id <> {target}",
            jobs,
        )
    _share_longest_runs(jobs)


def _share_longest_runs(name_keys: Iterable[int]) -> None:
    """A job's bound on the length of a run must hold for all its names."""
    select = "SELECT joined_to_id, longest_run FROM graphapp_job WHERE id IN ({keys}) AND joined_to_id + 0 IS NOT NULL"
    if found := sql.fetch_in(select, name_keys):
        sql.execute_many(
            "UPDATE graphapp_job SET longest_run = %s WHERE id = %s AND longest_run < %s",
            [(length, job, length) for job, length in found],
        )
