"""The shop's services, and what each does to serve a request."""

from typing import NamedTuple

from graphapp.demo import lake, story, warehouse
from graphapp.demo.tables import Table


class Service(NamedTuple):
    namespace: str
    name: str
    version: str
    pods: int = 0  # With none, it runs on a host of its own.

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.name}"


class Use(NamedTuple):
    """A statement on a table, or a message to a topic."""

    operation: str
    table: Table
    milliseconds: float


class Outside(NamedTuple):
    """A call to someone who sends us no spans."""

    address: str
    milliseconds: float
    failing: float


class Handler(NamedTuple):
    service: Service
    route: str
    milliseconds: float  # Of its own work.
    steps: tuple["Handler | Use | Outside", ...]


class Flow(NamedTuple):
    handler: Handler
    a_minute: int
    until_minute: int = story.TRACED_MINUTES


class Claim(NamedTuple):
    """An edge that a person or an agent has asserted."""

    source: tuple[str, str]
    relation: str
    destination: tuple[str, str]
    provenance: str = "declared"


STOREFRONT = Service("shop", "storefront", "8.14.0", pods=2)
MOBILE_API = Service("shop", "mobile-api", "3.2.1", pods=1)
CHECKOUT = Service("shop", "checkout", "5.7.3", pods=2)
PAYMENTS = Service("shop", "payments", "2.9.0", pods=1)
DASHBOARD = Service("office", "dashboard", "1.4.2")
REPORTS_API = Service("office", "reports-api", "1.11.0")

# fmt: off
_CHARGE = Handler(PAYMENTS, "POST /charges", 12, (
    Outside("cards.example", 240, failing=0.02),
    Use("INSERT", lake.PAYMENTS, 6),
))
_PLACE_ORDER = Handler(CHECKOUT, "POST /orders", 25, (
    Use("INSERT", lake.ORDERS, 7),
    Use("INSERT", lake.ORDER_ITEMS, 9),
    _CHARGE,
))
_REVENUE = Handler(REPORTS_API, "GET /revenue", 30, (
    Use("SELECT", warehouse.REVENUE_DASHBOARD, 420),
    Use("SELECT", warehouse.DAILY_REVENUE, 310),
))
FLOWS = (
    Flow(Handler(STOREFRONT, "GET /products", 35, (Use("send", lake.CLICKSTREAM, 3),)), 12),
    Flow(Handler(STOREFRONT, "POST /checkout", 18, (_PLACE_ORDER,)), 4),
    Flow(Handler(MOBILE_API, "POST /v2/orders", 9, (_PLACE_ORDER,)), 2, story.MOBILE_STOPS_MINUTE),
    Flow(Handler(DASHBOARD, "GET /", 45, (_REVENUE,)), 2),
)
# fmt: on

CLAIMS = (
    Claim(("owner", "team:reporting"), "owns", ("service", REPORTS_API.id)),
    Claim(("owner", "team:checkout"), "owns", ("service", PAYMENTS.id)),
    Claim(("service", MOBILE_API.id), "depends_on", ("service", "shop/sign-in"), "agent"),
)
