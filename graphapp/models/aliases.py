"""What admins have declared about names, and the work that a changed rule has left to do."""

from django.db import models

from graphapp.models.fields import OpaqueText


class Alias(models.Model):
    """A rule. Its id is a hash of what it says, and it survives `rebuild`."""

    class Kind(models.TextChoices):
        DATASET = "dataset"  # the other name is this dataset
        NAMESPACE = "namespace"  # the other namespace is this one
        PATTERN = "pattern"  # `name` is a graphapp.events.patterns.Pattern
        CUT = "cut"  # neither symlinks nor their spelling join the two names
        JOB = "job"  # the other name is this job

    id = models.UUIDField(primary_key=True)
    kind = models.TextField(choices=Kind)
    namespace = OpaqueText()
    name = OpaqueText()
    other_namespace = OpaqueText()
    other_name = OpaqueText()
    name_key = models.BigIntegerField(null=True)  # of the dataset or job named, or that a pattern folds into
    other_key = models.BigIntegerField(null=True)
    created_at = models.BigIntegerField()
    created_by = models.TextField()


class PendingName(models.Model):
    """The key of a dataset name that a changed rule may bear on."""

    id = models.BigIntegerField(primary_key=True)


class PendingRun(models.Model):
    """The row of a run that must be folded again, because its datasets were regrouped."""

    id = models.BigIntegerField(primary_key=True)
