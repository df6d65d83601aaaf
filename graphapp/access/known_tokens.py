"""The server's memory of the valid tokens, by which it tells producers from strangers while the database is down."""

from concurrent.futures import ThreadPoolExecutor

from django.db import Error, connection

from graphapp.access import tokens
from graphapp.access.caller import Caller
from graphapp.models import Token
from graphapp.models.db import sql
from graphapp.models.db.errors import is_outage

_LOOKUP_SECONDS = 1

_by_digest: dict[str, Token] = {}
_lookups = ThreadPoolExecutor(2, thread_name_prefix="token")


def refresh() -> None:
    global _by_digest
    if sql.is_postgres():  # SQLite can be read while it is locked or full
        _by_digest = {token.digest: token for token in Token.objects.filter(revoked_at=None)}


def caller_with(secret: str, *, ask_database: bool) -> tuple[Caller, bool]:
    """The token's caller, and whether the database has confirmed it. Raises as `tokens.caller_with` does."""
    remembered = _by_digest.get(tokens.digest_of(secret))
    if remembered is None or connection.in_atomic_block:  # no other thread sees this one's transaction
        return tokens.caller_with(secret), True
    if ask_database:
        # On another thread, since behind a pooler a database that is down leaves a query unanswered.
        lookup = _lookups.submit(_look_up, secret)
        try:
            return lookup.result(_LOOKUP_SECONDS), True
        except TimeoutError:
            lookup.cancel()
        except Error as error:
            if not is_outage(error):
                raise
    return tokens.caller_of(remembered), False


def _look_up(secret: str) -> Caller:
    connection.close_if_unusable_or_obsolete()
    return tokens.caller_with(secret)
