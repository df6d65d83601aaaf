"""Bearer tokens: made, checked, listed, changed and revoked."""

import hashlib
import secrets

from django.db import transaction

from graphapp.access import audit, grants
from graphapp.access.caller import Caller, Grant, current_caller
from graphapp.access.grants import BadInput
from graphapp.models import Token
from graphapp.models.db.token_lookup import token_with_digest
from graphapp.util.times import now_micros

PREFIX = "lvt_"  # lets log filters and secret scanners know a token
MAX_NAME_LENGTH = 100


class BadToken(Exception):
    """The message never holds the token."""


def digest_of(secret: str) -> str:
    """A secret of 256 random bits cannot be guessed, so a slow password hash would add only cost."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def caller_with(secret: str) -> Caller:
    """One index seek and no cache, so that a revocation holds at once on every server."""
    if (token := token_with_digest(digest_of(secret))) is None:
        raise BadToken("This server does not know the token.")
    return caller_of(token)


def caller_of(token: Token) -> Caller:
    if (state := state_of(token)) != "active":
        raise BadToken(f"The token is {state}.")
    return rights_of(token)


def caller_at(token_id: str, time: int) -> Caller | None:
    """The token's caller, with today's rights, if it was valid at that time."""
    token = Token.objects.filter(id=token_id).first()
    return rights_of(token) if token and state_of(token, time) == "active" else None


def rights_of(token: Token) -> Caller:
    """Whether or not it is still valid."""
    return Caller.holding(_caller_name(token.name, token.id), grants.decode(token.grants), token.id)


def state_of(token: Token, time: int | None = None) -> str:
    if token.revoked_at is not None and (time is None or token.revoked_at <= time):
        return "revoked"
    return "expired" if token.expires_at is not None and token.expires_at <= (time or now_micros()) else "active"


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
    """Those whose roles the caller administers, whatever their outputs, newest first."""
    caller = current_caller()
    tokens = Token.objects.order_by("-created_at", "id")
    return [token for token in tokens if grants.administers(caller, rights_of(token).grants)]


def give(name_or_id: str, granted: frozenset[Grant]) -> Token:
    """Its secret stays the same, so no producer has to be set up again."""
    grants.require_to_give(current_caller(), granted)
    with transaction.atomic():
        token = _locked(find(name_or_id))
        return _save_grants(token, grants.decode(token.grants) | granted, "give token", granted)


def take(name_or_id: str, granted: frozenset[Grant]) -> Token:
    with transaction.atomic():
        token = _locked(find(name_or_id))
        held = grants.decode(token.grants)
        if missing := granted - held:
            raise BadInput(f"The token does not have: {grants.describe(missing)}. It has: {grants.describe(held)}.")
        if held == granted:
            raise BadInput("A token needs a role. Revoke it instead.")
        return _save_grants(token, held - granted, "take from token", granted)


def _locked(token: Token) -> Token:
    return Token.objects.select_for_update().get(id=token.id)


def _save_grants(token: Token, held: frozenset[Grant], action: str, changed: frozenset[Grant]) -> Token:
    token.grants = grants.encode(held)
    token.save(update_fields=["grants"])
    audit.record(action, f"{_caller_name(token.name, token.id)}: {grants.describe(changed)}")
    return token


def revoke(name_or_id: str) -> Token:
    with transaction.atomic():
        token = find(name_or_id)
        token.revoked_at = token.revoked_at or now_micros()
        token.save(update_fields=["revoked_at"])
        audit.record("revoke token", _caller_name(token.name, token.id))
    return token


def find(name_or_id: str) -> Token:
    """A revoked token is found only by its id, and while it has held events."""
    tokens = [token for token in listed() if token.revoked_at is None or token.held_events.exists()]
    found = [token for token in tokens if token.id == name_or_id or token.digest == digest_of(name_or_id)] or [
        token for token in tokens if token.name == name_or_id and token.revoked_at is None
    ]
    if not found:
        # What was given is not repeated: it may be the secret itself.
        raise BadInput("No token has that name or id, or it is already revoked.")
    if len(found) > 1:
        raise BadInput(f"{len(found)} tokens have that name. Give an id: {', '.join(token.id for token in found)}.")
    return found[0]
