"""The few facts about every dataset that the map needs, in leaner rows than a graph's."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import F, Q, Sum

from graphapp.events.event import Kind
from graphapp.models.db import sql
from graphapp.models.summaries import SLOT
from graphapp.store.datasets.versions import NEWEST, OF_DATASET
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import DAY

MOST_SLOTS = 20_000
MOST_SINGLE_RUNS = 2_000
_MOST_COUNTED_RUNS = 200_000
_LONGEST_RUN_SEEN = DAY // 4


class LastWrite(NamedTuple):
    time: int
    dropped: bool
    job_key: int | None
    inputs: frozenset[int]  # the keys of the datasets that its run read for it


class RunsEnded(NamedTuple):
    time: int
    runs: int
    failures: int


def first_named(dataset_keys: Collection[int]) -> dict[int, int]:
    """When an event first used any name of each. Those with only undated events are left out."""
    select = (
        "SELECT shown_as_id, MIN(created_at) FROM graphapp_dataset WHERE shown_as_id IN ({keys}) AND created_at > 0"
    )
    return dict(sql.fetch_in(f"{select} GROUP BY shown_as_id", dataset_keys))


def last_writes(history: History, dataset_keys: Collection[int], at: int) -> dict[int, LastWrite]:
    columns = "t.dataset_id, t.time, t.dropped, t.run_id, t.name_id"
    clauses = f"{OF_DATASET} AND t.time <= p.time {NEWEST}"
    found = sql.probe_rows("dataset, time", [(key, at) for key in dataset_keys], "graphapp_version", columns, clauses)
    versions = [rows[0] for rows in found if rows]
    runs = {run for *_, run, _ in versions if run is not None}
    jobs: dict[int, int] = dict(sql.fetch_in("SELECT id, job_id FROM graphapp_run WHERE id IN ({keys})", runs))
    reads: dict[int, set[int]] = defaultdict(set)
    exact = {}
    for run, dataset, name, writes, sources in sql.fetch_in(
        "SELECT run_id, dataset_id, name_id, writes, sources_id FROM graphapp_access WHERE run_id IN ({keys}) "
        "AND (NOT writes OR sources_id IS NOT NULL)",
        runs,
    ):
        if writes:
            exact[run, name] = sources
        else:
            reads[run].add(dataset)
    named = history.sources(set(exact.values()))
    whole = {run: frozenset(keys) for run, keys in reads.items()}
    return {
        dataset: LastWrite(
            time, bool(dropped), jobs.get(run), inputs & named[exact[run, name]] if (run, name) in exact else inputs
        )
        for dataset, time, dropped, run, name in versions
        for inputs in [whole.get(run, frozenset())]
    }


def states_of_writers(since: int, until: int) -> dict[int, set[str]]:
    """By dataset key, how the runs that were writing it between two times stood at the second."""
    rows = sql.fetch(
        "SELECT a.dataset_id, CASE WHEN r.ended_at <= %s THEN r.state ELSE 'RUNNING' END "
        "FROM graphapp_run r CROSS JOIN graphapp_access a WHERE r.started_at BETWEEN %s AND %s "
        "AND (r.ended_at IS NULL OR r.ended_at + 0 > %s) AND a.run_id = r.id AND a.writes",
        (until, since - _LONGEST_RUN_SEEN, until, since),
    )
    states: dict[int, set[str]] = defaultdict(set)
    for dataset, state in rows:
        states[dataset].add(state)
    return states


def runs_ended(until: int) -> list[RunsEnded]:
    """Oldest first: at each instant while there are few runs, else in each quarter of an hour, under its end."""
    scope = reader_scope()
    counts = scope.stored_counts()
    runs = scope.runs_with_start(_MOST_COUNTED_RUNS).filter(start__gt=0, start__lte=until).order_by("-start")
    ended = list(runs.values_list("ended_at", "state")[: MOST_SINGLE_RUNS + 1])
    if len(ended) <= MOST_SINGLE_RUNS:
        times = [(end, state) for end, state in ended if end and end <= until]
        totals, failures = (
            Counter(time for time, _ in times),
            Counter(time for time, state in times if state == "FAILED"),
        )
        rows = [(time, total, failures[time]) for time, total in sorted(totals.items())]
    elif counts is None:
        select, parameters = runs.values("ended_at", "state")[:_MOST_COUNTED_RUNS].query.sql_with_params()
        rows = sql.fetch(
            f"SELECT (ended_at / {SLOT:d} + 1) * {SLOT:d}, COUNT(*), COUNT(CASE WHEN state = 'FAILED' THEN 1 END) "
            f"FROM ({select}) runs WHERE ended_at BETWEEN 1 AND {until:d} GROUP BY 1 ORDER BY 1",
            parameters,
        )[-MOST_SLOTS:]
    else:
        slots = counts.filter(kind__in=(Kind.COMPLETE, Kind.FAIL, Kind.ABORT), slot__range=(1, until // SLOT)).values(
            "slot"
        )
        slots = slots.annotate(runs=Sum("events"), failures=Sum("events", filter=Q(kind=Kind.FAIL), default=0))
        newest = slots.order_by(F("slot").desc()).values_list("slot", "runs", "failures")[:MOST_SLOTS]
        rows = [((slot + 1) * SLOT, int(total), int(failed)) for slot, total, failed in reversed(newest)]
    return list(map(RunsEnded._make, rows))
