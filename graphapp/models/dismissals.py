"""The trouble that people have taken off the list of what needs attention. `rebuild` leaves these rows alone."""

from django.db import models

from graphapp.models.fields import OpaqueText


class Dismissal(models.Model):
    """Its id is a hash of its topic, name and subject."""

    topic = models.TextField()  # graphapp.lineage.quality.attention.TOPICS
    kind = models.CharField(max_length=7)  # dataset or job
    name_key = models.BigIntegerField()
    subject = OpaqueText()  # a run's id, or a version's
    through = models.BigIntegerField()  # the trouble's time. The same trouble with a later time is listed again
    dismissed_at = models.BigIntegerField()
    dismissed_by = models.TextField()
