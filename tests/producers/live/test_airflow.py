"""Airflow with a real scheduler and SQL operators: a retry, a skip, a mapped task and a backfill."""

import json
import os
import shlex
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from tests.producers.truth import Truth
from tests.support.programs import free_port, wait_until

TABLES = {
    "wh.mart.priced": ("table", ["wh.raw.orders", "wh.raw.rates"]),
    "wh.mart.east": ("table", ["wh.mart.priced"]),
    "wh.mart.west": ("table", ["wh.mart.priced"]),
    "wh.mart.archive": ("incremental", ["wh.raw.rates"]),
}
PATIENCE_SECONDS = 600


@pytest.fixture
def airflow(live, postgres):
    """Yields a function that runs its command line."""
    port, programs = free_port(), live.home / "airflow" / "bin"
    with psycopg.connect(postgres.url(), autocommit=True) as admin:
        admin.execute("CREATE DATABASE wh")
        admin.execute("CREATE DATABASE airflow")
    settings = {
        "CORE__DAGS_FOLDER": live.pipelines / "airflow",
        "CORE__LOAD_EXAMPLES": False,
        "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
        "CORE__PARALLELISM": 2,
        "CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        "API__HOST": "127.0.0.1",
        "API__PORT": port,
        "API_AUTH__JWT_SECRET": "0" * 64,
        "SCHEDULER__USE_JOB_SCHEDULE": False,
        "DATABASE__SQL_ALCHEMY_CONN": postgres.url("airflow").replace("postgresql", "postgresql+psycopg2"),
        "OPENLINEAGE__NAMESPACE": "airflow",
        "OPENLINEAGE__EXECUTION_TIMEOUT": 60,
        "OPENLINEAGE__TRANSPORT": json.dumps({"type": "http", "url": live.server.url}),
    }
    env = {f"AIRFLOW__{name}": str(value) for name, value in settings.items()} | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "AIRFLOW_HOME": str(live.folder / "airflow"),
        "AIRFLOW_CONN_WAREHOUSE": postgres.url("wh"),
    }

    def run(*arguments):
        ended = subprocess.run([programs / "airflow", *arguments], env=env, input="y\n", capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr

    run("db", "migrate")
    run("dags", "reserialize")
    with ExitStack() as running, open(live.folder / "airflow.log", "w") as log:
        for part in (["api-server"], ["scheduler", "--skip-serve-logs"]):
            process = subprocess.Popen([programs / "airflow", *part], env=env, stdout=log, stderr=log)
            running.enter_context(process)
            running.callback(process.terminate)
        wait_until(lambda: "Application startup complete" in Path(log.name).read_text(), "Airflow's API is up")
        yield run


def wait_for_dag_runs(server, count, dag="nightly"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        runs = server.get(f"/api/v1/namespaces/airflow/jobs/{dag}/runs").json().get("runs", [])
        if sum(run["state"] in ("COMPLETED", "FAILED") for run in runs) == count:
            assert {run["state"] for run in runs} == {"COMPLETED"}
            return
        assert time.monotonic() < deadline, "The DAG run did not end"
        time.sleep(1)


def test_three_nights_and_a_backfill(live, airflow, postgres):
    kinds, reads = ({table: facts[part] for table, facts in TABLES.items()} for part in (0, 1))
    live.start(Truth(f"postgres://127.0.0.1:{postgres.port}", kinds, reads))
    with psycopg.connect(postgres.url("wh"), autocommit=True) as warehouse:
        warehouse.execute("CREATE SCHEMA raw; CREATE SCHEMA mart")
        for table in ("wh.raw.orders", "wh.raw.rates", *TABLES):
            warehouse.execute(f"CREATE TABLE {table} (id int, loads text)")

        def rows_of(table):
            return [loads for (loads,) in warehouse.execute(f"SELECT DISTINCT loads FROM {table}")]

        for count, day in enumerate(("2026-03-02", "2026-03-03", "2026-03-04", "2026-03-01"), 1):
            if count < 4:
                airflow("dags", "trigger", "nightly", "--logical-date", day)
            else:
                airflow("backfill", "create", "--dag-id", "nightly", "--from-date", day, "--to-date", day)
            wait_for_dag_runs(live.server, count)
            for table in ("orders", "rates"):
                live.truth.note_load(f"{table}/{day}", f"wh.raw.{table}")
            live.note_rows(day, rows_of, list(live.truth.loads))
    live.keep_recording("airflow")
    live.checker.score.assert_meets_target()


def test_a_bad_night_is_alerted_and_the_plans_commands_end_the_incident(live, airflow, postgres, expect_alerts):
    tables, days = ("wh.mart.daily", "wh.mart.totals"), ("2026-03-02", "2026-03-03", "2026-03-04")
    namespace, reads = f"postgres://127.0.0.1:{postgres.port}", {tables[0]: ["wh.raw.sales"], tables[1]: [tables[0]]}
    live.start(Truth(namespace, dict(zip(tables, ("incremental", "table"), strict=True)), reads))
    with psycopg.connect(postgres.url("wh"), autocommit=True) as warehouse:
        warehouse.execute("CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE SCHEMA shop")
        for table in ("wh.shop.sales", "wh.raw.sales", *tables):
            warehouse.execute(f"CREATE TABLE {table} (day date, loads text)")

        def holding_bad_rows():
            return [
                table
                for table in ("wh.raw.sales", *tables)
                if warehouse.execute(f"SELECT 1 FROM {table} WHERE loads = 'bad'").fetchone()
            ]

        for count, day in enumerate(days, 1):
            load = "bad" if count == 2 else day
            warehouse.execute("INSERT INTO shop.sales VALUES (%s, %s)", (day, load))
            airflow("dags", "trigger", "by_day", "--logical-date", day)
            wait_for_dag_runs(live.server, count, "by_day")
            live.truth.note_load(load, "wh.raw.sales")
            if load == "bad":  # SQL operators report no row counts
                mark = {"nodeId": f"dataset:{namespace}:wh.raw.sales@latest", "verdict": "bad"}
                live.server.request("PUT", "/api/v1/verdicts", params=mark).raise_for_status()
            if count > 1:
                live.note_cause(day, tables[1], "bad")
        assert [one["name"] for one in live.incident()["datasets"] if one["bad"]] == holding_bad_rows() != []

        warehouse.execute("UPDATE shop.sales SET loads = 'mended' WHERE loads = 'bad'")
        for command in live.incident()["plan"]["commands"]:
            assert live.incident()["state"] == "open"
            expect_alerts("opened")
            program, *arguments = shlex.split(command["command"])
            dag_runs = ended_dag_runs(live.server)
            assert program == "airflow"
            airflow(*arguments)
            wait_until(lambda before=dag_runs: ended_dag_runs(live.server) != before, "the cleared task has run")
        assert holding_bad_rows() == []
    assert live.incident()["state"] == "resolved"
    expect_alerts("opened", "resolved")
    live.checker.score.assert_meets_target()


def ended_dag_runs(server):
    runs = server.get("/api/v1/namespaces/airflow/jobs/by_day/runs").json()["runs"]
    return max(run["endedAt"] or "" for run in runs)
