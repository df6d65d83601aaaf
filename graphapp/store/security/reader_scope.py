"""Where a search through runs or events starts for this reader: from the whole history, or from its own names.

A query that walks the whole history in order of time, until it has enough rows, never has enough for a reader who sees
little of it. Starting from the reader's names costs at most its own history. Both ways find the same rows.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, ExpressionWrapper, F, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.functional import cached_property

from graphapp.models import Dataset, Event, EventCount, Job, JobStatement, Observation, Run
from graphapp.models.db import sql
from graphapp.store.security.row_security import reader, row_filter
from graphapp.util.ids import key_of

_RUNS_THAT_MAY_BE_OPEN = 5  # of one job
_LAST_EVENTS = 40
_COST_OF_A_RUN = 6  # of finding its events from its job, in events passed along the log


def reader_scope() -> "Scope":
    return _LimitedScope() if reader().is_limited else Scope()


class Scope:
    """That of a reader who sees everything."""

    is_partial = False

    @cached_property
    def job_keys(self) -> list[int] | None:
        """The jobs to start from, or None if a walk through all runs is quicker."""
        return None

    def runs(self) -> QuerySet[Run]:
        return Run.objects.all()

    def count_runs(self, most: int) -> int:
        runs = self.runs()
        with row_filter(lifted=True):  # they are all visible, and so the index alone can count them
            return runs.values("job")[:most].count()

    def has_few_runs(self, most: int) -> bool:
        return self.count_runs(most + 1) <= most

    def runs_with_start(self, few: int) -> QuerySet[Any]:
        """To be ordered by `start`. Up to `few` runs may be sorted for that."""
        return Run.objects.annotate(start=F("started_at"))

    def observations(self) -> QuerySet[Observation]:
        return Observation.objects.all()

    def events(self) -> list[QuerySet[Event]]:
        """In parts that do not overlap."""
        return [Event.objects.all()]

    def few_events(self, since: int, before: int, namespace: str | None) -> QuerySet[Event] | None:
        """Those of a stretch, found from their names. None if a walk along the log is quicker."""
        return None

    def stored_counts(self) -> QuerySet[EventCount] | None:
        """None if events must be counted one by one."""
        return EventCount.objects.all()

    def last_activity(self, by: int = sql.AFTER_ALL) -> int:
        """The time of the last event, or 0 if there is none by then."""
        return sql.fetch("SELECT MAX(time) FROM graphapp_event WHERE time <= %s", (by,))[0][0] or 0


class _LimitedScope(Scope):
    is_partial = True

    @cached_property
    def job_keys(self) -> list[int]:
        return list(Job.objects.values_list("id", flat=True))

    @cached_property
    def _jobs(self) -> RawSQL:
        return RawSQL(",".join(map("{:d}".format, self.job_keys)) or "NULL", ())

    def runs(self) -> QuerySet[Run]:
        return Run.objects.filter(job__in=self._jobs)

    def runs_with_start(self, few: int) -> QuerySet[Any]:
        if self.has_few_runs(few):
            return self.runs().annotate(start=_unindexed("started_at"))
        return super().runs_with_start(few)

    def observations(self) -> QuerySet[Observation]:
        return Observation.objects.filter(dataset__in=Dataset.objects.values("id"))

    def events(self) -> list[QuerySet[Event]]:
        return [
            Event.objects.filter(run__job__in=self._jobs),
            Event.objects.filter(id__in=JobStatement.objects.filter(job__in=self._jobs).values("event")),
            Event.objects.filter(id__in=self.observations().values("event")),
        ]

    def few_events(self, since: int, before: int, namespace: str | None) -> QuerySet[Event] | None:
        if not self._sees_little_of(Event.objects.filter(time__gte=since, time__lt=before)):
            return None
        of_runs, *others = self.events()
        if namespace is not None:
            of_runs, others = of_runs.filter(run__job__namespace_key=key_of(namespace)), []
        rows = of_runs.values("id").union(*(events.values("id") for events in others), all=True)
        return Event.objects.filter(id__in=rows).alias(when=_unindexed("time")).filter(when__gte=since, when__lt=before)

    def _sees_little_of(self, stretch: QuerySet[Event]) -> bool:
        """Whether the reader's whole history is shorter than this stretch of everyone's. It costs the shorter."""
        runs = 100
        while True:
            with row_filter(lifted=True):  # it changes no answer
                if not stretch.values("time")[runs * _COST_OF_A_RUN :].exists():
                    return False
            if self.has_few_runs(runs):
                return True
            runs *= 4

    def stored_counts(self) -> None:
        """They take in events that the reader may not see."""

    def last_activity(self, by: int = sql.AFTER_ALL) -> int:
        """The reader may see a run or a version, and none of its events. Mostly the last events name one."""
        with row_filter(lifted=True):  # it only says where to look first
            events = Event.objects.filter(time__lte=by)
            since = events.order_by("-time").values_list("time", flat=True)[_LAST_EVENTS:].first() or 0
            last = list(events.filter(time__gt=since).values_list("id", "run"))
            runs, others = {run for _, run in last if run}, [row for row, run in last if not run]
            jobs = _column("job_id", "run", "id", runs) | _column("job_id", "jobstatement", "event_id", others)
            datasets = _column("dataset_id", "access", "run_id", runs)
            datasets |= _column("dataset_id", "observation", "event_id", others)
        jobs = _column("id", "job", "id", jobs)
        datasets = _column("id", "dataset", "id", datasets)
        if (time := _last_activity_of(jobs, datasets, by)) > since:
            return time
        every_dataset = Dataset.objects.filter(base=None).values_list("shown_as", flat=True).distinct()
        return _last_activity_of(self.job_keys, every_dataset, by)


def _column(column: str, table: str, where: str, keys: Iterable[int]) -> set[int]:
    return {key for (key,) in sql.fetch_in(f"SELECT {column} FROM graphapp_{table} WHERE {where} IN ({{keys}})", keys)}


def _last_activity_of(job_keys: Iterable[int], dataset_keys: Iterable[int], by: int) -> int:
    jobs, datasets = ([(key, by) for key in keys] for keys in (job_keys, dataset_keys))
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


def _unindexed(field: str) -> ExpressionWrapper:
    """A time that no index holds, so that the planner cannot choose to walk others' rows in its order."""
    # Django takes a bare sum for 32 bits on PostgreSQL, and then matches no row against a larger number.
    return ExpressionWrapper(F(field) + 0, BigIntegerField())
