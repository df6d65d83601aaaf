"""Leases: let one process at a time do a piece of work, and notice when that process has died.

A lease is a row with an end, by the database's clock, which all machines share. A live holder keeps moving the end.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import Error, connection
from django.db.models import Expression, QuerySet
from django.db.models.functions import Now

from graphapp.models import Lease

SECONDS = 15
# Several, since one may find the store busy.
_RENEWALS_PER_TERM = 5
_POLL_SECONDS = 0.2


class Busy(Exception):
    """Another process is doing the work. The message says which work."""


class TakenOver(Exception):
    """Another process has taken the lease, and goes on from where this one was."""


def take(name: str, seconds: float, holder: str = "") -> bool:
    """Of all who ask, one gets it, and nobody else for this long."""
    Lease.objects.bulk_create([Lease(name=name, until=_in(-1))], ignore_conflicts=True)
    return bool(Lease.objects.filter(name=name, until__lte=Now()).update(holder=holder, until=_in(seconds)))


def extend(name: str, seconds: float) -> None:
    """Whoever holds it, it ends this long from now."""
    Lease.objects.filter(name=name).update(until=_in(seconds))


def is_held(name: str) -> bool:
    return _held().filter(name=name).exists()


def count_held(prefix: str) -> int:
    return _held().filter(name__startswith=prefix).count()


def has_live_holder(name: str) -> bool:
    """Waits until the lease is renewed or runs out, so that a process that was killed does not count."""
    ends = _held().filter(name=name).values_list("until", flat=True)
    first = latest = ends.first()
    while latest and latest == first:
        time.sleep(_POLL_SECONDS)
        latest = ends.first()
    return latest is not None


class Holder:
    """One process's hold on a lease."""

    def __init__(self, name: str, seconds: float | None = None) -> None:
        self._name, self._seconds, self._id = name, seconds or SECONDS, uuid.uuid4().hex
        self._mine = Lease.objects.filter(name=name, holder=self._id)

    def take(self) -> bool:
        """Returns False if a live process has it."""
        return not has_live_holder(self._name) and take(self._name, self._seconds, self._id)

    def take_over(self) -> None:
        """Take it from whoever has it."""
        Lease.objects.filter(until__lt=Now() - timedelta(days=1)).delete()
        Lease.objects.update_or_create(name=self._name, defaults={"holder": self._id, "until": _in(self._seconds)})

    def renew(self) -> None:
        """Raises TakenOver. Call it in each transaction of the work, which then commits only under the lease."""
        if not self._mine.update(until=_in(self._seconds)):
            raise TakenOver

    @contextmanager
    def keeping(self, renew: Callable[[], None] | None = None) -> Iterator[None]:
        """Renew it on a thread that no work can hold up, and give it up at the end."""
        done = threading.Event()

        def keep() -> None:
            while not done.wait(self._seconds / _RENEWALS_PER_TERM):
                with suppress(Error, TakenOver):
                    (renew or self.renew)()
                connection.close()

        threading.Thread(target=keep, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            with suppress(Error):
                self._mine.delete()


def _held() -> QuerySet[Lease]:
    return Lease.objects.filter(until__gt=Now())


def _in(seconds: float) -> Expression:
    return Now() + timedelta(seconds=seconds)
