"""Import an upload from the database, in one task that can be resumed."""

from graphapp.operations.uploads.importing import import_upload, unattended_ids
from graphapp.operations.uploads.progress import saved_report, waiting_reason
from graphapp.operations.uploads.storage import ENDED, UNFINISHED, discard, sweep_leftovers

__all__ = [
    "ENDED",
    "UNFINISHED",
    "discard",
    "import_upload",
    "saved_report",
    "sweep_leftovers",
    "unattended_ids",
    "waiting_reason",
]
