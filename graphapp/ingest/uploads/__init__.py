"""Imports an upload from the database, in parts that any number of workers share."""

from graphapp.ingest.uploads.importing import import_upload
from graphapp.ingest.uploads.progress import saved_report
from graphapp.ingest.uploads.storage import ENDED, UNFINISHED, discard, sweep_leftovers

__all__ = ["ENDED", "UNFINISHED", "discard", "import_upload", "saved_report", "sweep_leftovers"]
