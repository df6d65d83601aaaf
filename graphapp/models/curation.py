"""What people have added by hand. No event changes these rows, and `rebuild` leaves them alone.

A row belongs to one name, and is read for every name that is linked to it. Each id is a hash of what the row is about.
"""

from django.db import models
from django.db.models import DO_NOTHING

from graphapp.models.fields import DERIVED, OpaqueText
from graphapp.models.names import Dataset, Job


class NamespaceNote(models.Model):
    """Its id is the namespace's key. It also stands for a namespace that no event has named."""

    name = OpaqueText()
    owner = models.TextField(null=True)
    description = models.TextField(null=True)
    created_at = models.BigIntegerField()
    updated_at = models.BigIntegerField()
    hidden_through = models.BigIntegerField(null=True)  # as Hidden.through


class Source(models.Model):
    """A place where datasets are kept, as Marquez's clients register it."""

    name = OpaqueText()
    type = models.TextField()
    connection_url = models.TextField()
    description = models.TextField(null=True)
    created_at = models.BigIntegerField()
    updated_at = models.BigIntegerField()


class Tag(models.Model):
    name = OpaqueText()
    description = models.TextField(null=True)


class Attached(models.Model):
    kind = models.CharField(max_length=7)  # dataset or job
    name_key = models.BigIntegerField(db_index=True)
    field = OpaqueText()  # a column, or empty for the whole

    class Meta:
        abstract = True


class Tagging(Attached):
    tag = OpaqueText()


class Note(Attached):
    """Takes the place of what events say. Among linked names, the text that was written last holds.

    A null says nothing. An empty text clears what the other names' notes say, for as long as they are linked.
    """

    description = models.TextField(null=True)
    owners = models.TextField(null=True)  # one a line
    updated_at = models.BigIntegerField()


class DeclaredMode(models.Model):
    """Whether the writes to a dataset, or by a job, add or replace. It counts where their events do not say."""

    kind = models.CharField(max_length=7)  # dataset or job
    name_key = models.BigIntegerField(db_index=True)
    mode = models.SmallIntegerField()  # graphapp.events.write_modes.Mode
    declared_at = models.BigIntegerField()
    declared_by = models.TextField()


class Hidden(models.Model):
    # The time of its newest event when it was hidden. It shows again once it has one that is dated later.
    through = models.BigIntegerField()
    with_namespace = models.BooleanField()  # and so it shows again when its namespace does

    class Meta:
        abstract = True


class HiddenDataset(Hidden):
    name = models.OneToOneField(Dataset, DO_NOTHING, primary_key=True, **DERIVED)


class HiddenJob(Hidden):
    job = models.OneToOneField(Job, DO_NOTHING, primary_key=True, **DERIVED)
