"""Who sent a request."""

import ipaddress

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest

from graphapp.access import grants, tokens
from graphapp.access.caller import LOCAL, Caller, current_caller
from graphapp.models import User

STRANGER = Caller("stranger", frozenset())


def login_is_required(request: HttpRequest) -> bool:
    if settings.LINEAGE_AUTH:
        return bool(settings.LINEAGE_AUTH == "required")
    # `serve` and the ASGI application settle it as they start. This is for Django's stack run in some other way.
    try:
        return not ipaddress.ip_address(request.META.get("REMOTE_ADDR", "")).is_loopback
    except ValueError:
        return True


def bearer_token(request: HttpRequest) -> str | None:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    # Any other scheme is meant for a proxy in front of us.
    return secret.strip() if scheme.lower() == "bearer" else None


def identify(request: HttpRequest) -> tuple[Caller, User | None]:
    """The caller, and its account if it came by a session. Raises BadToken."""
    if not login_is_required(request):
        return LOCAL, None
    if (secret := bearer_token(request)) is not None:
        return tokens.caller_with(secret), None
    user = auth.get_user(request)
    if isinstance(user, User):
        return Caller(user.username, grants.decode(user.grants)), user
    return STRANGER, None


def sender_of(request: HttpRequest, source: str = "") -> str:
    """What the log keeps of who sent an event. `source` stands in for the client's address and program."""
    meta, caller = request.META, current_caller()
    source = source or f"{meta.get('REMOTE_ADDR', 'unknown')} {meta.get('HTTP_USER_AGENT', '')[:200]}".strip()
    return source if caller is LOCAL else f"{caller.name}, {source}"
