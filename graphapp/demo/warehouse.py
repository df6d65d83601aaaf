"""The Redshift warehouse: what Airflow loads, what dbt builds from it, and what is exported."""

from graphapp.demo import lake
from graphapp.demo.story import SQL_CHANGE_DAY
from graphapp.demo.tables import Since, Source, System, Table, Test, derived_table

WAREHOUSE = System("redshift://larkspur.eu-west-1:5439", "analytics")
EXPORTS = System("s3://larkspur-exports")


# fmt: off
def _landing(source: Table, rows: int = 0) -> Table:
    return derived_table(
        WAREHOUSE, f"landing.{source.short_name}", f"The warehouse's copy of {source.sql_name}.", "data-platform",
        select=["s.*"],
        sources=[Source("s", source)],
        where="s.dt = {day}" if source.is_partitioned else "",
        rows=rows or source.rows,
    )


ORDER_LINES = _landing(lake.ORDER_LINES)
PAYMENTS = _landing(lake.RAW_PAYMENTS)
CUSTOMERS = _landing(lake.RAW_CUSTOMERS)
CAMPAIGN_VISITS = _landing(lake.CAMPAIGN_VISITS)
REFUNDS = _landing(lake.REFUNDS, 31_200)
FX_RATES = _landing(lake.FX_RATES, 9_860)
STOCK_LEVELS = _landing(lake.STOCK_LEVELS, 640)

STG_ORDER_LINES = derived_table(
    WAREHOUSE, "staging.stg_order_lines", "Order lines in whole currency units.", "analytics",
    select=[
        "l.order_id", "l.customer_id", "l.channel", "l.currency", "l.quantity",
        "amount decimal(12,2) = l.amount_cents / 100.0", "order_date date = l.dt",
    ],
    sources=[Source("l", ORDER_LINES)],
    materialized="view",
)
STG_PAYMENTS = derived_table(
    WAREHOUSE, "staging.stg_payments", "The captured payment of each order.", "analytics",
    select=["p.order_id", "payment_method varchar = lower(p.method)"],
    sources=[Source("p", PAYMENTS)],
    where="p.state = 'captured'",
    materialized="view",
    tests=(Test("unique", "order_id"),),
)
STG_REFUNDS = derived_table(
    WAREHOUSE, "staging.stg_refunds", "Refunds by day and country.", "analytics",
    select=[
        "refund_date date = cast(r.refunded_at as date)", "r.country",
        "refunded_eur decimal(12,2) = sum(r.amount_eur_cents) / 100.0",
    ],
    sources=[Source("r", REFUNDS)],
    group_by="cast(r.refunded_at as date), r.country",
    materialized="view",
)
DIM_CUSTOMERS = derived_table(
    WAREHOUSE, "marts.dim_customers", "One row per customer.", "analytics",
    select=[
        "c.customer_id", "c.email_hash", "country varchar = upper(c.country)", "c.marketing_opt_in",
        "cohort date = cast(date_trunc('month', c.signed_up_at) as date)",
    ],
    sources=[Source("c", CUSTOMERS)],
    rows=486_000,
    materialized="table",
    tests=(Test("unique", "customer_id"), Test("not_null", "country")),
)
FCT_ORDERS = derived_table(
    WAREHOUSE, "marts.fct_orders", "One row per order. Each night adds a day.", "analytics",
    select=[
        "l.order_id", "l.customer_id", "l.order_date", "l.channel", "l.currency", "p.payment_method",
        "items bigint = sum(l.quantity)", "amount decimal(12,2) = sum(l.amount)",
    ],
    sources=[Source("l", STG_ORDER_LINES), Source("p", STG_PAYMENTS, "p.order_id = l.order_id", "left join")],
    where="l.order_date = {day}",
    group_by="l.order_id, l.customer_id, l.order_date, l.channel, l.currency, p.payment_method",
    rows=8_150,
    materialized="incremental",
    tests=(Test("unique", "order_id"), Test("not_null", "amount")),
)
REVENUE_TEST = Test("within_30_percent_of_weekly_average", "revenue_eur", "warn")
DAILY_REVENUE = derived_table(
    WAREHOUSE, "marts.daily_revenue", "Revenue in euros by day and country.", "finance",
    select=[
        "o.order_date", "c.country", "orders bigint = count(o.order_id)",
        "revenue_eur decimal(14,2) = sum(o.amount * x.eur_rate)",
        Since(SQL_CHANGE_DAY, "refunded_eur decimal(14,2) = coalesce(max(r.refunded_eur), 0)"),
    ],
    sources=[
        Source("o", FCT_ORDERS),
        Source("c", DIM_CUSTOMERS, "c.customer_id = o.customer_id"),
        Source("x", FX_RATES, "x.currency = o.currency and x.rate_date = o.order_date"),
        Source("r", STG_REFUNDS, "r.refund_date = o.order_date and r.country = c.country", "left join", SQL_CHANGE_DAY),
    ],
    group_by="o.order_date, c.country",
    rows=13_100,
    materialized="table",
    tests=(Test("not_null", "revenue_eur"), REVENUE_TEST),
)
CUSTOMER_VALUE = derived_table(
    WAREHOUSE, "marts.customer_value", "How often and how lately each customer ordered.", "growth",
    select=[
        "c.customer_id", "c.email_hash", "c.marketing_opt_in", "orders bigint = count(o.order_id)",
        "last_order_date date = max(o.order_date)",
    ],
    sources=[Source("c", DIM_CUSTOMERS), Source("o", FCT_ORDERS, "o.customer_id = c.customer_id")],
    group_by="c.customer_id, c.email_hash, c.marketing_opt_in",
    rows=371_000,
    materialized="table",
)
CAMPAIGN_FUNNEL = derived_table(
    WAREHOUSE, "marts.campaign_funnel", "Visitors and orders by campaign and day.", "growth",
    select=[
        "visit_date date = v.dt", "v.campaign", "visitors bigint = count(distinct v.customer_id)",
        "orders bigint = count(o.order_id)",
    ],
    sources=[
        Source("v", CAMPAIGN_VISITS),
        Source("o", FCT_ORDERS, "o.customer_id = v.customer_id and o.order_date = v.dt", "left join"),
    ],
    group_by="v.dt, v.campaign",
    rows=7_400,
    materialized="table",
)
REVENUE_DASHBOARD = derived_table(
    WAREHOUSE, "reporting.revenue_dashboard", "What the leadership's morning dashboard shows.", "finance",
    select=[
        "d.order_date", "orders bigint = sum(d.orders)", "revenue_eur decimal(14,2) = sum(d.revenue_eur)",
        "average_order_eur decimal(8,2) = sum(d.revenue_eur) / sum(d.orders)",
    ],
    sources=[Source("d", DAILY_REVENUE)],
    group_by="d.order_date",
    rows=935,
    materialized="table",
)
MODELS = (
    STG_ORDER_LINES, STG_PAYMENTS, STG_REFUNDS, DIM_CUSTOMERS, FCT_ORDERS, DAILY_REVENUE, CUSTOMER_VALUE,
    CAMPAIGN_FUNNEL, REVENUE_DASHBOARD,
)

REORDERS = derived_table(
    WAREHOUSE, "operations.reorders", "Products that have fallen below their reorder point.", "operations",
    select=["s.sku", "s.supplier", "quantity integer = 2 * s.reorder_point - s.on_hand"],
    sources=[Source("s", STOCK_LEVELS)],
    where="s.on_hand < s.reorder_point",
    rows=42,
)
SUPPLIER_EXPORT = derived_table(
    EXPORTS, "suppliers/reorders", "Purchase proposals for the buyers.", "operations",
    select=["r.*"], sources=[Source("r", REORDERS)], rows=42,
)
LEDGER_EXPORT = derived_table(
    EXPORTS, "finance/revenue_ledger", "Revenue by day and country, for the accountants.", "finance",
    select=["d.order_date", "d.country", "d.revenue_eur"], sources=[Source("d", DAILY_REVENUE)], rows=13_100,
)
CRM_EXPORT = derived_table(
    EXPORTS, "crm/win_back_audience", "Customers who agreed to email and have not ordered for 60 days.", "growth",
    select=["v.email_hash", "v.orders", "v.last_order_date"],
    sources=[Source("v", CUSTOMER_VALUE)],
    where="v.marketing_opt_in and v.last_order_date < {day} - 60",
    rows=54_000,
)
# fmt: on

# The bad load shrinks these. The tables built from them keep their row counts and get wrong figures.
SHRUNK_BY_BAD_LOAD = (lake.RAW_ORDERS, lake.ORDER_LINES, ORDER_LINES, FCT_ORDERS)
