"""An OpenID Connect provider, as the settings describe it."""

from dataclasses import dataclass, field

from graphapp.access.caller import Grant


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str
    roles: dict[str, frozenset[Grant]]
