"""Write OpenLineage events of our own, and store them as a producer's would be."""

from collections.abc import Iterable
from typing import Any

import msgspec
from django.conf import settings

from graphapp.events.decoding import InvalidEvent
from graphapp.events.event import SCHEMA_DEFINITIONS, Facets
from graphapp.events.parse import parse_event
from graphapp.ingest.receiving.commits import commit
from graphapp.lineage.errors import BadQuestion
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.util.times import format_time

Document = dict[str, Any]

_PRODUCER = "urn:lineage-viewer:marquez-api"


def present(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def made_facets(**bodies: Any) -> Facets:
    origin = {"_producer": _PRODUCER, "_schemaURL": f"{SCHEMA_DEFINITIONS}BaseFacet"}
    return {name: origin | body for name, body in present(bodies).items()}


def named_as(named: DatasetRef | JobRef, facets: Facets | None = None) -> Document:
    return {"namespace": named.namespace, "name": named.name, "facets": facets or {}}


def mentions(datasets: Iterable[DatasetRef]) -> list[Document]:
    return [named_as(dataset) for dataset in datasets]


def event_of(schema: str, time: int, **parts: Any) -> Document:
    return {"eventTime": format_time(time), "producer": _PRODUCER, "schemaURL": SCHEMA_DEFINITIONS + schema, **parts}


def run_event(
    event_type: str,
    run_id: str,
    job: JobRef,
    time: int,
    *,
    of_run: Facets | None = None,
    of_job: Facets | None = None,
    **sides: Any,
) -> Document:
    run = {"runId": run_id, "facets": of_run or {}}
    return event_of("RunEvent", time, eventType=event_type, run=run, job=named_as(job, of_job), **sides)


def send(events: list[Document], sender: str) -> None:
    try:
        parsed = [parse_event(msgspec.json.encode(event), settings.LINEAGE_LIMITS) for event in events]
    except InvalidEvent as error:
        raise BadQuestion(f"This makes an event that cannot be stored: {error}.") from None
    commit(parsed, sender)
