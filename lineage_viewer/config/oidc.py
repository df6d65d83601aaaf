"""Reads and checks the variables that name an OpenID Connect provider."""

import json
import re

from django.core.exceptions import ImproperlyConfigured

from graphapp.access import grants
from graphapp.access.caller import Grant
from graphapp.access.oidc_provider import Provider
from lineage_viewer.config.environment import require_extra, text

# The client's secret and people's codes travel there, so plain HTTP is for loopback only.
_ISSUER = re.compile(r"(https://[^\s/@?#]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^\s?#]*)?")


def read() -> Provider | None:
    issuer, client_id = text("LINEAGE_OIDC_ISSUER"), text("LINEAGE_OIDC_CLIENT_ID")
    if not (issuer or client_id):
        return None
    if not _ISSUER.fullmatch(issuer):
        raise ImproperlyConfigured("LINEAGE_OIDC_ISSUER must look like https://login.example.com/realms/main.")
    if not client_id:
        raise ImproperlyConfigured("LINEAGE_OIDC_ISSUER needs LINEAGE_OIDC_CLIENT_ID.")
    require_extra("authlib", "LINEAGE_OIDC_ISSUER", extra="oidc")
    scopes = ["openid", *(text("LINEAGE_OIDC_SCOPES") or "profile email").replace(",", " ").split()]
    return Provider(
        issuer=issuer,
        client_id=client_id,
        client_secret=text("LINEAGE_OIDC_CLIENT_SECRET"),
        scopes=" ".join(dict.fromkeys(scopes)),
        groups_claim=text("LINEAGE_OIDC_GROUPS_CLAIM") or "groups",
        roles=_roles(),
    )


def _roles() -> dict[str, frozenset[Grant]]:
    try:
        by_group = json.loads(text("LINEAGE_OIDC_ROLES"))
    except ValueError:
        by_group = None
    if not (by_group and isinstance(by_group, dict)):
        raise ImproperlyConfigured(
            'LINEAGE_OIDC_ROLES must map groups to roles in JSON, such as {"platform": "admin", "*": "read"}.'
        )
    try:
        return {group: grants.from_json(granted) for group, granted in by_group.items()}
    except grants.BadInput as error:
        raise ImproperlyConfigured(f"LINEAGE_OIDC_ROLES: {error}") from None
