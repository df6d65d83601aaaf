"""Prune by the retention settings, and finish erasures and killed prunes. Any number of workers may try."""

import logging
import time

from django.conf import settings

from graphapp.models import Erasure, Prune
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations import rebuild_state
from graphapp.operations.retention import exclusive_work
from graphapp.operations.retention.erasing import finish_erasures
from graphapp.operations.retention.pruning import prune_events, prune_old_spans
from graphapp.store import leases

logger = logging.getLogger(__name__)

_PRUNE = "scheduled prune"
_PAUSE = "pause after failed upkeep"
_RETRY_SECONDS = 300
_PAUSE_SECONDS = 60


def is_due() -> bool:
    if any(map(leases.is_held, (rebuild_state.LEASE, exclusive_work.LEASE, _PAUSE))):
        return False
    unfinished = Erasure.objects.exists() or _unfinished_cut() is not None or rebuild_state.is_owed()
    return unfinished or (_prunes() and not leases.is_held(_PRUNE))


def _prunes() -> bool:
    return bool(settings.LINEAGE_KEEP_EVENTS or settings.LINEAGE_KEEP_SPANS)


def do_what_is_due() -> None:
    if not is_due():
        return
    # A prune comes first, since it can make room for the rest.
    for work in (_finish_prune, _prune_on_schedule, _finish_the_rest):
        try:
            work()
        except leases.Busy:
            return
        except Exception as error:
            logger.warning("%s", error, exc_info=not isinstance(error, NoRoom))
            leases.take(_PAUSE, _PAUSE_SECONDS)


def _finish_prune() -> None:
    if (cut := _unfinished_cut()) is not None:
        _prune_events(cut)


def _unfinished_cut() -> int | None:
    return Prune.objects.values_list("unfinished_cut", flat=True).first()


def _finish_the_rest() -> None:
    if Erasure.objects.exists():
        finish_erasures()
    if rebuild_state.is_owed():
        with exclusive_work.alone("The rebuild"):
            exclusive_work.rebuild_if_owed()


def _prune_on_schedule() -> None:
    # The turn is short until the work is done, so that a failed prune is soon taken up again.
    if not (_prunes() and leases.take(_PRUNE, min(_RETRY_SECONDS, settings.LINEAGE_PRUNE_EVERY))):
        return
    now = time.time()
    if settings.LINEAGE_KEEP_SPANS and (spans := prune_old_spans(int((now - settings.LINEAGE_KEEP_SPANS) * 10**6))):
        logger.info("Pruned %d spans", spans)
    if settings.LINEAGE_KEEP_EVENTS:
        _prune_events(int((now - settings.LINEAGE_KEEP_EVENTS) * 10**6))
    leases.extend(_PRUNE, settings.LINEAGE_PRUNE_EVERY)


def _prune_events(before: int) -> None:
    pruned = prune_events(before)
    if pruned.events:
        logger.info("Pruned %d events, and left %d stubs", pruned.events, pruned.stubs)
