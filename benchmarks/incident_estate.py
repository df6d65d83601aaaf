"""A seeded estate of nightly loads with trend, weekly rhythm and noise, into which faults are planted.

Beside the faults it has what must not be taken for one: retries, harmless changes of SQL, new columns, full refreshes.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

NAMESPACE, JOBS = "warehouse", "scheduler"
LAYERS = (0.3, 0.3, 0.25, 0.15)  # the share of the datasets in each, from the sources down
FIRST_FAULT_DAY = 14
# Each planted kind, with the kinds of cause that name it rightly.
KINDS = {
    "rows fall": ("row_count",),
    "rows repeat": ("row_count",),
    "nulls rise": ("null_rate",),
    "size swells": ("size",),
    "run slows": ("duration",),
    "run fails": ("run_failed",),
    "run is lost": ("run_lost",),
    "load is missed": ("late",),
    "column goes": ("schema_changed",),
    "SQL breaks": ("sql_changed",),
    "test fails": ("test_failed",),
}
_STALLS = ("run fails", "run is lost", "load is missed")
_RHYTHMS = (
    (1,) * 7,
    (1.1, 1.05, 1, 1, 0.95, 0.8, 0.85),
    (1, 1, 1, 1, 0.9, 0.35, 0.3),
    (0.8, 0.8, 0.9, 1, 1.3, 1.8, 1.5),
)
_ERRORS = ("Connection reset by peer", "Deadlock detected", "Executor lost: exit code 137", "Query timed out")

Json = dict[str, Any]


@dataclass(eq=False)
class Table:
    name: str
    layer: int
    inputs: list["Table"]  # its size follows the first
    rows: float
    growth: float
    rhythm: tuple[float, ...]
    noise: float
    seconds: float
    nulls: float | None  # the share, if it is measured
    is_tested: bool
    adds: bool
    sql_version: int = 0
    columns: list[str] = field(default_factory=lambda: ["id", "amount", "note"])


@dataclass
class Fault:
    kind: str
    table: Table
    day: int
    days: int
    factor: float


@dataclass
class _Night:
    """What a table's run left, for those that read it."""

    share: float = 1  # of its usual rows
    is_wrong: bool = False
    lacks_a_column: bool = False
    is_stalled: bool = False


class Estate:
    def __init__(self, seed: int, datasets: int, days: int, faults: int, first_day: datetime) -> None:
        self.dice, self.days, self.first_day = random.Random(seed), days, first_day
        self.tables: list[Table] = []
        for layer, share in enumerate(LAYERS):
            above = list(self.tables)
            nearest = [table for table in above if table.layer == layer - 1]
            self.tables += [self._table(layer, number, nearest, above) for number in range(round(share * datasets))]
        self.faults = self._faults(faults)
        self.row_counts: dict[Table, dict[int, int]] = defaultdict(dict)  # by day, as `events` reports them

    def _table(self, layer: int, number: int, nearest: list[Table], above: list[Table]) -> Table:
        dice = self.dice
        inputs = list(dict.fromkeys([dice.choice(nearest), *dice.choices(above, k=dice.randrange(3))])) if layer else []
        return Table(
            f"layer{layer}.table{number}",
            layer,
            inputs,
            rows=10 ** dice.uniform(2.7, 7),
            growth=inputs[0].growth if inputs else dice.uniform(-0.003, 0.01),
            rhythm=inputs[0].rhythm if inputs else dice.choice(_RHYTHMS),
            noise=dice.uniform(0.005, 0.03) if inputs else dice.uniform(0.01, 0.08),
            seconds=dice.uniform(40, 400),
            nulls=dice.choice([0, 0, 0.02, 0.1]) if dice.random() < 0.4 else None,
            is_tested=dice.random() < 0.4,
            adds=dice.random() < 0.2,
        )

    def _faults(self, count: int) -> list[Fault]:
        """Several fall on most days. Two at once are never one below the other, where no event could part them."""
        dice, faults = self.dice, list[Fault]()
        while len(faults) < count:
            kind, table = list(KINDS)[len(faults) % len(KINDS)], dice.choice(self.tables)
            lasts = 1 if kind == "run is lost" else dice.choice([1, 1, 2, 3])
            factor = dice.uniform(1.8, 3) if kind == "rows repeat" else dice.uniform(0, 0.6)
            fault = Fault(kind, table, dice.randrange(FIRST_FAULT_DAY, self.days - 1), lasts, factor)
            needs = {
                "nulls rise": table.nulls is not None,
                "test fails": table.is_tested,
                "SQL breaks": table.layer > 0,
            }
            if needs.get(kind, True) and not any(_are_entangled(fault, other) for other in faults):
                faults.append(fault)
        return faults

    def events(self) -> Iterator[Json]:
        for day in range(self.days):
            faults = {one.table: one for one in self.faults if one.day <= day < one.day + one.days}
            nights: dict[Table, _Night] = {}
            for table in self.tables:
                yield from self._night(table, day, faults.get(table), nights)

    def _night(self, table: Table, day: int, fault: Fault | None, nights: dict[Table, _Night]) -> Iterator[Json]:
        dice, kind, inputs = self.dice, fault.kind if fault else "", [nights[one] for one in table.inputs]
        night = nights[table] = _Night(inputs[0].share if inputs else 1, any(one.is_wrong for one in inputs))
        start = self.first_day + timedelta(days=day, minutes=60 + 70 * table.layer + dice.uniform(0, 10))
        table.sql_version += dice.random() < 0.003
        table.columns += [f"added_{day}"] if dice.random() < 0.002 else []
        run = _Run(table, day, f"select {table.sql_version}{' where broken' * (kind == 'SQL breaks')}")
        night.is_stalled = kind in _STALLS or any(one.is_stalled or one.lacks_a_column for one in inputs)
        if kind == "load is missed" or any(one.is_stalled for one in inputs):
            return
        if kind == "run is lost":
            yield run.event("START", start)
            return
        for attempt in range(2 if night.is_stalled else dice.random() < 0.003):
            error = dice.choice(_ERRORS) if kind or not night.is_stalled else "Column note does not exist"
            yield from run.failure(attempt, start, error)
            start += timedelta(minutes=5)
        if night.is_stalled:
            return
        night.share *= fault.factor if fault and kind in ("rows fall", "rows repeat", "SQL breaks") else 1
        night.is_wrong |= kind in ("rows fall", "rows repeat", "SQL breaks", "nulls rise", "test fails")
        night.lacks_a_column = kind == "column goes"
        night.share *= math.exp(dice.gauss(0, table.noise))
        yield from self._success(run, start, kind, night)

    def _success(self, run: "_Run", start: datetime, kind: str, night: _Night) -> Iterator[Json]:
        dice, table, day = self.dice, run.table, run.day
        refreshes = table.adds and not (kind or night.is_wrong) and dice.random() < 0.01
        usual = table.rows * (1 + table.growth) ** day * table.rhythm[start.weekday()] * (day + 30 if refreshes else 1)
        rows = self.row_counts[table][day] = round(usual * night.share)
        size = round(rows * 120 * dice.gauss(1, 0.03) * (dice.uniform(3, 6) if kind == "size swells" else 1))
        slowness = dice.uniform(5, 8) if kind == "run slows" else 4 if refreshes else 1
        end = start + timedelta(seconds=table.seconds * math.exp(dice.gauss(0, 0.15)) * slowness)
        columns = [column for column in table.columns if not (night.lacks_a_column and column == "note")]
        facets: Json = {
            "writeMode": {"mode": "append" if table.adds and not refreshes else "overwrite"},
            "schema": {"fields": [{"name": column, "type": "TEXT"} for column in columns]},
            "outputStatistics": {"rowCount": rows, "size": size},
        }
        if table.nulls is not None:
            share = table.nulls * dice.gauss(1, 0.08) + (dice.uniform(0.15, 0.5) if kind == "nulls rise" else 0)
            facets["dataQualityMetrics"] = {"columnMetrics": {"amount": {"nullCount": round(rows * share)}}}
        yield run.event("START", start)
        yield run.event("COMPLETE", end, facets)
        if table.is_tested:
            yield run.test(end, passes=kind != "test fails" and not (night.is_wrong and dice.random() < 0.5))


@dataclass
class _Run:
    table: Table
    day: int
    sql: str

    def event(self, kind: str, time: datetime, facets: Json | None = None, suffix: str = "") -> Json:
        name = self.table.name
        return {
            "eventType": kind,
            "eventTime": time.isoformat(),
            "run": {"runId": f"{name}-{self.day}{suffix}"},
            "job": {"namespace": JOBS, "name": name, "facets": {"sql": {"query": self.sql}}},
            "inputs": [{"namespace": NAMESPACE, "name": source.name} for source in self.table.inputs],
            "outputs": [{"namespace": NAMESPACE, "name": name, "facets": facets or {}}],
        }

    def failure(self, attempt: int, time: datetime, error: str) -> Iterator[Json]:
        yield self.event("START", time, suffix=f"-try{attempt}")
        failed = self.event("FAIL", time + timedelta(seconds=20), suffix=f"-try{attempt}")
        failed["run"]["facets"] = {"errorMessage": {"message": error}}
        yield failed

    def test(self, time: datetime, *, passes: bool) -> Json:
        results = {"dataQualityAssertions": {"assertions": [{"assertion": "sane", "name": "sane", "success": passes}]}}
        return {
            "eventType": "COMPLETE",
            "eventTime": (time + timedelta(seconds=30)).isoformat(),
            "run": {"runId": f"{self.table.name}-{self.day}-test"},
            "job": {"namespace": JOBS, "name": f"{self.table.name}.test"},
            "inputs": [{"namespace": NAMESPACE, "name": self.table.name, "facets": results}],
        }


def ancestors(table: Table) -> set[Table]:
    """With itself."""
    return {table}.union(*map(ancestors, table.inputs))


def _are_entangled(one: Fault, other: Fault) -> bool:
    overlap = one.day <= other.day + other.days and other.day <= one.day + one.days
    return overlap and (one.table in ancestors(other.table) or other.table in ancestors(one.table))
