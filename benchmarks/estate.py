"""Whether the home page, the map, search and the lists cost the same at 20,000 datasets as at 2,000.

    python -m benchmarks.estate [--repeats 7] [--database postgres]

Each question follows a post, and the two servers take turns. A fourth night then gives each dataset a rhythm, which
the clock has long overtaken, and the questions about health are asked again. Exits with 1 if a ratio is above 2.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from benchmarks import many_viewers
from benchmarks.bench import DATABASES
from benchmarks.processes import finish, wait_until_idle
from benchmarks.stores import Store, analyze
from benchmarks.table import print_table
from tests.support.browser import launch_chromium, open_page
from tests.support.postgres import Postgres
from tests.support.server import Server

SIZES = (2_000, 20_000)
NIGHTS = 3
FIRST_NIGHT = datetime(2026, 3, 1, tzinfo=UTC)
LAYERS = (
    ("postgres://shop-db:5432", "{area}.{thing}"),
    ("s3://lake", "raw/{area}/{thing}"),
    ("snowflake://acme", "staging.{area}.stg_{thing}"),
    ("snowflake://acme", "core.{area}.fct_{thing}"),
    ("snowflake://acme", "marts.{area}.{thing}_daily"),
    ("bigquery", "reports.{area}.{thing}_report"),
)
AREAS = ["sales", "finance", "billing", "support", "growth", "supply", "risk", "people"]
THINGS = [
    "orders",
    "customers",
    "payments",
    "invoices",
    "tickets",
    "sessions",
    "shipments",
    "refunds",
    "products",
    "accounts",
    "visits",
    "plans",
]
QUESTIONS = (
    "/",
    "/incidents",
    "/api/v1/stale?limit=100",
    "/api/v1/map",
    "/api/v1/map?group=owner",
    "/api/v1/map?colour=freshness",
    "/api/v1/find?q=orders",
    "/api/v1/find?q=fct_refunds_3",
    "/api/v1/find?q=stg_plans_1.amount",
    "/api/v1/find?q=shipmnets",
    "/datasets",
    "/datasets?tag=pii",
    "/datasets?owner=team-sales_0",
    "/jobs",
    "/labels",
)
QUESTIONS_WHEN_LATE = (
    "/",
    "/incidents",
    "/api/v1/stale?limit=100",
    "/api/v1/attention?limit=100",
    "/api/v1/map",
    "/datasets",
    "/jobs",
    "/dataset?nodeId=dataset:s3://lake:raw/sales_0/orders_0",
)

Times = dict[str, list[list[float]]]  # by question and server, each in milliseconds


def estate(datasets: int, nights: int = NIGHTS) -> Iterator[dict[str, Any]]:
    """Areas of a company, each with six layers of tables. Most read within their area, and a few from others."""
    chance = random.Random(datasets)
    areas = [f"{AREAS[n % len(AREAS)]}_{n // len(AREAS)}" for n in range(max(1, round(datasets**0.5 / 3)))]
    width = max(1, datasets // len(LAYERS) // len(areas))

    def table(layer: int, area: str, number: int) -> dict[str, Any]:
        namespace, pattern = LAYERS[layer]
        thing = f"{THINGS[number % len(THINGS)]}_{number // len(THINGS)}"
        return {"namespace": namespace, "name": pattern.format(area=area, thing=thing)}

    steps = []
    for layer, area, number in ((la, a, n) for la in range(1, len(LAYERS)) for a in areas for n in range(width)):
        inputs = [table(layer - 1, area, number)]
        if layer > 2:
            inputs.append(
                table(layer - 1, chance.choice(areas) if chance.random() < 0.03 else area, chance.randrange(width))
            )
        columns = ["id", f"{THINGS[number % len(THINGS)]}_key", "amount", "updated_at"]
        facets = {
            "schema": {"fields": [{"name": name, "type": "INT"} for name in columns]},
            "ownership": {"owners": [{"name": f"team-{area}"}]},
            **({"tags": {"tags": [{"key": "pii", "value": "true"}]}} if number % 25 == 1 else {}),
        }
        steps.append((layer, areas.index(area), inputs, table(layer, area, number) | {"facets": facets}))
    for night in range(nights):
        for number, (layer, area, inputs, output) in enumerate(steps):
            start = FIRST_NIGHT + timedelta(
                days=night, minutes=60 * layer + area * 50 // len(areas), seconds=number % 60
            )
            fails = night == nights - 1 and number % (len(steps) // 4 + 1) == 7
            sql = f"insert into {output['name']} select id, amount from {' join '.join(one['name'] for one in inputs)}"
            for event_type, minutes in (("START", 0), ("FAIL" if fails else "COMPLETE", 2)):
                yield {
                    "eventType": event_type,
                    "eventTime": (start + timedelta(minutes=minutes)).isoformat(),
                    "run": {"runId": f"run-{night}-{number}"},
                    "job": {"namespace": "etl", "name": f"build.{output['name']}", "facets": {"sql": {"query": sql}}},
                    "inputs": inputs,
                    "outputs": [output | {"outputFacets": {"outputStatistics": {"rowCount": 1000 + number + night}}}],
                }


def _post_a_run(server: Server, nights: int, number: int) -> None:
    """The first job runs once more, which voids whatever is kept only until the store changes."""
    events = estate(SIZES[0], 1)
    when = (FIRST_NIGHT + timedelta(days=nights - 1, hours=12, seconds=number)).isoformat()
    run = {"runId": f"again-{nights}-{number}"}
    server.post_events([next(events) | {"eventType": "COMPLETE", "eventTime": when, "run": run}])


def measure(servers: list[Server], nights: int, questions: tuple[str, ...], repeats: int) -> Times:
    """The first time of each is that of a server that has just started, or has just had a night's events."""
    times: Times = defaultdict(lambda: [[] for _ in servers])
    with launch_chromium() as browser:
        for repeat in range(repeats + 1):
            for place, server in enumerate(servers):
                _post_a_run(server, nights, repeat * 100)
                with open_page(browser) as page:
                    page.goto(f"{server.url}/map")
                    page.wait_for_selector("#viewer[data-state=ready]")
                    times["The page /map, until it is drawn"][place].append(page.evaluate("performance.now()"))
            for number, question in enumerate(questions, 1):
                for place, server in enumerate(servers):
                    _post_a_run(server, nights, repeat * 100 + number)
                    started = time.perf_counter()
                    server.get(question).raise_for_status()
                    times[f"`{question}`"][place].append((time.perf_counter() - started) * 1000)
    return times


def _next_night(size: int) -> Iterator[dict[str, Any]]:
    return islice(estate(size, NIGHTS + 1), sum(1 for _ in estate(size)), None)


def _ingest(store: Store, events: Iterator[dict[str, Any]]) -> None:
    lines = [msgspec.json.encode(event) + b"\n" for event in events]
    (file := store.folder / "events.jsonl").write_bytes(b"".join(lines))
    finish(store.start("ingest", file))
    if store.url:
        analyze(store.url)


def _make_late(store: Store, server: Server, size: int) -> None:
    _ingest(store, _next_night(size))
    if server.get("/api/v1/attention?limit=0").json()["totalCounts"]["overdue"] < 0.8 * size:
        raise SystemExit("Four nights no longer make nearly every written dataset late.")
    wait_until_idle(server.process.pid)


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the map, search and the lists at two sizes.")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres(durable=True))) if options.database == "postgres" else None
        stores = [Store(Path(folder, str(size)), postgres and postgres.create_database()) for size in SIZES]
        for size, store in zip(SIZES, stores, strict=True):
            store.folder.mkdir()
            _ingest(store, estate(size))
            store.await_saved_health()
        servers = [stack.enter_context(store.serving()) for store in stores]
        on = f"on {DATABASES[options.database]}"
        status = report(f"A large estate, {on}", measure(servers, NIGHTS, QUESTIONS, options.repeats))
        viewers = many_viewers.measure(servers[-1], _next_night(SIZES[-1]))
        print_table(f"Viewers of the home page, at {SIZES[-1]:,} datasets, {on}", viewers)
        for size, store, server in zip(SIZES, stores, servers, strict=True):
            _make_late(store, server, size)
        when_late = measure(servers, NIGHTS + 1, QUESTIONS_WHEN_LATE, options.repeats)
        return status | report(f"When every dataset is late, {on}", when_late)


def report(title: str, times: Times) -> int:
    print(f"\n### {title}\n")
    print("| Question | 2,000 | 20,000 | Ratio | First time, 2,000 and 20,000 |\n|---|---|---|---|---|")
    ratios = []
    for question, (small, large) in times.items():
        few, many = statistics.median(small[1:]), statistics.median(large[1:])
        ratios.append(many / few)
        first = f"{small[0]:,.0f} and {large[0]:,.0f} ms"
        print(f"| {question} | {few:,.0f} ms | {many:,.0f} ms | {ratios[-1]:.1f} | {first} |")
    return int(max(ratios) > 2)


if __name__ == "__main__":
    sys.exit(main())
