"""Store spans through /v1/traces, and derive an hour's relationships: python -m benchmarks.spans [--help]."""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import msgspec
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.client import Client
from benchmarks.stores import Store, analyze
from benchmarks.table import Row, Target, note, print_table
from tests.support.postgres import Postgres

HOUR_NS = 3600 * 10**9
MEASURED_HOUR = 1_772_445_600 * 10**9
QUESTION = {"from": "2026-03-02T10:00:00Z", "to": "2026-03-02T10:59:59Z", "limit": 100_000}
SERVICES, INSTANCES = 20, 3
SPANS_PER_TRACE = 5
SPANS_PER_REQUEST = 512  # the SDKs' default
DATABASE = {"db.system.name": "postgresql", "db.namespace": "shop", "server.address": "db", "server.port": 5432}
TABLES = [{"namespace": "postgres://db:5432", "name": f"shop.public.t{number}"} for number in range(SERVICES)]


def _describe(pairs: object, attributes: dict[str, str | int]) -> None:
    for key, value in attributes.items():
        pairs.add(key=key, value={"int_value" if isinstance(value, int) else "string_value": value})


def _trace(chance: random.Random, start: int) -> Iterator[tuple[int, Span]]:
    """A request to one service, which calls another, which queries a table. Each span comes with its service."""
    trace_id, parent_id, front = chance.randbytes(16), b"", chance.randrange(SERVICES)
    back = (front + chance.randint(1, 3)) % SERVICES
    http = {"http.request.method": "GET", "url.path": f"/orders/{start % 10**6}", "http.response.status_code": 200}
    query = {"db.collection.name": f"t{back}", "db.query.text": f"SELECT * FROM t{back} WHERE id = $1"}
    for service, kind, attributes in (
        (front, Span.SPAN_KIND_SERVER, http),
        (front, Span.SPAN_KIND_CLIENT, http | {"server.address": f"service-{back}"}),
        (back, Span.SPAN_KIND_SERVER, http),
        (back, Span.SPAN_KIND_INTERNAL, {"code.function.name": "load_order"}),
        (back, Span.SPAN_KIND_CLIENT, DATABASE | query),
    ):
        span = Span(trace_id=trace_id, span_id=chance.randbytes(8), parent_span_id=parent_id, name="GET", kind=kind)
        span.start_time_unix_nano, span.end_time_unix_nano = start, start + chance.randrange(10**9)
        span.status.code = 2 if chance.random() < 0.02 else 0
        _describe(span.attributes, attributes)
        parent_id = span.span_id
        yield service, span


def requests_of_hour(hour: int, spans: int) -> Iterator[bytes]:
    """As a Collector batches them: many resources to a request."""
    chance, traces = random.Random(hour), spans // SPANS_PER_TRACE
    per_request = SPANS_PER_REQUEST // SPANS_PER_TRACE
    for first in range(0, traces, per_request):
        request, scopes = ExportTraceServiceRequest(), {}
        for index in range(first, min(first + per_request, traces)):
            instance = chance.randrange(INSTANCES)
            for service, span in _trace(chance, MEASURED_HOUR + hour * HOUR_NS + index * HOUR_NS // traces):
                if (pod := f"{service}-{instance}") not in scopes:
                    group = request.resource_spans.add()
                    names = {"service.name": f"service-{service}", "service.instance.id": pod, "k8s.pod.uid": pod}
                    _describe(group.resource.attributes, names | {"k8s.node.name": f"node-{instance}"})
                    scopes[pod] = group.scope_spans.add()
                scopes[pod].spans.append(span)
        yield request.SerializeToString()


def _cpu_seconds(store: Store, server_pid: int) -> float:
    """The server's, and that of its connections' PostgreSQL processes."""
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    pids = [server_pid, *(pid for (pid,) in (store.fetch(f"{others} AND usename IS NOT NULL") if store.url else ()))]
    ticks = sum(int(n) for pid in pids for n in Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def measure(store: Store, spans: int, repeats: int) -> Iterator[Row]:
    with store.serving() as server:
        server.post_events({"eventTime": "2026-03-01T00:00:00Z", "dataset": table} for table in TABLES)

        def clocks() -> tuple[float, float]:
            return time.perf_counter(), _cpu_seconds(store, server.process.pid)

        def timed(requests: list[bytes | None]) -> tuple[float, float]:
            """Seconds, and CPU seconds. None asks the question."""
            client = Client(server.url, {"Content-Type": "application/x-protobuf"})  # an idle connection is closed
            before = clocks()
            for body in requests:
                client.demand("POST", "/v1/traces", body) if body else client.get("/api/v1/relationships", QUESTION)
            after = clocks()
            return after[0] - before[0], after[1] - before[1]

        def ask() -> tuple[bytes, float, float]:
            if store.url:
                analyze(store.url)
            answer = Client(server.url).get("/api/v1/relationships", QUESTION).body
            return answer, *map(median, zip(*(timed([None]) for _ in range(repeats)), strict=True))

        first = timed([*requests_of_hour(0, spans)])
        answer, seconds, cpu = ask()
        rows = msgspec.json.decode(answer)["relationships"]
        if sum(row["request_count"] for row in rows if row["rel_type"] == "calls") != 2 * spans // SPANS_PER_TRACE:
            raise SystemExit("The answer does not count every call that was sent.")
        note(f"storing {10 * spans:,} more spans, in the five hours on each side")
        last = [timed([*requests_of_hour(hour, spans)]) for hour in range(-5, 6) if hour][-1]
        later_answer, later_seconds, later_cpu = ask()
        if later_answer != answer:
            raise SystemExit("Spans outside the hour changed the answer.")
    for title, (wall, busy) in (("into an empty store", first), (f"after {10 * spans:,} others", last)):
        yield Row(f"Storing {title}", spans / wall, "spans/s", target=Target("≥", 5000))
        yield Row("The same, by CPU time", spans / busy, "spans/s", target=Target("≥", 5000))
    yield Row(f"An hour of {spans:,} spans, {len(rows):,} rows", seconds, "s", target=Target("≤", 1))
    yield Row("The same, by CPU time", cpu, "s", target=Target("≤", 1))
    yield Row("With ten times as many outside it", later_seconds, "s", seconds, "without", Target("≤", 1.2))
    yield Row("The same, by CPU time", later_cpu, "s", cpu, "without", Target("≤", 1.2))
    yield Row("Disk a span", store.disk_bytes() / (11 * spans), "bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=100_000, help="in each hour")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="by default both")
    options = parser.parse_args()
    for database in [options.database] if options.database else ["sqlite", "postgres"]:
        with ExitStack() as cleanup:
            store = Store(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
            if database == "postgres":
                store.url = cleanup.enter_context(closing(Postgres(durable=True))).create_database()
            title = "PostgreSQL" if store.url else "SQLite"
            print_table(f"Spans on {title}", [*measure(store, options.spans, options.repeats)])


if __name__ == "__main__":
    main()
