"""Whether any worker is running. Each holds a lease of its own for as long as it lives."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error

from graphapp.store import leases

GONE_AFTER_SECONDS = 45
_LEASE_PREFIX = "worker "

_expected_until = 0.0


def count_alive() -> int:
    return leases.count_held(_LEASE_PREFIX)


def expect_one() -> None:
    """This process is starting a worker, which needs a moment before its first beat."""
    global _expected_until
    _expected_until = time.monotonic() + GONE_AFTER_SECONDS


def none_is_running() -> bool:
    return time.monotonic() >= _expected_until and not count_alive()


@contextmanager
def beating() -> Iterator[None]:
    lease = leases.Holder(f"{_LEASE_PREFIX}{uuid.uuid4().hex}", GONE_AFTER_SECONDS)
    # A worker starts even if the store cannot be written, so any beat may be the one that takes the lease.
    with suppress(Error):
        lease.take_over()
    with lease.keeping(renew=lease.take_over):
        yield
