"""Small tables that answer what would otherwise take a scan of the history. Both are derived from the log."""

from django.db import models
from django.db.models import DO_NOTHING

from graphapp.models.fields import DERIVED, OpaqueText
from graphapp.models.names import Dataset

# A quarter of an hour, in microseconds: in every time zone, hours and days begin where a slot does.
SLOT = 15 * 60 * 10**6


class EventCount(models.Model):
    slot = models.BigIntegerField()  # the events' time, divided by SLOT and rounded down
    kind = models.SmallIntegerField()  # graphapp.events.event.Kind
    namespace_key = models.BigIntegerField()  # that of a run event's job, else 0
    events = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slot", "kind", "namespace_key"], name="count_by_slot")]


class SourceUse(models.Model):
    """Some event's `dataSource` facet has put this dataset name in this source."""

    name = models.ForeignKey(Dataset, DO_NOTHING, **DERIVED)
    source = OpaqueText()
    uri = OpaqueText()
