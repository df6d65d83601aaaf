"""The server's thread that moves spooled events into the database."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import connection

from graphapp.access import grants, known_tokens, tokens
from graphapp.access.caller import Caller, acting_as
from graphapp.events.event import Event
from graphapp.events.parse import parse_event
from graphapp.ingest.receiving import held_events, spool
from graphapp.ingest.receiving.commits import commit
from graphapp.ingest.receiving.importer import BATCH_BYTES, BATCH_ITEMS
from graphapp.ingest.receiving.rights import refusals
from graphapp.models.db import sql
from graphapp.models.db.errors import is_outage
from graphapp.store import signals

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5

_thread: threading.Thread | None = None
# Files that failed for a reason of their own. They stay on disk, and are tried again at the next start.
_failed: set[Path] = set()


def ensure_running() -> None:
    global _thread
    if _thread is None or not _thread.is_alive():
        _thread = threading.Thread(target=_keep_importing, name="spool", daemon=True)
        _thread.start()


def _keep_importing() -> None:
    while True:
        try:
            import_spool()
        except Exception as error:
            if not is_outage(error):
                logger.exception("Cannot import the spool.")
                time.sleep(60)
            connection.close()
        if not sql.is_postgres():
            connection.close()  # the last connection to close folds the write-ahead log into the file
        time.sleep(POLL_SECONDS)


def import_spool() -> None:
    """Import all that waits. After an outage's error nothing is lost, and the next call goes on."""
    waiting = [file for file in spool.files() if file.path not in _failed]
    if settings.LINEAGE_AUTH == "required":
        known_tokens.refresh()
    for batch in _batches(waiting):
        _import_or_set_aside(batch)
        spool.database_is_down.clear()
    if waiting:
        spool.files()
    else:
        spool.database_is_down.clear()


def _batches(files: list[spool.SpooledFile]) -> Iterator[list[spool.SpooledFile]]:
    batch: list[spool.SpooledFile] = []
    events = size = 0
    for file in files:
        batch.append(file)
        events, size = events + file.events, size + file.size
        if events >= BATCH_ITEMS or size >= BATCH_BYTES or file is files[-1]:
            yield batch
            batch, events, size = [], 0, 0


def _import_or_set_aside(files: list[spool.SpooledFile]) -> None:
    try:
        _import(files)
    except Exception as error:
        if is_outage(error):
            raise
        if len(files) > 1:
            for file in files:
                _import_or_set_aside([file])
        elif files[0].path.exists():  # or another process of this server has imported it
            logger.exception("Cannot import %s. It is kept, and tried again at the next start.", files[0].path)
            _failed.add(files[0].path)


def _import(files: list[spool.SpooledFile]) -> None:
    by_sender: dict[tuple[Caller | None, str], list[Event]] = defaultdict(list)
    for file in files:
        post, sent = file.read()
        by_sender[_caller_of(post, file.received_at), post.sender] += map(parse_event, sent)
    for (caller, sender), events in by_sender.items():
        if caller is None:
            logger.warning("Dropped %s spooled events from %r, whose token was no longer valid.", len(events), sender)
            signals.count("events", rejected=len(events))
            continue
        with acting_as(caller):
            refused = refusals(events)
            if allowed := [event for index, event in enumerate(events) if index not in refused]:
                commit(allowed, sender)
            held_events.hold([events[index] for index in refused], sender)
        signals.count("events", accepted=len(allowed), new=sum(bool(event.row) for event in allowed))
    for file in files:
        file.path.unlink(missing_ok=True)


def _caller_of(post: spool.Post, received_at: int) -> Caller | None:
    """A token is checked again, since the server may have gone by its memory when it took the post."""
    if post.token_id is None:
        return Caller.holding(post.caller, grants.decode(post.grants))
    return tokens.caller_at(post.token_id, received_at)
