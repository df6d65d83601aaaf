"""dbt on DuckDB, in both of dbt-ol's modes, behind plain Python loaders."""

import json
import os
import random
import shlex
import shutil
import subprocess
import uuid
from itertools import groupby

import pytest

from tests.producers.truth import Truth, now

NAMESPACE = "duckdb://wh.duckdb"
MODELS = {
    "stg_sales": ("view", ["sales"]),
    "stg_items": ("view", ["items"]),
    "fct_sales": ("incremental", ["stg_sales", "stg_items"]),
    "dim_items": ("table", ["stg_items"]),
    "fct_refunds": ("incremental", ["refunds"]),
    "item_revenue": ("table", ["fct_sales"]),
    "report": ("table", ["item_revenue", "dim_items", "fct_refunds"]),
    "best_items": ("view", ["report"]),
    "visits_by_page": ("table", ["visits"]),
}
ROWS = {
    "sales": "{batch} * 100 + i as id, {batch} as batch, i % 3 as item_id, i as amount",
    "items": "i as id, 10 + i as price",
    "refunds": "{batch} * 20 + i as id, {batch} as batch, i as amount",
    "visits": "i % 3 as page",
}
# Runs in dbt's environment, which has DuckDB.
QUERY = """
import duckdb, json, sys
with duckdb.connect("wh.duckdb") as database:
    def rows(statement):
        try:
            return [row[0] for row in database.execute(statement).fetchall() if row]
        except duckdb.CatalogException:
            return None
    print(json.dumps([rows(statement) for statement in sys.argv[1:]]))
"""


def full_name(table):
    return f"wh.{'mart' if table in MODELS else 'raw'}.{table}"


class Kiosk:
    def __init__(self, live, flags):
        self.live, self.flags, self.batch = live, flags, 0
        kinds = {full_name(model): kind for model, (kind, _) in MODELS.items()}
        reads = {full_name(model): list(map(full_name, sources)) for model, (_, sources) in MODELS.items()}
        live.start(Truth(NAMESPACE, kinds, reads))
        self.bin = live.home / "dbt" / "bin"
        self.project = shutil.copytree(live.pipelines / "dbt", live.folder / "kiosk")
        self.sql("create schema raw", "create table raw.switch as select false as broken")

    def sql(self, *statements):
        command = [self.bin / "python", "-c", QUERY, *statements]
        return json.loads(subprocess.run(command, cwd=self.project, check=True, capture_output=True).stdout)

    def load(self, table, day, *, replaces=False, rows=None):
        """Sales say how they write by their SQL, items by a facet, and refunds and visits not at all."""
        self.batch += 1
        name, run_id = f"{table}/{day}", str(uuid.uuid4())
        select = f"select {ROWS[table].format(batch=self.batch)}, '{name}' as loads from range({rows or 30}) t(i)"
        statement = (
            f"create or replace table raw.{table} as {select}" if replaces else f"insert into raw.{table} {select}"
        )
        job = {"namespace": "loaders", "name": f"load_{table}"}
        output = {"namespace": NAMESPACE, "name": full_name(table)}
        if table == "sales":
            job["facets"] = {"sql": {"query": statement}}
        if table == "items":
            output["facets"] = {"lifecycleStateChange": {"lifecycleStateChange": "OVERWRITE"}}
        if rows:
            output["outputFacets"] = {"outputStatistics": {"rowCount": rows}}
        event = {"run": {"runId": run_id}, "job": job, "outputs": [output], "producer": "https://example.com/loader"}
        self.live.server.post_events([event | {"eventType": "START", "eventTime": now()}])
        self.sql(statement)
        self.live.server.post_events([event | {"eventType": "COMPLETE", "eventTime": now()}])
        self.live.truth.note_load(name, full_name(table))
        return name

    def build(self, *options, succeeds=True):
        self.shell(shlex.join(["dbt-ol", *self.flags, "build", *options]), succeeds=succeeds)

    def shell(self, command, *, succeeds=True):
        env = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}", "OPENLINEAGE_URL": self.live.server.url}
        ended = subprocess.run(command, shell=True, cwd=self.project, env=env, capture_output=True, text=True)
        assert (ended.returncode == 0) == succeeds, ended.stdout + ended.stderr

    def look(self, moment, suspects=()):
        tables = list(self.live.truth.tables)
        rows = dict(zip(tables, self.sql(*(f"select distinct loads from {table}" for table in tables)), strict=True))
        return self.live.note_rows(moment, rows.get, suspects)

    def rerun(self, load):
        certain, possible = self.live.checker.rerun_list(load)
        for full_refresh, steps in groupby([*certain, *possible], lambda step: bool(step[2])):
            self.build(
                "--select", *(table.rpartition(".")[2] for _, table, _ in steps), *["--full-refresh"] * full_refresh
            )


@pytest.mark.parametrize(
    ("name", "flags", "seed"), [("dbt", [], 1), ("dbt-structured", ["--consume-structured-logs"], 2)]
)
def test_a_week_with_bad_loads_a_failure_and_repairs(live, name, flags, seed):
    kiosk, dice, suspects = Kiosk(live, flags), random.Random(seed), []
    failing_day = dice.choice([2, 3, 4])
    for day in range(1, 6):
        tables = [table for table in ROWS if day == 1 or table == "sales" or dice.random() < 0.7]
        loads = [kiosk.load(table, f"day {day}", replaces=day == 1 or table == "items") for table in tables]
        suspects += [loads[0] if day == 2 else dice.choice(loads)] * (day in (2, 3, 4))
        if day > 1:
            kiosk.look(f"day {day}, before dbt", suspects)
        if day == failing_day:
            kiosk.sql("update raw.switch set broken = true")
            kiosk.build(succeeds=False)
            kiosk.look(f"day {day}, after the failure", suspects)
            kiosk.sql("update raw.switch set broken = false")
        kiosk.build()
        kiosk.look(f"day {day}", suspects)
    left = {}
    for number, bad in enumerate(suspects):
        kiosk.load(bad.partition("/")[0], f"repair {number}", replaces=True)
        kiosk.look(f"reloaded {bad}", suspects)
        kiosk.rerun(bad)
        left[bad] = [table for table, loads in kiosk.look(f"repaired {bad}", suspects).items() if bad in loads]
    live.keep_recording(name)
    live.checker.score.assert_meets_target()
    assert left == {bad: [] for bad in suspects}


@pytest.mark.parametrize(("name", "flags"), [("dbt", []), ("dbt-structured", ["--consume-structured-logs"])])
def test_a_short_load_is_alerted_and_the_plans_command_ends_the_incident(live, expect_alerts, name, flags):
    kiosk = Kiosk(live, flags)

    def holding(moment, load):
        return [table for table, loads in kiosk.look(moment).items() if load in loads]

    for table in ("items", "refunds", "visits"):
        kiosk.load(table, "day 1", replaces=True)
    for day in range(1, 9):
        kiosk.load("sales", f"day {day}", replaces=True, rows=90 + day)
    kiosk.build()
    bad = kiosk.load("sales", "day 9", replaces=True, rows=9)
    expect_alerts("opened")
    kiosk.build()
    live.note_cause("day 9", full_name("report"), bad)

    kiosk.load("sales", "day 10", replaces=True, rows=99)
    kiosk.build()
    live.note_cause("day 10", full_name("report"), bad)
    incident = live.incident()
    assert {one["name"] for one in incident["datasets"] if one["bad"]} == set(holding("day 10", bad)) != set()
    assert (incident["state"], [one["name"] for one in incident["exposures"]]) == ("open", ["sales_dashboard"])
    expect_alerts("opened")

    (command,) = incident["plan"]["commands"]
    kiosk.shell(command["command"])
    assert holding("repaired", bad) == []
    assert live.incident()["state"] == "resolved"
    expect_alerts("opened", "resolved")
    live.keep_recording(f"{name}-incident")
    live.checker.score.assert_meets_target()
