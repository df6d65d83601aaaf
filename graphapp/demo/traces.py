"""The services' spans, as OTLP's JSON."""

import random
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

from graphapp.demo import story
from graphapp.demo.facets import Json
from graphapp.demo.services import FLOWS, PAYMENTS, Handler, Outside, Service, Use

_SERVER, _CLIENT, _PRODUCER = 2, 3, 4
_ERROR = 2
_MILLISECOND = 1_000_000
_MINUTE = 60_000 * _MILLISECOND
_NETWORK = _MILLISECOND
_TIMEOUT = 3000 * _MILLISECOND
_DATABASES = {"postgres": "postgresql", "redshift": "aws.redshift"}
_HOSTS = {"redshift": "larkspur.c7example.eu-west-1.redshift.amazonaws.com"}


class _Instance(NamedTuple):
    service: Service
    number: int


class _Span(NamedTuple):
    instance: _Instance
    trace: str
    id: str
    parent: str
    start: int


def generate_traces(end: date, seed: int = 1) -> Iterator[Json]:
    """An export request a day. The last holds the whole traced hour, and each earlier one a sample of it."""
    dice = random.Random(seed)
    for day in reversed(range(story.DAYS)):
        begins = int(datetime.combine(end - timedelta(days=day), story.TRACED_HOUR, UTC).timestamp()) * 10**9
        tracer = _Tracer(dice)
        for minute in range(1 if day else story.TRACED_MINUTES):
            tracer.down = {PAYMENTS} if minute in story.PAYMENTS_DOWN_MINUTES else set()
            for flow in FLOWS:
                count = 1 if day else max(1, round(flow.a_minute * dice.uniform(0.7, 1.3)))
                for _ in range(count * (minute < flow.until_minute)):
                    start = begins + minute * _MINUTE + int(dice.uniform(0, 0.9) * _MINUTE)
                    tracer.serve(flow.handler, f"{dice.getrandbits(128):032x}", "", start)
        yield tracer.request()


class _Tracer:
    """Each step returns when it ended, in nanoseconds, and whether it failed."""

    def __init__(self, dice: random.Random) -> None:
        self.down: set[Service] = set()
        self._dice = dice
        self._spans: dict[_Instance, list[Json]] = {}

    def request(self) -> Json:
        return {
            "resourceSpans": [
                {"resource": {"attributes": _attributes(_resource(instance))}, "scopeSpans": [{"spans": spans}]}
                for instance, spans in self._spans.items()
            ]
        }

    def serve(self, handler: Handler, trace: str, parent: str, start: int) -> tuple[int, bool]:
        instance = _Instance(handler.service, self._dice.randrange(handler.service.pods or 1))
        span = _Span(instance, trace, self._new_id(), parent, start)
        now, failed = start + self._about(handler.milliseconds), False
        for step in handler.steps:
            child = _Span(instance, trace, self._new_id(), span.id, now)
            if isinstance(step, Handler):
                now, failed = self._call(child, step)
            else:
                now, failed = self._use(child, step) if isinstance(step, Use) else self._call_outside(child, step)
            if failed:
                break
        status = {"http.response.status_code": 502 if failed else 200}
        return self._end(span, _SERVER, handler.route, now, failed, status)

    def _call(self, span: _Span, callee: Handler) -> tuple[int, bool]:
        end, failed = span.start + _TIMEOUT, True
        if callee.service not in self.down:
            end, failed = self.serve(callee, span.trace, span.id, span.start + _NETWORK)
        return self._end(span, _CLIENT, callee.route, end + _NETWORK, failed, {"peer.service": callee.service.id})

    def _call_outside(self, span: _Span, callee: Outside) -> tuple[int, bool]:
        end, failed = span.start + self._about(callee.milliseconds), self._dice.random() < callee.failing
        return self._end(span, _CLIENT, "POST", end, failed, {"server.address": callee.address})

    def _use(self, span: _Span, use: Use) -> tuple[int, bool]:
        system, name = use.table.system, use.table.name
        address = urlsplit(system.namespace)
        attributes: Json = {"server.address": _HOSTS.get(address.scheme, address.hostname), "server.port": address.port}
        if address.scheme in _DATABASES:
            attributes |= {"db.system.name": _DATABASES[address.scheme], "db.namespace": system.database}
            attributes |= {"db.collection.name": name, "db.operation.name": use.operation}
        else:
            attributes |= {"messaging.system": address.scheme, "messaging.destination.name": name}
            attributes |= {"messaging.operation.type": use.operation}
        kind = _CLIENT if address.scheme in _DATABASES else _PRODUCER
        end = span.start + self._about(use.milliseconds)
        return self._end(span, kind, f"{use.operation} {name}", end, False, attributes)

    def _end(self, span: _Span, kind: int, name: str, end: int, failed: bool, attributes: Json) -> tuple[int, bool]:
        self._spans.setdefault(span.instance, []).append(
            {
                "traceId": span.trace,
                "spanId": span.id,
                "parentSpanId": span.parent,
                "name": name,
                "kind": kind,
                "startTimeUnixNano": str(span.start),
                "endTimeUnixNano": str(end),
                "attributes": _attributes(attributes),
                "status": {"code": _ERROR} if failed else {},
            }
        )
        return end, failed

    def _new_id(self) -> str:
        return f"{self._dice.getrandbits(64):016x}"

    def _about(self, milliseconds: float) -> int:
        return int(milliseconds * self._dice.lognormvariate(0, 0.3) * _MILLISECOND)


def _resource(instance: _Instance) -> Json:
    service, number = instance
    name = f"{service.name}-{number}"
    place = {"host.id": f"office-{service.name}", "host.name": f"{service.name}.office.larkspur.example"}
    if service.pods:
        place = {"k8s.pod.uid": f"pod-{name}", "k8s.pod.name": name, "k8s.node.name": f"shop-node-{number + 1}"}
    return {
        "service.namespace": service.namespace,
        "service.name": service.name,
        "service.version": service.version,
        "service.instance.id": name,
        "deployment.environment.name": "production",
        **place,
    }


def _attributes(values: Json) -> list[Json]:
    return [
        {"key": key, "value": {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}}
        for key, value in values.items()
    ]
