"""Make posted events durable before their producer gives up: in the database, or else in the spool."""

import logging
from contextlib import suppress

from django.conf import settings
from django.db import Error

from graphapp.access.caller import current_caller
from graphapp.events.event import Event
from graphapp.events.limits import MEGABYTE
from graphapp.ingest.receiving import spool
from graphapp.ingest.receiving.commits import commit
from graphapp.ingest.receiving.rights import lacks_only_datasets
from graphapp.models.db.errors import is_outage, store_trouble

logger = logging.getLogger(__name__)

# Beyond the wait for a lock. A large post is given longer, since its commit takes longer.
_GRACE_SECONDS = 0.25
_SECONDS_PER_MEGABYTE = 0.25


class NotKept(Exception):
    """Neither the database nor the spool can take the events."""


def commit_or_spool(events: list[Event], sender: str) -> bool:
    """Returns whether they are in the database. The caller must have the right to send them."""
    sent = [event.data for event in events]
    if spool.database_is_down.is_set():
        with suppress(OSError):
            spool.add(sent, sender)
            return False
    seconds = settings.LINEAGE_BUSY_SECONDS + _GRACE_SECONDS + _SECONDS_PER_MEGABYTE * sum(map(len, sent)) / MEGABYTE
    try:
        commit(events, sender, seconds)
        return True
    except TimeoutError:
        trouble = "The database does not answer in time."
    except Error as error:
        if not is_outage(error):
            raise
        trouble = store_trouble(error)
    try:
        spool.add(sent, sender)
    except OSError as error:
        message = f"{trouble} The server's spool cannot keep the events either: {error.strerror}."
        logger.warning("%s", message)
        raise NotKept(f"{message} Send the request again.") from None
    spool.note_outage(trouble)
    return False


def hold_if_worth_it(refused: list[Event], sender: str) -> bool:
    """Keep those refused events that an admin may yet allow, and return whether any was kept.

    They go by way of the spool, so this works during an outage too.
    """
    caller = current_caller()
    if worth_holding := [event.data for event in refused if lacks_only_datasets(caller, event)]:
        with suppress(OSError):
            spool.add(worth_holding, sender)
            return True
    return False
