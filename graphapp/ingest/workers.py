"""Whether any worker is running. Each keeps a heartbeat in the database, on a thread that no task can hold up."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import Error, connection
from django.db.models.functions import Now

from graphapp.models import Worker

BEAT_SECONDS = 10
# Several beats, since one may find the store busy.
GONE_AFTER = timedelta(seconds=45)

_expected_until = 0.0


def count_alive() -> int:
    return Worker.objects.filter(seen_at__gt=Now() - GONE_AFTER).count()


def expect_one() -> None:
    """This process is starting a worker, which needs a moment before its first beat."""
    global _expected_until
    _expected_until = time.monotonic() + GONE_AFTER.total_seconds()


def none_is_running() -> bool:
    return time.monotonic() >= _expected_until and not count_alive()


@contextmanager
def beating() -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_beat, args=(uuid.uuid4(), stopping), name="heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(BEAT_SECONDS)


def _beat(worker: uuid.UUID, stopping: threading.Event) -> None:
    pause = 0
    while not stopping.wait(pause):
        try:
            if not Worker.objects.filter(id=worker).update(seen_at=Now()):
                Worker.objects.create(id=worker, seen_at=Now())
                Worker.objects.filter(seen_at__lt=Now() - GONE_AFTER).delete()
            pause = BEAT_SECONDS
        except Error:
            connection.close()
            pause = 1
    with suppress(Error):
        Worker.objects.filter(id=worker).delete()
    connection.close()
