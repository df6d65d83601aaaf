"""The record of who changed what by hand."""

from django.db import models


class AuditEntry(models.Model):
    time = models.BigIntegerField()
    actor = models.TextField()
    action = models.TextField()
    subject = models.TextField()
