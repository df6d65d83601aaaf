"""The event log, and the facts folded from it."""

from graphapp.models.accounts import HeldEvent, LoginAttempt, Session, Token, User
from graphapp.models.alerts import Alert, AlertRoute
from graphapp.models.aliases import Alias, PendingName, PendingRun
from graphapp.models.audit import AuditEntry
from graphapp.models.bookmarks import CopiedStretch, WatchedFile
from graphapp.models.curation import DeclaredMode, HiddenDataset, HiddenJob, NamespaceNote, Note, Source, Tag, Tagging
from graphapp.models.declared import DeclaredEdge, EntityDeclaration
from graphapp.models.dismissals import Dismissal
from graphapp.models.history import Access, JobStatement, Observation, Run, Version
from graphapp.models.incidents import IncidentNote, Regrouping, SavedHealth, Verdict
from graphapp.models.kafka import KafkaGroup, KafkaPosition, RejectedMessage
from graphapp.models.log import Block, Event, Store
from graphapp.models.names import ColumnFeed, Content, Dataset, Job, JobEdge, Link, Namespace
from graphapp.models.operations import Lease, ReadGate, Rebuild
from graphapp.models.retention import Erasure, Pin, Prune
from graphapp.models.search import SearchText
from graphapp.models.spans import Service, Span, SpanResource, SpanShape
from graphapp.models.summaries import EventCount, SourceUse
from graphapp.models.uploads import Upload, UploadChunk, UploadFile

__all__ = [
    "Access",
    "Alert",
    "AlertRoute",
    "Alias",
    "AuditEntry",
    "Block",
    "ColumnFeed",
    "Content",
    "CopiedStretch",
    "Dataset",
    "DeclaredEdge",
    "DeclaredMode",
    "Dismissal",
    "EntityDeclaration",
    "Erasure",
    "Event",
    "EventCount",
    "HeldEvent",
    "HiddenDataset",
    "HiddenJob",
    "IncidentNote",
    "Job",
    "JobEdge",
    "JobStatement",
    "KafkaGroup",
    "KafkaPosition",
    "Lease",
    "Link",
    "LoginAttempt",
    "Namespace",
    "NamespaceNote",
    "Note",
    "Observation",
    "PendingName",
    "PendingRun",
    "Pin",
    "Prune",
    "ReadGate",
    "Rebuild",
    "Regrouping",
    "RejectedMessage",
    "Run",
    "SavedHealth",
    "SearchText",
    "Service",
    "Session",
    "Source",
    "SourceUse",
    "Span",
    "SpanResource",
    "SpanShape",
    "Store",
    "Tag",
    "Tagging",
    "Token",
    "Upload",
    "UploadChunk",
    "UploadFile",
    "User",
    "Verdict",
    "Version",
    "WatchedFile",
]
