"""Let one process at a time prune or erase, and remember what is due."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection

from graphapp.models import Chore, sql

REMOVING = "removing"
_LEASE_SECONDS = 60


class Busy(Exception):
    pass


def _in(seconds: float) -> int:
    """By the database's clock, which all machines share."""
    now = sql.fetch("SELECT extract(epoch FROM clock_timestamp())")[0][0] if sql.is_postgres() else time.time()
    return int((float(now) + seconds) * 10**6)


def is_due(name: str) -> bool:
    return not Chore.objects.filter(name=name, until__gt=_in(0)).exists()


def take(name: str, seconds: float, holder: str = "") -> bool:
    """Of all who ask, one gets it, and nobody else for this long."""
    Chore.objects.bulk_create([Chore(name=name)], ignore_conflicts=True)
    return bool(Chore.objects.filter(name=name, until__lte=_in(0)).update(holder=holder, until=_in(seconds)))


def put_off(name: str, seconds: float) -> None:
    Chore.objects.filter(name=name).update(until=_in(seconds))


@contextmanager
def sole_remover() -> Iterator[None]:
    """Raises Busy. The lease of a process that was killed runs out within a minute."""
    holder, done = uuid.uuid4().hex, threading.Event()
    if not take(REMOVING, _LEASE_SECONDS, holder):
        raise Busy("Another prune or erasure is running. If it was killed, try again in a minute.")
    mine = Chore.objects.filter(name=REMOVING, holder=holder)

    def renew() -> None:
        while not done.wait(_LEASE_SECONDS / 6):
            with suppress(Error):
                mine.update(until=_in(_LEASE_SECONDS))
            connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(Error):
            mine.update(until=0)
