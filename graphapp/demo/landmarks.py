"""Plain node ids of the places where the story happens. `story` has the days."""

from graphapp.demo import dags, lake, warehouse
from graphapp.demo.tables import Table


def _dataset(table: Table) -> str:
    return f"dataset:{table.system.namespace}:{table.sql_name}"


def _task(dag: dags.Dag, task: dags.Task) -> str:
    return f"job:{dags.AIRFLOW_NAMESPACE}:{dag.name}.{task.name}"


START_NODE_ID = _dataset(warehouse.REVENUE_DASHBOARD)
BAD_LOAD_NODE_ID = _dataset(lake.RAW_ORDERS)
FAILED_TEST_NODE_ID = _dataset(warehouse.DAILY_REVENUE)
SQL_CHANGE_NODE_ID = _dataset(warehouse.DAILY_REVENUE)
NEW_INPUT_NODE_ID = _dataset(warehouse.STG_REFUNDS)
SCHEMA_CHANGE_NODE_ID = _dataset(lake.ORDERS)
BACKFILL_NODE_ID = _dataset(lake.ORDER_LINES)
OVERTAKEN_INPUT_NODE_ID = _dataset(warehouse.FX_RATES)
STREAM_NODE_ID = _dataset(lake.SESSIONS)
RETRIED_JOB_ID = _task(dags.WAREHOUSE, dags.LOAD_PAYMENTS)
FAILED_JOB_ID = _task(dags.EXPORTS, dags.EXPORT_AUDIENCE)
