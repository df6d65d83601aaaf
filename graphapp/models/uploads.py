"""Uploaded files. They wait in the database, because servers and workers need not share a disk."""

import uuid

from django.db import models

from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE


class Upload(models.Model):
    """Files sent together, and how far their import has come."""

    class State(models.TextChoices):
        RECEIVING = "receiving"  # its chunks are still being stored; the API never shows it
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    state = models.CharField(max_length=16, choices=State.choices, default=State.RECEIVING, db_index=True)
    sender = models.TextField()
    # Who sent it, and their rights at the time (graphapp.access.grants), which the worker takes on.
    caller = models.TextField(default="")
    grants = models.TextField(default="[]")
    job_namespace = models.TextField(default=DEFAULT_JOB_NAMESPACE)  # for flat rows
    encoding = models.TextField(default="")  # for text that is not Unicode
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    # The bookmark: so many files are imported, and so many items of the next.
    files_done = models.IntegerField(default=0)
    items_done = models.BigIntegerField(default=0)
    starts = models.IntegerField(default=0)  # since its last batch: a batch may kill each worker that takes it
    done_bytes = models.BigIntegerField(default=0)
    # JSON in ASCII rather than a JSONField: a reason may quote a NUL, which PostgreSQL's jsonb refuses.
    report = models.TextField(default="{}")
    error = models.TextField(default="")
    waiting_reason = models.TextField(default="")  # why its last batch could not be stored


class UploadFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.TextField()
    size = models.BigIntegerField()

    class Meta:
        ordering = ["id"]


class UploadChunk(models.Model):
    """A slice of a file, deleted once the upload has ended."""

    file = models.ForeignKey(UploadFile, models.CASCADE, related_name="chunks", db_index=False)
    offset = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "offset"], name="upload_chunk_place")]
