"""What pruning must spare, and the state of pruning and erasing. `rebuild` leaves these alone."""

from django.db import models


class Pin(models.Model):
    """A version that `prune` keeps with its whole upstream. Its id is the version's."""

    id = models.UUIDField(primary_key=True)
    name_key = models.BigIntegerField(db_index=True)  # the dataset name that the version was written under
    pinned_at = models.BigIntegerField()
    pinned_by = models.TextField()


class Prune(models.Model):
    """One row, about all prunes so far."""

    latest_cut = models.BigIntegerField(null=True)  # history from before this time may be gone
    # While a prune removes events. If its process dies, a worker goes on with it.
    unfinished_cut = models.BigIntegerField(null=True)


class Erasure(models.Model):
    """An erasure that was asked for and is not finished."""

    class Kind(models.TextChoices):
        NAMESPACE = "namespace"
        RUN = "run"

    kind = models.TextField(choices=Kind)
    subject = models.TextField()
    namespace = models.TextField(default="")  # of a run whose id other namespaces use too
