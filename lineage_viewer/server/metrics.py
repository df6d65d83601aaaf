"""What this server process has done since it started. No label ever holds text that a user chose."""

from functools import cache
from typing import Any

from django.dispatch import receiver
from prometheus_client import CollectorRegistry, Counter, Histogram, Info, ProcessCollector, disable_created_metrics

from graphapp.store import signals
from lineage_viewer import __version__

_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)

disable_created_metrics()
registry = CollectorRegistry()
ProcessCollector(registry=registry)
Info("lineage_build", "The release", registry=registry).info({"version": __version__})

_requests = Counter("lineage_requests", "HTTP requests", ("method", "route", "status"), registry=registry)
_request_seconds = Histogram(
    "lineage_request_seconds",
    "From a request's first byte to its reply's last",
    ("method", "route"),
    buckets=_SECONDS,
    registry=registry,
)
_commit_seconds = Histogram(
    "lineage_commit_seconds", "Write transactions, with the wait for the lock", buckets=_SECONDS, registry=registry
)
_received = {
    kind: Counter(f"lineage_{kind}", f"The {kind} that this server received", ("outcome",), registry=registry)
    for kind in ("events", "spans")
}


@cache
def _series(metric: Counter | Histogram, *labels: str | int) -> Any:
    """Finding it by its labels costs more than adding to it."""
    return metric.labels(*labels)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _series(_requests, method, route, status).inc()
    _series(_request_seconds, method, route).observe(seconds)


@receiver(signals.committed)
def _time_commit(sender: None, seconds: float, **signal: Any) -> None:
    _commit_seconds.observe(seconds)


@receiver(signals.counted)
def _count(sender: str, outcomes: dict[str, int], **signal: Any) -> None:
    for outcome, count in outcomes.items():
        _series(_received[sender], outcome).inc(count)


# A series that starts at 1 would hide its first rise from rate().
for _kind in _received:
    signals.count(_kind)
