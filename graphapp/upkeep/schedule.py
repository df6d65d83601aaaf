"""Prune by the retention settings, and finish erasures. Any number of workers may try."""

import logging
import time
from contextlib import suppress

from django.conf import settings

from graphapp.ingest import rebuild_state
from graphapp.models import Erasure
from graphapp.upkeep import chores
from graphapp.upkeep.erasing import finish_erasures
from graphapp.upkeep.pruning import prune_events, prune_old_spans

logger = logging.getLogger(__name__)

_PRUNE = "scheduled prune"
_RETRY_SECONDS = 300


def is_due() -> bool:
    if rebuild_state.is_running() or not chores.is_due(chores.REMOVING):
        return False
    return Erasure.objects.exists() or (_prunes() and chores.is_due(_PRUNE))


def _prunes() -> bool:
    return bool(settings.LINEAGE_KEEP_EVENTS or settings.LINEAGE_KEEP_SPANS)


def do_what_is_due() -> None:
    with suppress(chores.Busy):
        if Erasure.objects.exists():
            finish_erasures()
        # The turn is short until the work is done, so that a failed or killed prune is soon taken up again.
        if _prunes() and chores.take(_PRUNE, min(_RETRY_SECONDS, settings.LINEAGE_PRUNE_EVERY)):
            _prune()
            chores.put_off(_PRUNE, settings.LINEAGE_PRUNE_EVERY)


def _prune() -> None:
    now = time.time()
    if settings.LINEAGE_KEEP_SPANS and (spans := prune_old_spans(int((now - settings.LINEAGE_KEEP_SPANS) * 10**6))):
        logger.info("Pruned %d spans", spans)
    if settings.LINEAGE_KEEP_EVENTS:
        pruned = prune_events(int((now - settings.LINEAGE_KEEP_EVENTS) * 10**6))
        if pruned.events:
            logger.info("Pruned %d events, and left %d stubs", pruned.events, pruned.stubs)
