"""The operational databases, the Kafka topics, and the Iceberg lake that Spark fills from them."""

from graphapp.demo.story import SCHEMA_CHANGE_DAY
from graphapp.demo.tables import Since, Source, System, Table, derived_table, source_table

SHOP = System("postgres://shop-db.larkspur.example:5432", "shop")
ERP = System("postgres://erp-db.larkspur.example:5432", "erp")
KAFKA = System("kafka://kafka.larkspur.example:9092")
LAKE = System("hive://metastore.larkspur.example:9083")
LAKE_BUCKET = "s3://larkspur-lake"

# fmt: off
ORDERS = source_table(
    SHOP, "public.orders", "One row per checkout.", "checkout",
    "order_id bigint", "customer_id bigint", "status varchar", "channel varchar", "currency varchar",
    "placed_at timestamp", Since(SCHEMA_CHANGE_DAY, "discount_code varchar"),
)
ORDER_ITEMS = source_table(
    SHOP, "public.order_items", "The bags and brewers in each order.", "checkout",
    "order_id bigint", "product_id bigint", "quantity integer", "unit_price_cents integer", "created_at timestamp",
)
PAYMENTS = source_table(
    SHOP, "public.payments", "Card and wallet charges.", "checkout",
    "payment_id bigint", "order_id bigint", "method varchar", "state varchar", "amount_cents integer",
    "charged_at timestamp",
)
REFUNDS = source_table(
    SHOP, "public.refunds", "Money returned to customers.", "support",
    "refund_id bigint", "amount_eur_cents integer", "country varchar", "refunded_at timestamp",
)
CUSTOMERS = source_table(
    SHOP, "public.customers", "Accounts, with contact details.", "accounts",
    "customer_id bigint", "email varchar", "country varchar", "marketing_opt_in boolean", "signed_up_at timestamp",
)
PRODUCTS = source_table(
    SHOP, "public.products", "The catalogue.", "merchandising",
    "product_id bigint", "sku varchar", "title varchar", "category varchar", "origin varchar",
)
FX_RATES = source_table(
    ERP, "public.fx_rates", "Daily exchange rates to the euro.", "finance",
    "currency varchar", "rate_date date", "eur_rate decimal(12,6)",
)
STOCK_LEVELS = source_table(
    ERP, "public.stock_levels", "Stock at the roastery.", "operations",
    "sku varchar", "supplier varchar", "on_hand integer", "reorder_point integer",
)
CLICKSTREAM = source_table(
    KAFKA, "clickstream", "Page views and clicks from the shop.", "growth",
    "session_id varchar", "customer_id bigint", "page varchar", "campaign varchar", "event_time timestamp",
)

SESSIONS = derived_table(
    KAFKA, "web_sessions", "Each visit so far, keyed by session.", "growth",
    select=[
        "c.session_id",
        "customer_id bigint = max(c.customer_id)",
        "campaign varchar = min(c.campaign)",
        "page_views bigint = count(c.page)",
        "started_at timestamp = min(c.event_time)",
    ],
    sources=[Source("c", CLICKSTREAM)],
    group_by="c.session_id",
)


def _daily_copy(name: str, source: Table, time_column: str, rows: int) -> Table:
    return derived_table(
        LAKE, name, f"Each day's rows of {source.sql_name}.", "data-platform",
        select=["s.*", f"dt date = cast(s.{time_column} as date)"],
        sources=[Source("s", source)],
        where=f"cast(s.{time_column} as date) = {{day}}",
        rows=rows,
    )


RAW_ORDERS = _daily_copy("raw.orders", ORDERS, "placed_at", 8_400)
RAW_ORDER_ITEMS = _daily_copy("raw.order_items", ORDER_ITEMS, "created_at", 19_300)
RAW_PAYMENTS = _daily_copy("raw.payments", PAYMENTS, "charged_at", 8_750)
RAW_SESSIONS = _daily_copy("raw.sessions", SESSIONS, "started_at", 212_000)
RAW_CUSTOMERS = derived_table(
    LAKE, "raw.customers", "Accounts, with the email address hashed.", "data-platform",
    select=[
        "c.customer_id", "email_hash varchar = sha2(lower(c.email), 256)", "c.country", "c.marketing_opt_in",
        "c.signed_up_at",
    ],
    sources=[Source("c", CUSTOMERS)],
    rows=486_000,
)
RAW_PRODUCTS = derived_table(
    LAKE, "raw.products", "The catalogue as of last night.", "data-platform",
    select=["p.*"], sources=[Source("p", PRODUCTS)], rows=640,
)
ORDER_LINES = derived_table(
    LAKE, "curated.order_lines", "One row per product in an order that was not cancelled.", "data-platform",
    select=[
        "o.order_id", "o.customer_id", "o.channel", "o.currency", "o.discount_code", "p.sku", "p.category",
        "i.quantity", "amount_cents bigint = i.quantity * i.unit_price_cents", "o.dt",
    ],
    sources=[
        Source("o", RAW_ORDERS),
        Source("i", RAW_ORDER_ITEMS, "i.order_id = o.order_id and i.dt = o.dt"),
        Source("p", RAW_PRODUCTS, "p.product_id = i.product_id"),
    ],
    where="o.dt = {day} and o.status <> 'cancelled'",
    rows=18_700,
)
CAMPAIGN_VISITS = derived_table(
    LAKE, "curated.campaign_visits", "Visits by campaign and customer.", "growth",
    select=[
        "s.campaign", "s.customer_id", "visits bigint = count(s.session_id)", "page_views bigint = sum(s.page_views)",
        "s.dt",
    ],
    sources=[Source("s", RAW_SESSIONS)],
    where="s.dt = {day}",
    group_by="s.campaign, s.customer_id, s.dt",
    rows=61_000,
)
# fmt: on
