"""What people say of incidents and versions, and the saved work on the store's health. `rebuild` keeps the former."""

from django.db import models

from graphapp.models.fields import OpaqueText


class Verdict(models.Model):
    """A person's word that a version is bad, or normal. Its id is a hash of the version's."""

    name_key = models.BigIntegerField()
    version = models.CharField(max_length=36)
    is_bad = models.BooleanField()
    reason = OpaqueText()
    given_at = models.BigIntegerField()
    given_by = models.TextField()


class IncidentNote(models.Model):
    class Action(models.TextChoices):
        ACKNOWLEDGE = "acknowledge"
        RESOLVE = "resolve"
        REOPEN = "reopen"
        COMMENT = "comment"

    signal = models.CharField(max_length=14)  # it is of whichever incident has this signal
    kind = models.CharField(max_length=7)  # dataset or job: that signal's subject, whose readers may see the note
    name_key = models.BigIntegerField()
    action = models.CharField(max_length=11, choices=Action)
    text = OpaqueText()
    written_at = models.BigIntegerField()
    written_by = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["signal"], name="note_by_signal")]


class SavedHealth(models.Model):
    """One row. See graphapp.store.health.saved."""

    epoch = models.BigIntegerField(default=0)
    last_event = models.BigIntegerField(default=0)
    data = models.BinaryField(null=True)


class Regrouping(models.Model):
    """A dataset or job has gained or lost a name's history, and must be judged again."""

    key = models.BigIntegerField()
