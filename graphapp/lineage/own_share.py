"""Reach a limited reader's runs and events from its own jobs and datasets.

A query that walks the whole history in order of time, until it has enough rows, never has enough for a reader who sees
little of it. Starting from the reader's names costs at most its own history.
"""

from django.db.models import BigIntegerField, ExpressionWrapper, F, QuerySet

from graphapp.access.veil import reader, veil
from graphapp.lineage.history import History
from graphapp.lineage.matching import among
from graphapp.models import Dataset, Event, Job, JobStatement, Observation, Run, sql

_RUNS_THAT_MAY_BE_OPEN = 5  # of one job


def unindexed(field: str) -> ExpressionWrapper:
    """A time that no index holds, so that the planner cannot choose to walk others' rows in its order."""
    # Django takes a bare sum for 32 bits on PostgreSQL, and then matches no row against a larger number.
    return ExpressionWrapper(F(field) + 0, BigIntegerField())


def own_jobs(history: History) -> list[int]:
    memo = history.memo(own_jobs)
    if not memo:
        memo[None] = list(Job.objects.values_list("id", flat=True))
    return memo[None]


def own_runs(history: History) -> QuerySet[Run]:
    return Run.objects.filter(job__in=among(own_jobs(history)))


def own_observations() -> QuerySet[Observation]:
    return Observation.objects.filter(dataset__in=Dataset.objects.values("id"))


def own_events(history: History) -> tuple[QuerySet[Event], ...]:
    """Those of runs, of jobs and of datasets."""
    jobs = among(own_jobs(history))
    return (
        Event.objects.filter(run__job__in=jobs),
        Event.objects.filter(id__in=JobStatement.objects.filter(job__in=jobs).values("event")),
        Event.objects.filter(id__in=own_observations().values("event")),
    )


def sees_few_runs(history: History, most: int) -> bool:
    """Whether the reader is limited, and to no more runs than this."""
    if not reader().is_limited:
        return False
    runs = own_runs(history)
    with veil(lifted=True):  # they are all visible, and so the index alone can count them
        return runs.values("job")[: most + 1].count() <= most


def last_activity(history: History, by: int = sql.AFTER_ALL) -> int:
    """The time of the last event, or 0. A limited reader may see a run or a version and none of its events."""
    if not reader().is_limited:
        return history.last_event_time(by)
    jobs = [(key, by) for key in own_jobs(history)]
    datasets = [(key, by) for key in Dataset.objects.filter(base=None).values_list("shown_as", flat=True).distinct()]
    latest = (
        "WHERE t.job_id = p.job AND t.started_at <= p.till AND t.last_event_at <= p.till AND NOT t.placeholder "
        f"ORDER BY t.started_at DESC, t.last_event_at DESC LIMIT {_RUNS_THAT_MAY_BE_OPEN}"
    )
    found = sql.probe_rows("job, till", jobs, "graphapp_run", "t.last_event_at", latest)
    times = [time for rows in found for (time,) in rows]
    for table, owner, probes in (
        ("jobstatement", "job_id", jobs),
        ("version", "dataset_id", datasets),
        ("observation", "dataset_id", datasets),
    ):
        newest = f"WHERE t.{owner} = p.owner AND t.time <= p.till ORDER BY t.time DESC LIMIT 1"
        times += sql.probe_values("owner, till", probes, f"SELECT t.time FROM graphapp_{table} t {newest}")
    return max(filter(None, times), default=0)
