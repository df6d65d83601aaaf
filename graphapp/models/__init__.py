"""The event log, and the facts folded from it."""

from graphapp.models.audit import AuditEntry
from graphapp.models.history import Access, JobStatement, Observation, Run, Version
from graphapp.models.log import Block, Event, Store
from graphapp.models.names import ColumnFeed, Content, Dataset, Job, JobEdge, Link, Namespace
from graphapp.models.uploads import Upload, UploadChunk, UploadFile

__all__ = [
    "Access",
    "AuditEntry",
    "Block",
    "ColumnFeed",
    "Content",
    "Dataset",
    "Event",
    "Job",
    "JobEdge",
    "JobStatement",
    "Link",
    "Namespace",
    "Observation",
    "Run",
    "Store",
    "Upload",
    "UploadChunk",
    "UploadFile",
    "Version",
]
