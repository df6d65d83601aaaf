"""Play the month through, day by day."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from graphapp.demo import dags, story, warehouse
from graphapp.demo.airflow import run_dag
from graphapp.demo.engines import run_flink
from graphapp.demo.facets import Json
from graphapp.demo.timeline import Night, Timeline

DEFAULT_SEED = 1
_BACKFILL_STARTS = time(14, 10)
_REPAIR_TAKES = timedelta(minutes=35)


def generate_events(end: date | None = None, seed: int = DEFAULT_SEED) -> Iterator[Json]:
    """The month's OpenLineage events in time order, up to the end of the day `end` (yesterday in UTC by default).

    The same `end` and `seed` give the same events. They share parts, so copy one before changing it.
    """
    for _, event in sorted(_month(_last_day(end), seed).events, key=lambda timed: timed[0]):
        yield event


def generate_repair(now: datetime, end: date | None = None, seed: int = DEFAULT_SEED) -> list[Json]:
    """The events of someone who has followed the plan for the bad load, in the half hour up to `now`."""
    last = _last_day(end)
    timeline = _month(last, seed)
    timeline.events, timeline.now = [], now - _REPAIR_TAKES
    for dag in dags.REPAIR:
        run_dag(timeline, dag, Night(story.BAD_LOAD_DAY - 1, last - timedelta(days=story.BAD_LOAD_DAY + 1)), "backfill")
    return [event for _, event in timeline.events]


def _last_day(end: date | None) -> date:
    return end or datetime.now(UTC).date() - timedelta(days=1)


def _month(last: date, seed: int) -> Timeline:
    def at(day: int, clock: time = time.min) -> datetime:
        return datetime.combine(last - timedelta(days=day), clock, UTC)

    def logical_date(day: int) -> date:
        return last - timedelta(days=day + 1)

    timeline = Timeline(seed, at(story.FIRST_DAY))
    run_flink(timeline, until=at(0, time.max))
    for day in reversed(range(story.DAYS)):
        night = Night(day, logical_date(day))
        for dag in dags.NIGHTLY:
            timeline.now = at(day, dag.starts)
            run_dag(timeline, dag, night)
        if day == story.OVERTAKEN_READ_DAY:
            timeline.now = timeline.last_started[warehouse.DAILY_REVENUE]
            run_dag(timeline, dags.RATES, night, "manual")
        if day == story.BACKFILL_DAY:
            timeline.now = at(day, _BACKFILL_STARTS)
            for earlier in story.BACKFILLED_DAYS:
                for dag in dags.BACKFILL:
                    run_dag(timeline, dag, Night(day, logical_date(earlier)), "backfill")
    return timeline
