"""A small dbt project: the events of its last production run, and its manifest with some models edited."""

import re

from tests.support.events import dataset, ingest, run
from tests.support.sql_runs import sql_run

# `{name}` is a ref. `loads` is incremental.
MODELS = {
    "stg": "select id, amount, note, day from {raw}",
    "wide": "select * from {stg}",
    "totals": "select day, sum(amount) as total from {stg} group by day",
    "loads": "select id, amount, day from {stg}",
}
TESTS = {"not_null_note": "select note from {stg} where note is null"}


def _refs(sql):
    return sorted(set(re.findall(r"\{(\w+)\}", sql)))


def _table(name, place):
    return f"{place.partition('.')[0]}.raw.orders" if name == "raw" else f"{place}.{name}"


def _relation(name, place):
    return ".".join(f'"{part}"' for part in _table(name, place).split("."))


def _compiled(sql, place):
    return sql.format(**{name: _relation(name, place) for name in _refs(sql)})


def manifest_of(place="ci.pr_7", on_schema_change="ignore", **edits):
    """An edit is a model's or a test's new SQL, or None to delete it."""
    key = lambda name: "source.shop.raw.orders" if name == "raw" else f"model.shop.{name}"  # noqa: E731
    nodes = {
        f"test.shop.{name}" if name in TESTS else key(name): {
            "resource_type": "test" if name in TESTS else "model",
            "name": name,
            "package_name": "shop",
            "relation_name": _relation(name, place),
            "compiled_code": _compiled(sql, place),
            "config": {
                "materialized": "incremental" if name == "loads" else "table",
                "on_schema_change": on_schema_change,
            },
            "depends_on": {"nodes": list(map(key, _refs(sql)))},
        }
        for name, sql in (MODELS | TESTS | edits).items()
        if sql
    }
    return {
        "metadata": {"adapter_type": "duckdb"},
        "nodes": nodes,
        "sources": {
            key("raw"): {"resource_type": "source", "name": "orders", "relation_name": _relation("raw", place)}
        },
        "exposures": {
            "exposure.shop.board": {
                "name": "board",
                "owner": {"name": "Finance"},
                "depends_on": {"nodes": [key("totals")]},
            }
        },
    }


def ingest_production(place="wh.shop", structured=False):
    """With a Spark job that reads `wide`, and a script that uploads what that writes."""
    ingest(run("load", "load", 0, 1, [], [dataset("wh.raw.orders", columns=["id", "amount", "note", "day"])]))
    for minute, (name, sql) in enumerate(MODELS.items(), 1):
        inputs, outputs, sql = [_table(ref, place) for ref in _refs(sql)], [_table(name, place)], _compiled(sql, place)
        sql += f" where day > (select max(day) from {_relation(name, place)})" * (name == "loads")
        options = {"job_facets": {"jobType": {"integration": "DBT", "jobType": "MODEL"}}, "parent": (place, "dbt-run")}
        run_id, start = f"{place}.{name}", 4 * minute
        if not structured:
            ingest(sql_run(run_id, start, sql, inputs, outputs, "duckdb", f"{place}.shop.{name}.build.run", **options))
            continue
        job, staged = f"model.shop.{name}", _relation(f"{name}__dbt_tmp", place)
        ingest(run(run_id, job, start, start + 3, inputs, outputs, **options))
        last = (
            f"insert into {_relation(name, place)} (id, amount, day) (select id, amount, day from {staged})"
            if name == "loads"
            else f'alter table {staged} rename to "{name}"'
        )
        options = {"job_facets": {"jobType": {"integration": "DBT", "jobType": "SQL"}}, "parent": (run_id, job)}
        for number, text in enumerate([f"create table {staged} as (\n{sql}\n);", last]):
            ingest(
                sql_run(f"{run_id}.{number}", start + number, text, [], [], "duckdb", f"{job}.sql.{number}", **options)
            )
    owned = {"ownership": {"owners": [{"name": "growth"}]}}
    export = "insert overwrite lake.export (doubled) select amount * 2 from shop.wide"
    ingest(
        sql_run("spark_export", 30, export, ["wh.shop.wide"], ["lake.export"], "spark", job_facets=owned),
        run("upload", "upload", 40, 41, ["lake.export"], ["partner"]),
    )
