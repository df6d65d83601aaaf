"""Long work, done by Celery workers. Every task is safe to repeat."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from celery import current_task
from celery.signals import worker_ready, worker_shutting_down
from celery.worker import state
from django.db import Error, connection
from kombu.exceptions import KombuError

from graphapp.ingest.aliases import rule_changes
from graphapp.models.db.errors import is_outage
from graphapp.operations import health_upkeep, rebuild_state, uploads
from graphapp.operations.alerts import delivery
from graphapp.operations.rebuild import rebuild
from graphapp.operations.retention import schedule
from graphapp.operations.workers.celery_app import app
from graphapp.store import leases
from graphapp.store.leases import TakenOver

RULE_SECONDS_IN_REQUEST = 2
_RULE_SECONDS_IN_TASK = 20
_RULES, _RULES_LEASE_SECONDS = "applying rules", 2 * _RULE_SECONDS_IN_TASK
_UPKEEP_POLL_SECONDS = 3
_UPLOADS_QUEUED_AT_ONCE = 4

_shutting_down = threading.Event()


@contextmanager
def _unless_in_an_outage() -> Iterator[None]:
    try:
        yield
    except Error as error:
        if not is_outage(error):
            raise


@contextmanager
def _retried_after_an_outage() -> Iterator[None]:
    """Celery's `autoretry_for` goes by class, and SQLite raises the same one for a fault in our own SQL."""
    try:
        yield
    except Error as error:
        if is_outage(error):
            raise current_task.retry(exc=error, countdown=2) from None
        raise


@app.task
def import_upload(upload_id: str) -> None:
    with _unless_in_an_outage():  # it could not begin, and _queue_unattended_uploads will find it
        uploads.import_upload(upload_id, _shutting_down.is_set)


@app.task(max_retries=None)
@_retried_after_an_outage()
def sweep_uploads() -> None:
    uploads.sweep_leftovers()


@app.task(max_retries=None)
@_retried_after_an_outage()
def apply_rules() -> None:
    """It queues itself again, so that an upload need not wait for all of it."""
    if rule_changes.is_done():
        return
    if not leases.take(_RULES, _RULES_LEASE_SECONDS):
        leases.extend(_RULES, _RULES_LEASE_SECONDS)
    if not rule_changes.catch_up(_RULE_SECONDS_IN_TASK):
        apply_rules.delay()


@app.task(max_retries=None)
@_retried_after_an_outage()
def rebuild_facts() -> None:
    def hand_back_if_shutting_down(done: int, total: int) -> None:
        if _shutting_down.is_set():
            resume_rebuild.delay()
            raise TakenOver

    with suppress(TakenOver):
        rebuild(hand_back_if_shutting_down, by_worker=True)


@app.task(max_retries=None)
@_retried_after_an_outage()
def resume_rebuild() -> None:
    if rebuild_state.waits_for_a_worker():
        rebuild_facts.delay()


def start_applying_rules() -> bool:
    """Apply changed rules at once if that is quick, and else leave the rest to a worker. Returns whether it is done."""
    with _unless_in_an_outage():
        if rule_changes.catch_up(RULE_SECONDS_IN_REQUEST):
            return True
    try:
        apply_rules.delay()
    except (KombuError, OSError):
        return rule_changes.catch_up()
    return False


@app.task(expires=_UPKEEP_POLL_SECONDS * 10)
def keep_up() -> None:
    """Prune on schedule, and finish erasures."""
    schedule.do_what_is_due()


@app.task(expires=_UPKEEP_POLL_SECONDS * 10)
def send_alerts() -> None:
    with _unless_in_an_outage():
        delivery.deliver_alerts()


@app.task(expires=_UPKEEP_POLL_SECONDS * 10)
def save_health() -> None:
    with _unless_in_an_outage():
        health_upkeep.save_if_due()


def _queue_unattended_uploads() -> None:
    """Their worker has died, or the broker has lost their message. A worker with tasks waiting adds no more."""
    if len(state.reserved_requests) <= len(state.active_requests) and not _shutting_down.is_set():
        for upload_id in islice(uploads.unattended_ids(), _UPLOADS_QUEUED_AT_ONCE):
            import_upload.delay(str(upload_id))


def _schedule_upkeep() -> None:
    """Every worker keeps time, so no separate scheduler is needed. The store says whose turn it is."""
    rules_waited = False
    while True:
        with suppress(Error, KombuError, OSError):
            _queue_unattended_uploads()
            if schedule.is_due():
                keep_up.delay()
            if delivery.is_wanted():
                send_alerts.delay()
            if health_upkeep.is_due():
                save_health.delay()
            # Work that has outlasted its request, and that no task has seen to lately, has lost its message.
            rules_wait = not rule_changes.is_done()
            if rules_wait and rules_waited and leases.take(_RULES, _RULES_LEASE_SECONDS):
                apply_rules.delay()
            rules_waited = rules_wait
        connection.close()
        time.sleep(_UPKEEP_POLL_SECONDS)


@worker_ready.connect
def _resume_on_start(**signal: Any) -> None:
    threading.Thread(target=_schedule_upkeep, name="upkeep-clock", daemon=True).start()
    threading.Thread(target=_queue_unfinished_work, name="resume", daemon=True).start()


def _queue_unfinished_work() -> None:
    """The broker may be away, or its disk full, just as the worker starts."""
    for task in (sweep_uploads, resume_rebuild, apply_rules):
        while not _shutting_down.is_set():
            with suppress(KombuError, OSError):
                task.delay()
                break
            time.sleep(1)


@worker_shutting_down.connect
def _hand_back_work(**signal: Any) -> None:
    _shutting_down.set()
