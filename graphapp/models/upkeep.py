"""What pruning must spare, and the state of pruning and erasing. `rebuild` leaves these alone."""

from django.db import models


class Pin(models.Model):
    """A version that `prune` keeps with its whole upstream. Its id is the version's."""

    id = models.UUIDField(primary_key=True)
    name_key = models.BigIntegerField(db_index=True)  # the dataset name that the version was written under
    pinned_at = models.BigIntegerField()
    pinned_by = models.TextField()


class Chore(models.Model):
    """Work that one process at a time may do, or that is owed. See graphapp.upkeep.chores."""

    SWEEP = "sweep"  # owed from the removal of an event until the rebuild after it

    name = models.CharField(primary_key=True, max_length=32)
    holder = models.TextField(default="")
    until = models.BigIntegerField(default=0)


class Erasure(models.Model):
    """An erasure that was asked for and is not finished."""

    class Kind(models.TextChoices):
        NAMESPACE = "namespace"
        RUN = "run"

    kind = models.TextField(choices=Kind)
    subject = models.TextField()
