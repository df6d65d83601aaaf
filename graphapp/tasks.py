"""Long work, done by Celery workers. Every task is safe to repeat."""

import uuid
from contextlib import suppress
from typing import Any

from celery.signals import worker_ready
from django.db import InterfaceError, OperationalError
from kombu.exceptions import KombuError

from graphapp.ingest import pending, uploads
from lineage_viewer.celery import app

STORE_UNAVAILABLE = (OperationalError, InterfaceError)
UNTIL_THE_STORE_ANSWERS = {"autoretry_for": STORE_UNAVAILABLE, "max_retries": None, "default_retry_delay": 2}
RULE_SECONDS_IN_REQUEST = 2
_RULE_SECONDS_IN_TASK = 20


@app.task(**UNTIL_THE_STORE_ANSWERS)
def import_upload(upload_id: str) -> None:
    claim = uuid.uuid4()
    try:
        uploads.import_upload(upload_id, claim)
    except STORE_UNAVAILABLE:
        raise
    except Exception as error:
        uploads.fail_upload(upload_id, claim, f"The import stopped on {error!r}. The events counted so far are stored.")
        raise


@app.task(**UNTIL_THE_STORE_ANSWERS)
def resume_uploads() -> None:
    """A stopped worker or a restarted broker loses messages, but the database knows what is unfinished."""
    for upload_id in uploads.unfinished_ids():
        import_upload.delay(str(upload_id))
    uploads.sweep_leftovers()


@app.task(**UNTIL_THE_STORE_ANSWERS)
def apply_rules() -> None:
    """It queues itself again, so that an upload need not wait for all of it."""
    if not pending.catch_up(_RULE_SECONDS_IN_TASK):
        apply_rules.delay()


def start_applying_rules() -> bool:
    """Apply changed rules at once if that is quick, and else leave the rest to a worker. Returns whether it is done."""
    with suppress(*STORE_UNAVAILABLE):
        if pending.catch_up(RULE_SECONDS_IN_REQUEST):
            return True
    try:
        apply_rules.delay()
    except (KombuError, OSError):
        return pending.catch_up()
    return False


@worker_ready.connect
def _resume_on_start(**signal: Any) -> None:
    resume_uploads.delay()
    apply_rules.delay()
