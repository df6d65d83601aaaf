"""The Airflow DAGs, and the failures that the story gives their tasks."""

from datetime import time
from typing import Literal, NamedTuple

from graphapp.demo import lake, story, warehouse
from graphapp.demo.tables import Table

AIRFLOW_NAMESPACE = "larkspur-airflow"
TRIES = 2


class Failure(NamedTuple):
    day: int
    tries: int
    exception: str
    message: str


class Task(NamedTuple):
    name: str
    engine: Literal["sql", "spark", "dbt"]
    tables: tuple[Table, ...]
    seconds: int  # For each table.
    failure: Failure | None = None
    full_refresh: bool = False


class Dag(NamedTuple):
    name: str
    description: str
    owner: str
    starts: time
    tasks: tuple[Task, ...]


def _load(table: Table, seconds: int, failure: Failure | None = None) -> Task:
    return Task(f"load_{table.short_name}", "sql", (table,), seconds, failure)


_LOST_CONNECTION = Failure(
    story.RETRY_DAY, 1, "redshift_connector.error.InterfaceError", "BrokenPipe: server socket closed"
)
_ACCESS_DENIED = Failure(
    story.UNRECOVERED_FAILURE_DAY,
    TRIES,
    "redshift_connector.error.ProgrammingError",
    "S3ServiceException: Access Denied, Status 403, while unloading to s3://larkspur-exports/crm/win_back_audience/",
)

INGEST_ORDERS = Task("ingest_orders", "spark", (lake.RAW_ORDERS, lake.RAW_ORDER_ITEMS, lake.RAW_PAYMENTS), 150)
BUILD_ORDER_LINES = Task("build_order_lines", "spark", (lake.ORDER_LINES,), 260)
LOAD_ORDER_LINES = _load(warehouse.ORDER_LINES, 95)
LOAD_PAYMENTS = _load(warehouse.PAYMENTS, 60, _LOST_CONNECTION)
EXPORT_AUDIENCE = Task("export_audience", "sql", (warehouse.CRM_EXPORT,), 45, _ACCESS_DENIED)

# fmt: off
RATES = Dag("exchange_rates", "Copies the ERP's exchange rates.", "finance", time(0, 30), (
    _load(warehouse.FX_RATES, 15),
))
LAKE = Dag("lake_nightly", "Copies yesterday into the lake.", "data-platform", time(1), (
    Task("ingest_reference", "spark", (lake.RAW_CUSTOMERS, lake.RAW_PRODUCTS), 110),
    INGEST_ORDERS,
    BUILD_ORDER_LINES,
    Task("ingest_sessions", "spark", (lake.RAW_SESSIONS, lake.CAMPAIGN_VISITS), 320),
))
WAREHOUSE = Dag("warehouse_nightly", "Loads the warehouse and builds the dbt models.", "analytics", time(3), (
    LOAD_ORDER_LINES,
    LOAD_PAYMENTS,
    _load(warehouse.CUSTOMERS, 80),
    _load(warehouse.CAMPAIGN_VISITS, 70),
    _load(warehouse.REFUNDS, 25),
    Task("dbt_build", "dbt", warehouse.MODELS, 120),
))
EXPORTS = Dag("exports", "Hands figures to finance and to the CRM.", "analytics", time(5), (
    Task("export_ledger", "sql", (warehouse.LEDGER_EXPORT,), 20),
    EXPORT_AUDIENCE,
))
STOCK = Dag("restock", "Proposes what to buy before the roastery opens.", "operations", time(6), (
    _load(warehouse.STOCK_LEVELS, 15),
    Task("find_reorders", "sql", (warehouse.REORDERS,), 10),
    Task("export_reorders", "sql", (warehouse.SUPPLIER_EXPORT,), 10),
))
# fmt: on

NIGHTLY = (RATES, LAKE, WAREHOUSE, EXPORTS, STOCK)
BACKFILL = (LAKE._replace(tasks=(INGEST_ORDERS, BUILD_ORDER_LINES)), WAREHOUSE._replace(tasks=(LOAD_ORDER_LINES,)))
# What the plan of the bad load's incident asks for.
_REBUILT = warehouse.MODELS[warehouse.MODELS.index(warehouse.FCT_ORDERS) :]
REPAIR = (
    BACKFILL[0],
    WAREHOUSE._replace(tasks=(LOAD_ORDER_LINES, Task("dbt_build", "dbt", _REBUILT, 120, full_refresh=True))),
    EXPORTS._replace(tasks=EXPORTS.tasks[:1]),
)
