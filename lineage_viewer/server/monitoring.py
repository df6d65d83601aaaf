"""/healthz and /metrics."""

from collections.abc import Iterator

from django.db.models import Max, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from graphapp.access.caller import Role, current_caller
from graphapp.ingest.receiving import spool
from graphapp.models import EventCount, HeldEvent, KafkaPosition, RejectedMessage, Store, Upload
from graphapp.models.db import disk_space
from graphapp.operations import rebuild_state
from graphapp.operations.uploads import UNFINISHED
from graphapp.operations.workers import heartbeats
from graphapp.util.times import now_micros
from lineage_viewer.server.metrics import registry
from lineage_viewer.server.probes import Probe
from lineage_viewer.server.replies import refusal

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
_KAFKA_GIVEN_UP = 600 * 10**6


def _measure_store() -> list[GaugeMetricFamily]:
    events = EventCount.objects.aggregate(all=Sum("events"))["all"] or 0
    waiting = Upload.objects.filter(state__in=UNFINISHED).count()
    return [
        GaugeMetricFamily("lineage_store_bytes", "The size of the database", disk_space.store_bytes()),
        GaugeMetricFamily("lineage_store_events", "Events in the store, however they came", events),
        GaugeMetricFamily("lineage_uploads_waiting", "Uploads that are queued or being imported", waiting),
        GaugeMetricFamily("lineage_held_events", "Events whose token lacks a right", HeldEvent.objects.count()),
        GaugeMetricFamily("lineage_workers_alive", "Workers with a recent heartbeat", heartbeats.count_alive()),
        GaugeMetricFamily("lineage_rebuild_running", "1 during a rebuild", rebuild_state.is_running()),
        *_measure_kafka(),
    ]


def _measure_kafka() -> list[GaugeMetricFamily]:
    """From the store, so any server tells of every consumer. Partitions that are no longer read are left out."""
    last_seen = KafkaPosition.objects.aggregate(last=Max("seen_at"))["last"]
    if last_seen is None:
        return []
    lag = KafkaPosition.objects.filter(seen_at__gt=last_seen - _KAFKA_GIVEN_UP).aggregate(all=Sum("lag"))["all"]
    silence = (now_micros() - last_seen) / 10**6
    return [
        GaugeMetricFamily("lineage_kafka_lag", "Messages not yet stored, when a consumer last looked", lag),
        GaugeMetricFamily("lineage_kafka_silent_seconds", "Since a consumer last looked", silence),
        GaugeMetricFamily("lineage_kafka_rejected", "Rejected messages that are kept", RejectedMessage.objects.count()),
    ]


_reading = Probe(Store.objects.exists)
_measuring = Probe(_measure_store)


class _StoreGauges(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = _measuring.ask()
        yield GaugeMetricFamily("lineage_database_up", "1 if the database answered in time", gauges is not None)
        yield from gauges or ()
        events, size = spool.usage()
        yield GaugeMetricFamily("lineage_spool_events", "Events that wait on this server for the database", events)
        yield GaugeMetricFamily("lineage_spool_bytes", "The disk that they take", size)


registry.register(_StoreGauges())


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    if _reading.ask() is None:
        return refusal(503, "The database does not answer.")
    return JsonResponse({"status": "ok"})


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    current_caller().require(Role.READ)  # the figures are of the whole store
    return HttpResponse(generate_latest(registry), content_type=_TEXT_FORMAT)
