"""Spans. They are not in the event log, so `rebuild` leaves them alone, and storing them moves no revision.

Every row carries the name key of the service that sent it. Times are microseconds since the Unix epoch.
"""

from django.db import models
from django.db.models import DO_NOTHING, Q

from graphapp.models.fields import DERIVED, Flag, OpaqueText

# A period is 72 minutes, so the 65 in which a span's children may start touch two at most.
PERIOD_BITS = 32


class Service(models.Model):
    """A service that has sent spans. It outlives them. Its id is the key of (`service.namespace` or default, name)."""

    namespace = OpaqueText()
    namespace_key = models.BigIntegerField()
    name = OpaqueText()
    states_namespace = models.BooleanField()  # false while it is in the default one only for want of any


class SharedBySpans(models.Model):
    """JSON that many spans refer to. Its id is its hash."""

    service = models.ForeignKey(Service, DO_NOTHING, **DERIVED)
    body = models.BinaryField()
    last_period = models.BigIntegerField()  # no span that refers to it starts in a later one

    class Meta:
        abstract = True


class SpanResource(SharedBySpans):
    """A resource's attributes."""


class SpanShape(SharedBySpans):
    """graphapp.events.otlp.span.Shape"""

    names_data = Flag()

    class Meta:
        indexes = [models.Index(fields=["last_period"], name="shape_naming_data", condition=Q(names_data=True))]


class Span(models.Model):
    """One span of one service, without its events and links."""

    trace_id = models.BinaryField()
    span_id = models.BinaryField()
    parent_id = models.BinaryField(null=True)
    span_key = models.BigIntegerField()  # a hash of the trace's id and the span's
    caller_key = models.BigIntegerField(null=True)  # the span_key of a server or consumer span's parent
    service = models.ForeignKey(Service, DO_NOTHING, **DERIVED)
    resource = models.ForeignKey(SpanResource, DO_NOTHING, **DERIVED)
    shape = models.ForeignKey(SpanShape, DO_NOTHING, **DERIVED)
    kind = models.SmallIntegerField()  # graphapp.events.otlp.span.Kind
    started_at = models.BigIntegerField()
    period = models.BigIntegerField()
    duration_ns = models.BigIntegerField()
    failed = models.BooleanField()
    names_data = Flag()  # a table or a topic
    digest = models.BigIntegerField()  # decides between two copies that differ
    name = models.TextField()
    attributes = models.TextField()  # JSON

    class Meta:
        indexes = [
            # Wide, so that finding a range's entities, and its calling spans, reads no row.
            models.Index(fields=["started_at", "kind", "resource", "shape"], name="span_by_start"),
            models.Index(fields=["span_key"], name="span_by_id"),
            # With the period in front, pairing an hour's spans reads the same few pages however many others there are.
            models.Index(fields=["period", "caller_key"], name="span_by_caller", condition=Q(caller_key__isnull=False)),
            models.Index(fields=["shape", "started_at"], name="span_naming_data", condition=Q(names_data=True)),
        ]
