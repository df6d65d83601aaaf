"""How far the imports that go on later have come. Each row is saved with the events that it accounts for."""

from django.db import models


class CopiedStretch(models.Model):
    """A stretch of time whose events were read from another server. One server's stretches never overlap."""

    server_key = models.BigIntegerField()  # a hash of its URL
    after = models.BigIntegerField()  # included
    before = models.BigIntegerField()  # excluded
    count = models.BigIntegerField()  # what that server counted there just before it was read

    class Meta:
        indexes = [models.Index(fields=["server_key", "before"], name="stretch_by_server")]


class WatchedFile(models.Model):
    """A file that `serve --watch` has read. Its id is a hash of the watched folder and the file's path."""

    folder_key = models.BigIntegerField(db_index=True)
    inode = models.TextField()  # it may not fit in 63 bits
    size = models.BigIntegerField()
    modified_ns = models.BigIntegerField()
    read_bytes = models.BigIntegerField()
    read_lines = models.BigIntegerField()
    fingerprint = models.BigIntegerField()  # of what was read, to tell a file that grew from one written anew
