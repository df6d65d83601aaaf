"""Builders for events, and a way to store them through the ordinary ingest path."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from graphapp.events.records import Record
from graphapp.ingest.receiving.importer import import_records

FIXTURES = Path(__file__).parent.parent / "fixtures"
PUBLIC_EVENTS = Path(__file__).parents[3] / "shared" / "events" / "public"
ORIGIN = datetime(2026, 3, 1, tzinfo=UTC)

needs_public_events = pytest.mark.skipif(
    not PUBLIC_EVENTS.is_dir(), reason="OpenLineage's compatibility events are not in ../shared/events/public"
)

STREAMING = {"jobType": {"processingType": "STREAMING", "integration": "FLINK"}}


def at(minute):
    """The time this many minutes into 1 March 2026."""
    return (ORIGIN + timedelta(minutes=minute)).isoformat().replace("+00:00", "Z")


def dataset(
    name,
    namespace="db",
    *,
    label=None,
    columns=None,
    rows=None,
    lifecycle=None,
    view=False,
    link=None,
    partitions=None,
    **facets,
):
    """`link` is (namespace, name, type)."""
    if label is not None:
        facets["version"] = {"datasetVersion": label}
    if columns is not None:
        facets["schema"] = {"fields": [{"name": column, "type": "INT"} for column in columns]}
    if lifecycle:
        facets["lifecycleStateChange"] = {"lifecycleStateChange": lifecycle}
    if partitions:
        named = [{"dimensions": {"dt": partition}} for partition in partitions]
        facets["subset"] = {"inputCondition": {"type": "partition", "partitions": named}}
    if view:
        facets["datasetType"] = {"datasetType": "VIEW"}
    if link:
        facets["symlinks"] = {"identifiers": [dict(zip(("namespace", "name", "type"), link, strict=True))]}
    statistics = {} if rows is None else {"outputFacets": {"outputStatistics": {"rowCount": rows}}}
    return {"namespace": namespace, "name": name, "facets": facets, **statistics}


def _datasets(items):
    return [dataset(item) if isinstance(item, str) else item for item in items]


def job_event(job, minute, inputs=(), outputs=(), *, job_facets=None, sql=None):
    facets = {**(job_facets or {}), **({"sql": {"query": sql}} if sql else {})}
    return {
        "eventTime": None if minute is None else at(minute),
        "job": {"namespace": "etl", "name": job, "facets": facets},
        "inputs": _datasets(inputs),
        "outputs": _datasets(outputs),
    }


def event(event_type, run_id, job, minute, inputs=(), outputs=(), *, run_facets=None, parent=None, **job_options):
    """A run event of a job in `etl`. A dataset given as a string is in `db`. `parent` is (run id, job)."""
    facets = dict(run_facets or {})
    if parent:
        facets["parent"] = {"run": {"runId": parent[0]}, "job": {"namespace": "etl", "name": parent[1]}}
    run = {"eventType": event_type, "run": {"runId": run_id, "facets": facets}}
    return run | job_event(job, minute, inputs, outputs, **job_options)


def run(run_id, job, start, end, inputs=(), outputs=(), *, outcome="COMPLETE", **options):
    return [
        event("START", run_id, job, start, inputs, outputs, **options),
        event(outcome, run_id, job, end, inputs, outputs, **options),
    ]


def dataset_event(minute, described):
    return {"eventTime": at(minute), "dataset": described}


def ingest(*groups):
    """Store events, or lists of them. Fails if any is rejected, and returns the report."""
    events = [item for group in groups for item in (group if isinstance(group, list) else [group])]
    records = [Record(json.dumps(item).encode(), "test", f"index {index}") for index, item in enumerate(events)]
    report = import_records(records, sender="test")
    assert report.rejections == []
    return report


def captured(name):
    """The events of a file in tests/fixtures."""
    return [json.loads(line) for line in (FIXTURES / name).read_text().splitlines()]


def public(folder):
    return [json.loads(path.read_text()) for path in sorted((PUBLIC_EVENTS / folder).glob("*.json"))]
