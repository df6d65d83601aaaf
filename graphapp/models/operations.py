"""What the running processes tell each other. They share no disk, so it goes through the database."""

from django.db import models


class Rebuild(models.Model):
    """One row, from when a rebuild is owed or starts until it has cleared up. See graphapp.operations.rebuild."""

    owed = models.BooleanField(default=False)  # events were removed, and what only they gave is still there
    by_worker = models.BooleanField(default=False)
    # A hash of all that the shadow tables depend on besides the log. Null while their rows are of no use.
    basis = models.BigIntegerField(null=True)
    last_block = models.BigIntegerField(default=0)
    events = models.BigIntegerField(default=0)


class ReadGate(models.Model):
    """It has no rows. On PostgreSQL each snapshot holds a lock on it, which lets a rebuild wait for readers alone."""


class Lease(models.Model):
    """Work that one process at a time may do. See graphapp.store.leases."""

    name = models.CharField(primary_key=True, max_length=100)
    holder = models.TextField(default="")
    until = models.DateTimeField()  # by the database's clock
