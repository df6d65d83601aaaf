"""Stores the demo's traces and declared edges."""

from datetime import UTC, date, datetime, time, timedelta

import msgspec
from django.conf import settings

from graphapp.demo import generate_traces, story
from graphapp.demo.services import CLAIMS
from graphapp.entities.declared_edges import assert_edge
from graphapp.entities.ids import EntityRef
from graphapp.events.otlp import read_request
from graphapp.ingest.spans import store_spans


def load_services(end: date) -> None:
    requests = (msgspec.json.encode(request) for request in generate_traces(end))
    store_spans([span for request in requests for span in read_request(request, True, settings.LINEAGE_LIMITS).spans])
    first_day = datetime.combine(end - timedelta(days=story.FIRST_DAY), time.min, UTC)
    for source, relation, destination, provenance in CLAIMS:
        ends = EntityRef(*source), EntityRef(*destination)
        assert_edge(*ends, relation, provenance=provenance, valid_from=int(first_day.timestamp()) * 10**6)
