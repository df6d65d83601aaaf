"""A DAG of SQL operators on PostgreSQL, with a retry, a skip and a mapped task."""

from datetime import datetime, timedelta

from airflow.exceptions import AirflowSkipException
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.sdk import DAG, task

DEFAULTS = {"conn_id": "warehouse", "retries": 1, "retry_delay": timedelta(seconds=1), "split_statements": True}


def rows(table):
    return f"select i, '{table}/{{{{ ds }}}}' from generate_series(1, 3) i"


with DAG("nightly", start_date=datetime(2026, 3, 1), schedule="@daily", end_date=datetime(2026, 3, 9)):
    orders = Sql(task_id="load_orders", sql=f"insert into raw.orders {rows('orders')}", **DEFAULTS)
    rates = Sql(task_id="load_rates", sql=f"truncate raw.rates; insert into raw.rates {rows('rates')}", **DEFAULTS)
    # On 3 March its first try divides by zero.
    priced = Sql(
        task_id="price",
        sql="delete from mart.priced; insert into mart.priced "
        "select o.id / {{ 0 if ds == '2026-03-03' and ti.try_number == 1 else 1 }}, o.loads || ',' || r.loads "
        "from raw.orders o join raw.rates r on r.id = o.id",
        **DEFAULTS,
    )
    regions = Sql.partial(task_id="split", **DEFAULTS).expand(
        sql=[
            f"truncate mart.{region}; insert into mart.{region} select id, loads from mart.priced"
            for region in ("east", "west")
        ]
    )

    @task
    def unless_holiday(ds=None):
        if ds == "2026-03-03":
            raise AirflowSkipException("a holiday")

    archive = Sql(task_id="archive", sql="insert into mart.archive select id, loads from raw.rates", **DEFAULTS)
    [orders, rates] >> priced >> regions
    rates >> unless_holiday() >> archive
