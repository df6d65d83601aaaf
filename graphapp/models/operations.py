"""What the running processes tell each other. They share no disk, so it goes through the database."""

from django.db import models


class Rebuild(models.Model):
    """One row, from the start of a rebuild until it has cleared up. See graphapp.ingest.rebuild."""

    claim = models.UUIDField()  # whichever process took it last; only that one may go on
    by_worker = models.BooleanField()
    # A hash of all that the shadow tables depend on besides the log. Null while their rows are of no use.
    basis = models.BigIntegerField(null=True)
    last_block = models.BigIntegerField(default=0)
    events = models.BigIntegerField(default=0)
    seen_at = models.DateTimeField()  # by the database's clock


class ReadGate(models.Model):
    """It has no rows. On PostgreSQL each snapshot holds a lock on it, which lets a rebuild wait for readers alone."""


class Worker(models.Model):
    """A Celery worker's heartbeat."""

    id = models.UUIDField(primary_key=True)
    seen_at = models.DateTimeField()  # by the database's clock
