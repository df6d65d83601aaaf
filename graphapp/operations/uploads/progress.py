"""How far an upload has come, and what it waits for."""

import json
import shutil
from pathlib import Path

import msgspec
from django.db import connection

from graphapp.events.limits import MEGABYTE
from graphapp.ingest.receiving.report import Report
from graphapp.models.db import sql
from graphapp.models.uploads import Upload
from graphapp.operations.uploads.storage import UNFINISHED


def saved_report(upload: Upload) -> Report:
    return msgspec.convert(json.loads(upload.report), Report)


def encode_report(report: Report) -> str:
    return json.dumps(msgspec.to_builtins(report))


def waiting_reason(upload: Upload) -> str | None:
    """A disk can be too full for the worker to save its reason, so SQLite's disk is looked at here as well."""
    if upload.state not in UNFINISHED:
        return None
    if not sql.is_postgres() and shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free < MEGABYTE:
        return "The database cannot write: its disk is full."
    return upload.waiting_reason or None
