"""A DAG whose tasks replace one day's rows, so that clearing a task mends its day."""

from datetime import datetime

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.sdk import DAG

DEFAULTS = {"conn_id": "warehouse", "split_statements": True}


def copy_day(task, source, target):
    day = "day = '{{ ds }}'"
    statements = f"delete from {target} where {day}; insert into {target} select day, loads from {source} where {day}"
    return Sql(task_id=task, sql=statements, **DEFAULTS)


with DAG("by_day", start_date=datetime(2026, 3, 1), schedule=None):
    totals = "truncate mart.totals; insert into mart.totals select day, loads from mart.daily"
    (
        copy_day("extract", "shop.sales", "raw.sales")
        >> copy_day("refine", "raw.sales", "mart.daily")
        >> Sql(task_id="total", sql=totals, **DEFAULTS)
    )
