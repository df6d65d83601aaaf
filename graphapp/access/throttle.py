"""Limits on wrong passwords. They are counted in the database, so they hold across servers and restarts."""

import ipaddress
import math

from django.db.models import Q

from graphapp.access.tokens import digest_of
from graphapp.models import LoginAttempt, User
from graphapp.util.times import MINUTE, SECOND, now_micros

WINDOW = 15 * MINUTE
# The tight limit is for the pair, so that a stranger elsewhere cannot lock someone out with five tries.
MOST_FOR_PAIR = 5
MOST_FOR_ADDRESS = 50
MOST_FOR_ACCOUNT = 100


class Throttled(Exception):
    def __init__(self, seconds: int) -> None:
        minutes = math.ceil(seconds / 60)
        super().__init__(f"Too many wrong passwords. Try again in {minutes} minute{'s' * (minutes > 1)}.")
        self.seconds = seconds


def count_attempt(name: str, address: str) -> None:
    """Call before checking a password, so that guesses sent all at once count too. Raises Throttled."""
    account, address = _account(name), _network(address)
    # Reading first keeps a client that is already refused from taking the write lock.
    if not (wait := _seconds_to_wait(account, address)):
        LoginAttempt.objects.filter(time__lte=now_micros() - WINDOW).delete()
        attempt = LoginAttempt.objects.create(account=account, address=address, time=now_micros())
        if wait := _seconds_to_wait(account, address, besides=attempt.pk):
            attempt.delete()
    if wait:
        raise Throttled(wait)


def forgive(name: str, address: str | None = None) -> None:
    attempts = LoginAttempt.objects.filter(account=_account(name))
    (attempts if address is None else attempts.filter(address=_network(address))).delete()


def _seconds_to_wait(account: str, address: str, besides: int = 0) -> int:
    start = now_micros() - WINDOW
    recent = LoginAttempt.objects.filter(time__gt=start).exclude(pk=besides).order_by("-time")
    limits = [
        (Q(account=account, address=address), MOST_FOR_PAIR),
        (Q(address=address), MOST_FOR_ADDRESS),
        (Q(account=account), MOST_FOR_ACCOUNT),
    ]
    blocking = [attempt.time for whose, most in limits for attempt in recent.filter(whose)[most - 1 : most]]
    return math.ceil((max(blocking, default=start) - start) / SECOND)


def _account(name: str) -> str:
    return digest_of(User.normalize_username(name.strip()))


def _network(address: str) -> str:
    """One IPv6 client has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address[:100]
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
