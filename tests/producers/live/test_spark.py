"""Spark with Iceberg and Delta: appends, partition overwrites, MERGE, a commit during a read, and streaming."""

import json
import os
import random
import subprocess

import pytest

from tests.producers.truth import Truth

TABLES = {
    "mart.by_day": ("incremental", ["raw.batch"]),
    "mart.accounts": ("incremental", ["raw.changes"]),
    "mart.enriched": ("table", ["raw.clicks", "raw.users"]),
    "mart.summary": ("table", ["mart.enriched", "mart.by_day", "mart.accounts"]),
}
STREAMED = {"copied_pings": ("incremental", ["pings"])}
RAW = ("raw.clicks", "raw.users", "raw.batch", "raw.changes")
ENRICH = (
    "insert overwrite lake.mart.enriched select c.id, c.day, concat(c.loads, ',', u.loads{}) "
    "from lake.raw.clicks c join lake.raw.users u on u.id = c.id % 3"
)
SLOWLY = ", if(c.id % 100 = 0, replace(reflect('java.lang.Thread', 'sleep', 3000L + c.id), 'null', ''), '')"
ALL_LOADS = "(select concat_ws(',', collect_set(loads)) from lake.{})"


class Lake:
    def __init__(self, live, session):
        self.live, self._session = live, session

    def call(self, *command, fails=False):
        print(json.dumps(command), file=self._session.stdin, flush=True)
        reply = json.loads(self._session.stdout.readline())
        assert ("error" in reply) == fails, reply
        return reply.get("result")

    def load(self, table, label, day, first_id=0):
        name = f"{table}/{label}"
        rows = f"select id + {first_id} as id, {day} as day, '{name}' as loads from range(3)"
        if table == "raw.clicks":
            self.call("append", rows, f"lake.{table}")
        elif table == "pings":
            self.call("append_files", rows, str(self.live.folder / table))
        else:
            self.call("sql", f"insert overwrite lake.{table} {rows}")
        self.live.truth.note_load(name, table)
        return name

    def summarize(self, *, fails=False):
        loads = ", ".join(ALL_LOADS.format(table) for table in TABLES["mart.summary"][1])
        value = "cast(raise_error('out of memory') as bigint)" if fails else "id"
        statement = f"insert overwrite lake.mart.summary select {value}, 0, concat_ws(',', {loads}) from range(1)"
        self.call("sql", statement, fails=fails)

    def look(self, moment, suspects):
        found = self.call("loads_in", [f"lake.{table}" for table in TABLES])
        copied = (
            line for file in self.live.folder.glob("copied_pings/part-*") for line in file.read_text().split("\n")
        )
        found["lake.copied_pings"] = [json.loads(line)["loads"] for line in copied if line]
        self.live.note_rows(moment, lambda table: found[f"lake.{table}"] or None, suspects)


@pytest.fixture
def lake(live):
    jars = os.pathsep.join(map(str, (live.home / "spark" / "jars").glob("*.jar")))
    python = live.home / "spark" / "bin" / "python"
    command = [python, live.pipelines / "spark_session.py", live.server.url, jars, live.folder / "lake"]
    env = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}
    with subprocess.Popen(command, cwd=live.folder, env=env, stdin=-1, stdout=-1, text=True) as session:
        yield Lake(live, session)


def test_four_days_with_a_failure_and_a_backfill(live, lake):
    kinds, reads = ({table: facts[part] for table, facts in (TABLES | STREAMED).items()} for part in (0, 1))
    folders = {name: f"dataset:file:{live.folder / name}" for name in ("pings", "copied_pings")}
    live.start(Truth(f"file:{live.folder}/lake", kinds, reads, folders))
    for table in (*RAW, *TABLES):
        partitioned = "partitioned by (day)" if table == "mart.by_day" else ""
        lake.call("sql", f"create table lake.{table} (id bigint, day int, loads string) using iceberg {partitioned}")
    dice, suspects = random.Random(3), []
    merge = (
        "merge into lake.mart.accounts a using lake.raw.changes c on a.id = c.id "
        "when matched then update set * when not matched then insert *"
    )
    for day in range(1, 5):
        firsts = {"raw.clicks": 100 * day, "raw.changes": 2 * day}
        loads = [lake.load(table, f"day {day}", day, firsts.get(table, 0)) for table in (*RAW, "pings")]
        suspects += [loads[2], loads[4], dice.choice(loads[::3])] if day == 2 else [dice.choice(loads)] * (day == 3)
        if day > 1:
            lake.look(f"day {day}, loaded", suspects)
        lake.call("overwrite_partitions", "select * from lake.raw.batch", "lake.mart.by_day")
        lake.call("sql", merge)
        lake.call("stream", str(live.folder / "pings"), str(live.folder / "copied_pings"))
        if day == 2:
            late = "insert overwrite lake.raw.users select id, 2, 'raw.users/late' from range(3)"
            lake.call("commit_during", ENRICH.format(SLOWLY), late)
            live.truth.note_load("raw.users/late", "raw.users")
            suspects.append("raw.users/late")
        else:
            lake.call("sql", ENRICH.format(""))
        if day == 3:
            lake.summarize(fails=True)
            lake.look("day 3, after the failure", suspects)
        lake.summarize()
        lake.look(f"day {day}", suspects)
    lake.load("raw.batch", "day 2 again", 2)
    lake.call("overwrite_partitions", "select * from lake.raw.batch", "lake.mart.by_day")
    lake.look("backfilled", suspects)
    lake.summarize()
    lake.look("repaired", suspects)
    live.keep_recording("spark")
    live.checker.score.assert_meets_target()


def test_delta_and_files_where_an_overwrite_may_replace_only_part(live, lake):
    forms = {"batch": "delta", "by_day": "delta", "files": "parquet", "report": "delta"}
    reads = {"by_day": ["batch"], "files": ["batch"], "report": ["by_day", "files"]}
    folders = {table: live.folder / table for table in forms}
    kinds = {"by_day": "partitioned", "files": "partitioned", "report": "table"}
    live.start(Truth("file", kinds, reads, {table: f"dataset:file:{folder}" for table, folder in folders.items()}))
    rows = {table: f"select id, day, loads from {form}.`{folders[table]}`" for table, form in forms.items()}

    def save(table, query, **options):
        lake.call("save", query, forms[table], "overwrite", str(folders[table]), options)

    for day in (1, 2, 3):
        save("batch", f"select id, {day} as day, 'day {day}' as loads from range(3)")
        live.truth.note_load(f"day {day}", "batch")
        save("by_day", rows["batch"], replaceWhere=f"day = {day}")
        save("files", rows["batch"], partitionOverwriteMode="dynamic")
        save("report", f"{rows['by_day']} union all {rows['files']}")
        live.note_rows(
            f"day {day}", lambda table: lake.call("loads_in_folder", forms[table], str(folders[table])), ["day 1"]
        )
    live.keep_recording("delta")
    live.checker.score.assert_meets_target()
