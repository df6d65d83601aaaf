"""Time a pattern over many dated paths, and suggestions over many names: python -m benchmarks.aliases [PATHS] [NAMES]

Times are CPU seconds on SQLite, in a scratch store.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import django

_START = datetime(2020, 1, 1, tzinfo=UTC)


def _event(job: str, number: int, inputs: list[str], outputs: list[str]) -> dict[str, Any]:
    return {
        "eventType": "COMPLETE",
        "eventTime": (_START + timedelta(hours=number, minutes=len(job))).isoformat(),
        "run": {"runId": f"{job}-{number}"},
        "job": {"namespace": "etl", "name": job},
        "inputs": [{"namespace": "s3://lake", "name": name} for name in inputs],
        "outputs": [{"namespace": "s3://lake", "name": name} for name in outputs],
    }


def _hour(number: int) -> list[dict[str, Any]]:
    path = f"{_START + timedelta(hours=number):events/dt=%Y-%m-%d/hour=%H}"
    return [_event("load", number, ["source"], [path]), _event("report", number, [path], ["report"])]


def _timed(what: str, work: Callable[[], object]) -> None:
    started = time.process_time()
    work()
    print(f"{time.process_time() - started:8.3f} s  {what}", flush=True)


def measure(paths: int, names: int) -> None:
    from django.core.management import call_command
    from django.test import Client

    from graphapp.curation.aliases import declaring
    from graphapp.events.records import Record
    from graphapp.ingest.aliases import rule_changes
    from graphapp.ingest.receiving.importer import import_records

    def ingest(events: list[dict[str, Any]]) -> None:
        import_records((Record(json.dumps(event).encode(), "benchmark", "") for event in events), sender="benchmark")

    def get(path: str) -> None:
        assert client.get(path).status_code == 200, path

    def apply(what: str) -> None:
        steps = []
        while not rule_changes.is_done():
            started = time.process_time()
            rule_changes.step()
            steps.append(time.process_time() - started)
        print(f"{sum(steps):8.3f} s  {what}, in {len(steps)} transactions of at most {max(steps):.2f} s", flush=True)

    call_command("migrate", verbosity=0)
    client = Client(HTTP_HOST="localhost")
    ingest([event for number in range(paths) for event in _hour(number)])
    tables = [f"db.table_{number}" for number in range(names - paths)]
    ingest([_event("fill", start, tables[start : start + 100], []) for start in range(0, len(tables), 100)])
    get("/api/v1/graph?nodeId=job:etl:fill&maxNodes=5")
    _timed(f"suggestions among {names:,} names", lambda: get("/api/v1/aliases/suggestions"))
    rule = declaring.make_rule("pattern", "s3://lake", "events/dt=*/hour=*")
    _timed("preview", lambda: get(f"/api/v1/aliases/preview?kind=pattern&namespace={rule.namespace}&name={rule.name}"))
    alias, _ = declaring.declare(rule)
    apply(f"fold {paths:,} paths")
    _timed("ingest one more path", lambda: ingest(_hour(paths)))
    for route in ("/api/v1/graph", "/api/v1/timeline", "/dataset"):
        for node in ("events", "events@latest"):
            path = f"{route}?nodeId=dataset:s3://lake:{node}"
            _timed(path, lambda path=path: get(path))  # type: ignore[misc]
    declaring.undo(alias.id)
    apply("undo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("LINEAGE_DATABASE_URL", None)
        os.environ |= {"LINEAGE_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "lineage_viewer.settings"}
        django.setup()
        measure(*[*map(int, sys.argv[1:]), *(20_000, 100_000)[len(sys.argv) - 1 :]])
