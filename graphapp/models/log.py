"""The event log. Blocks are the truth: everything else, the Event index included, is derived from them."""

from django.db import models
from django.db.models import DO_NOTHING, Q

from graphapp.events.event import Kind
from graphapp.models.fields import DERIVED, Flag

# A test for each kind, since that is the only form in which SQLite sees that a query for one may use the index.
_OF_RARE_KIND = Q(*(("kind", int(kind)) for kind in Kind if kind not in (Kind.START, Kind.COMPLETE)), _connector=Q.OR)


class Store(models.Model):
    """One row. Updating it is the write lock, and its revision tells caches that the facts have changed."""

    revision = models.BigIntegerField(default=0)
    last_edit = models.BigIntegerField(db_default=0)  # the last revision that did more than add events' own facts


class Block(models.Model):
    """Events that arrived together, each in the bytes that it came with. graphapp.store.blocks has the format."""

    received_at = models.BigIntegerField()
    sender = models.TextField()
    data = models.BinaryField()


class Event(models.Model):
    time = models.BigIntegerField()
    digest = models.BinaryField()
    kind = models.SmallIntegerField()  # graphapp.events.event.Kind
    run = models.ForeignKey("Run", DO_NOTHING, null=True, **DERIVED)
    block = models.ForeignKey(Block, DO_NOTHING, **DERIVED)
    position = models.IntegerField()  # in bytes, within the decompressed block
    size = models.IntegerField()
    warned = Flag()
    slim = models.BinaryField(null=True)  # a compressed copy without the huge facets, if it has any

    class Meta:
        # With time in front, new events land at the end of the index, and it also orders the log.
        constraints = [models.UniqueConstraint(fields=["time", "digest"], name="event_identity")]
        indexes = [
            models.Index(fields=["run"], name="event_by_run"),
            models.Index(fields=["time", "digest"], name="event_warned", condition=Q(warned=True)),
            models.Index(fields=["kind", "time"], name="event_of_rare_kind", condition=_OF_RARE_KIND),
        ]
