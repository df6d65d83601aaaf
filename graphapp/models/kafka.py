"""What a store knows of the Kafka topics that feed it."""

from django.db import models

from graphapp.models.fields import OpaqueText


class KafkaGroup(models.Model):
    """One row: the start of the default consumer group's name, which a copy of the store shares."""

    name = models.TextField()


class KafkaPosition(models.Model):
    """How far a partition is stored, saved with its events. Its id is a hash of the group, topic and partition."""

    topic = models.TextField()
    partition = models.IntegerField()
    offset = models.BigIntegerField()  # of the next message
    lag = models.BigIntegerField()
    seen_at = models.BigIntegerField()  # when a consumer last reported on it


class RejectedMessage(models.Model):
    """A message with something that could not be stored. Its id is a hash of its place and content."""

    topic = models.TextField()
    partition = models.IntegerField()
    offset = models.BigIntegerField()
    received_at = models.BigIntegerField(db_index=True)
    reason = OpaqueText()
    size = models.BigIntegerField()
    data = models.BinaryField()
