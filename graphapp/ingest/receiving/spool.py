"""The spool: files in the data folder that keep posted events until the database can take them.

A file has one line of JSON about the post, and then its events as they were sent, each followed by a line break.
"""

import errno
import logging
import os
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from django.conf import settings

from graphapp.access import grants
from graphapp.access.caller import current_caller
from graphapp.events.limits import MEGABYTE
from graphapp.util.atomic_files import flush_to_disk
from graphapp.util.text import storable
from graphapp.util.times import HOUR, now_micros

logger = logging.getLogger(__name__)

_SUFFIX = ".events"
_DRAFT = ".draft"
_DISK_BLOCK_BYTES = 4096

# Set while the database fails, so that only the first posts of an outage wait for it.
database_is_down = threading.Event()


class Post(msgspec.Struct):
    """Who sent some events, and with what rights."""

    sender: str
    caller: str
    grants: str
    token_id: str | None
    sizes: list[int]


class SpooledFile(NamedTuple):
    """Its name holds the figures, so that listing the spool opens no file."""

    path: Path
    received_at: int
    events: int
    size: int

    def read(self) -> tuple[Post, list[bytes]]:
        with self.path.open("rb") as file:
            post = msgspec.json.decode(file.readline(), type=Post)
            return post, [file.read(size + 1)[:-1] for size in post.sizes]


class Usage(NamedTuple):
    events: int = 0
    size: int = 0


_usage = Usage()
_usage_lock = threading.Lock()


def note_outage(trouble: str) -> None:
    if not database_is_down.is_set():
        logger.warning("%s Posted events wait in %s until it is back.", trouble, folder())
        database_is_down.set()


def folder() -> Path:
    return Path(settings.DATA_DIR, "spool")


def usage() -> Usage:
    """As of the last listing, with what this process has added since."""
    return _usage


def files() -> list[SpooledFile]:
    """Oldest first. It also brings `usage` up to date, and deletes the drafts that a crash has left."""
    global _usage
    found = []
    for name in sorted(os.listdir(folder())) if folder().is_dir() else ():
        with suppress(ValueError):  # not ours
            received_at, events, size = map(int, name.split("-")[:3])
            if name.endswith(_SUFFIX):
                found.append(SpooledFile(folder() / name, received_at, events, size))
            elif name.endswith(_DRAFT) and received_at < now_micros() - HOUR:
                (folder() / name).unlink(missing_ok=True)
    _usage = Usage(sum(file.events for file in found), sum(file.size for file in found))
    return found


def add(events: list[bytes], sender: str) -> None:
    """Keep the current caller's events, and return once they are on disk. Raises OSError if there is no room."""
    caller = current_caller()
    granted = grants.encode(caller.grants | caller.outputs)
    post = Post(storable(sender), caller.name, granted, caller.token_id, list(map(len, events)))
    lines = [msgspec.json.encode(post), *events]
    size = -(-sum(len(line) + 1 for line in lines) // _DISK_BLOCK_BYTES) * _DISK_BLOCK_BYTES
    _reserve(len(events), size)
    path = folder() / f"{now_micros()}-{len(events)}-{size}-{uuid.uuid4().hex}{_SUFFIX}"
    draft = path.with_suffix(_DRAFT)
    try:
        if not folder().is_dir():
            folder().mkdir(mode=0o700, exist_ok=True)
            flush_to_disk(folder().parent)
        with draft.open("wb") as file:
            file.writelines(part for line in lines for part in (line, b"\n"))
        flush_to_disk(draft)
        draft.rename(path)
        flush_to_disk(folder())
    finally:
        draft.unlink(missing_ok=True)


def _reserve(events: int, size: int) -> None:
    global _usage
    with _usage_lock:
        if _usage.size + size > settings.LINEAGE_SPOOL_BYTES:
            limit = settings.LINEAGE_SPOOL_BYTES // MEGABYTE
            raise OSError(errno.EDQUOT, f"it is at its limit of {limit:,} MB (LINEAGE_SPOOL_MB)")
        _usage = Usage(_usage.events + events, _usage.size + size)
