"""Bearer tokens: made, checked, listed and revoked."""

import hashlib
import secrets

from django.db import transaction

from graphapp.access import audit, grants
from graphapp.access.caller import Caller, Grant, current_caller
from graphapp.access.grants import BadInput
from graphapp.events.times import now_micros
from graphapp.models import Token, sql

PREFIX = "lvt_"  # lets log filters and secret scanners know a token
MAX_NAME_LENGTH = 100


class BadToken(Exception):
    """The message never holds the token."""


def digest_of(secret: str) -> str:
    """A secret of 256 random bits cannot be guessed, so a slow password hash would add only cost."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def caller_with(secret: str) -> Caller:
    """One index seek and no cache, so that a revocation holds at once on every server."""
    found = sql.fetch(
        "SELECT id, name, grants, expires_at, revoked_at FROM graphapp_token WHERE digest = %s", [digest_of(secret)]
    )
    if not found:
        raise BadToken("This server does not know the token.")
    token_id, name, granted, expires_at, revoked_at = found[0]
    if (state := _state(expires_at, revoked_at)) != "active":
        raise BadToken(f"The token is {state}.")
    return Caller(_caller_name(name, token_id), grants.decode(granted))


def state_of(token: Token) -> str:
    return _state(token.expires_at, token.revoked_at)


def _state(expires_at: int | None, revoked_at: int | None) -> str:
    if revoked_at is not None:
        return "revoked"
    return "expired" if expires_at is not None and expires_at <= now_micros() else "active"


def _caller_name(name: str, token_id: str) -> str:
    """Tokens may share a name, as when one replaces another. No user's name holds a colon."""
    return f"token:{name}#{token_id}"


def create(name: str, granted: frozenset[Grant], expires_at: int | None = None) -> str:
    """Returns the secret, which is kept nowhere."""
    caller, name = current_caller(), name.strip()
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise BadInput(f"A token's name is 1 to {MAX_NAME_LENGTH} printable characters.")
    if not granted:
        raise BadInput("A token needs a role.")
    if expires_at is not None and expires_at <= now_micros():
        raise BadInput("The expiry is in the past.")
    grants.require_to_give(caller, granted)
    token_id = secrets.token_hex(6)
    secret = f"{PREFIX}{token_id}_{secrets.token_hex(32)}"
    with transaction.atomic():
        Token.objects.create(
            id=token_id,
            name=name,
            digest=digest_of(secret),
            grants=grants.encode(granted),
            created_by=caller.name,
            created_at=now_micros(),
            expires_at=expires_at,
        )
        audit.record("create token", f"{_caller_name(name, token_id)}: {grants.describe(granted)}")
    return secret


def listed() -> list[Token]:
    """Those that the caller could have made, newest first."""
    caller = current_caller()
    tokens = Token.objects.order_by("-created_at", "id")
    return [token for token in tokens if grants.administers(caller, grants.decode(token.grants))]


def revoke(name_or_id: str) -> Token:
    with transaction.atomic():
        token = _find_unrevoked(name_or_id)
        token.revoked_at = now_micros()
        token.save(update_fields=["revoked_at"])
        audit.record("revoke token", _caller_name(token.name, token.id))
    return token


def _find_unrevoked(name_or_id: str) -> Token:
    tokens = [token for token in listed() if token.revoked_at is None]
    found = [token for token in tokens if token.id == name_or_id or token.digest == digest_of(name_or_id)] or [
        token for token in tokens if token.name == name_or_id
    ]
    if not found:
        # What was given is not repeated: it may be the secret itself.
        raise BadInput("No token has that name or id, or it is already revoked.")
    if len(found) > 1:
        raise BadInput(f"{len(found)} tokens have that name. Give an id: {', '.join(token.id for token in found)}.")
    return found[0]
