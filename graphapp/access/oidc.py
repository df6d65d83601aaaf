"""Logging in through an OpenID Connect provider. Authlib speaks the protocol; this maps its claims to an account."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from graphapp.access import audit, grants
from graphapp.access.caller import Caller, Grant, acting_as
from graphapp.access.oidc_provider import Provider
from graphapp.access.tokens import digest_of
from graphapp.access.users import MAX_NAME_LENGTH, RESERVED_NAMES
from graphapp.models import User

logger = logging.getLogger(__name__)

EVERYONE = "*"
TIMEOUT_SECONDS = 10
PROVIDER_AS_CALLER = Caller("oidc:provider", frozenset())
TOO_MANY_GROUPS = (
    "The login provider left out the list of groups, as Microsoft Entra does for someone in more than 200. Whoever "
    'runs this server can have it send only the "groups assigned to the application", or use app roles with '
    "LINEAGE_OIDC_GROUPS_CLAIM=roles."
)

Claims = Mapping[str, Any]


class LoginFailed(Exception):
    """The message is for the person who is logging in."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _provider() -> Provider:
    assert settings.LINEAGE_OIDC, "the login views check this"
    return settings.LINEAGE_OIDC


@cache
def _client() -> Any:
    from authlib.integrations.django_client import OAuth

    from graphapp.access.oidc_client import ProviderClient

    provider = _provider()
    return OAuth().register(
        "provider",
        client_cls=ProviderClient,
        client_id=provider.client_id,
        client_secret=provider.client_secret or None,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": provider.scopes, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )


@contextmanager
def _explaining_failures() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError
    from requests import RequestException

    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        # The description stays off the page: anyone can write one into a link to the callback.
        logger.warning("An OpenID Connect login failed: %.300r", str(error))
        cause = (
            "it was declined at the provider" if error.error == "access_denied" else "the server's log has the cause"
        )
        raise LoginFailed(400, f"Single sign-on did not complete: {cause}. Try again.") from None
    except RequestException as error:
        logger.warning("The OpenID Connect provider does not answer: %s", error)
        raise LoginFailed(502, "The login provider does not answer. Try again in a moment.") from None


def start(request: HttpRequest, callback_url: str) -> HttpResponse:
    with _explaining_failures():
        return _client().authorize_redirect(request, callback_url)


def finish(request: HttpRequest) -> User:
    provider = _provider()
    with _explaining_failures():
        audience = {"aud": {"essential": True, "values": [provider.client_id]}}
        token = _client().authorize_access_token(request, claims_options=audience)
        if not (claims := token.get("userinfo")):
            raise LoginFailed(502, "The login provider sent no ID token.")
        lacks_groups = _groups_in(claims) is None and not _has_too_many_groups(claims)
        if lacks_groups and _client().load_server_metadata().get("userinfo_endpoint"):
            claims = {**_client().userinfo(token=token), **claims}
    return account_for(claims)


def account_for(claims: Claims) -> User:
    """Found by issuer and subject alone: a name or an address could be someone else's here."""
    roles = _provider().roles
    granted = frozenset(grant for group in (EVERYONE, *(_groups_in(claims) or ())) for grant in roles.get(group, ()))
    identity = digest_of(json.dumps([claims["iss"], claims["sub"]]))
    with transaction.atomic(), acting_as(PROVIDER_AS_CALLER):
        user = User.objects.filter(oidc_identity=identity).first()
        if user is None and granted:
            user = _create(claims, identity, granted)
        elif user is not None and grants.decode(user.grants) != granted:
            user.grants = grants.encode(granted)
            user.save(update_fields=["grants"])
            audit.record("set roles", f"{user.username}: {grants.describe(granted)}")
    if _has_too_many_groups(claims):
        logger.warning("The groups of %r did not count. %s", user.username if user else claims["sub"], TOO_MANY_GROUPS)
        if not granted:
            raise LoginFailed(403, TOO_MANY_GROUPS)
    if user is None or not granted:
        raise LoginFailed(403, "None of your groups has a role here. Ask whoever runs this server.")
    if not user.is_active:
        raise LoginFailed(403, "Your account here is disabled. Ask whoever runs this server.")
    return user


def _groups_in(claims: Claims) -> list[str] | None:
    """The claim's name is tried whole, as it may be a URL, and then as a path such as realm_access.roles."""
    name = _provider().groups_claim
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    if found is None:
        return None
    return [group for group in (found if isinstance(found, list) else [found]) if isinstance(group, str)]


def _has_too_many_groups(claims: Claims) -> bool:
    """For someone in over 200 groups, Microsoft Entra sends one of these marks in place of the list."""
    name, elsewhere = _provider().groups_claim, claims.get("_claim_names")
    is_marked = (isinstance(elsewhere, Mapping) and name in elsewhere) or (name == "groups" and claims.get("hasgroups"))
    return bool(is_marked) and _groups_in(claims) is None


def _create(claims: Claims, identity: str, granted: frozenset[Grant]) -> User:
    wanted = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    name = re.sub(r"[^\w.@+-]", "_", User.normalize_username(wanted))[: MAX_NAME_LENGTH - 9]
    if name in RESERVED_NAMES or User.objects.filter(username=name).exists():
        name = f"{name}-{identity[:8]}"
    user = User(username=name, oidc_identity=identity, grants=grants.encode(granted))
    user.set_unusable_password()
    user.save()
    audit.record("create user", f"{name}: {grants.describe(granted)}")
    return user
