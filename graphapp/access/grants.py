"""Grants as they are stored, configured and shown.

The written form is JSON, because a namespace may hold any character:
[{"role": "write", "namespace": "n", "prefix": "p"}].
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from graphapp.access.caller import Caller, Forbidden, Grant, Role
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import storable

ROLE_NAMES = [role.name.lower() for role in Role if role is not Role.OUTPUT]


class BadInput(ValueError):
    """A name, password, grant or expiry that cannot be used. The message is written for the user."""


def make_grant(role: str, namespace: str | None = None, prefix: str = "") -> Grant:
    if role not in ROLE_NAMES and (role != "output" or namespace is None):
        raise BadInput(f"A role is read, write or admin, not {role!r}.")
    if namespace == "":
        # An unset shell variable must not widen a grant to everything.
        raise BadInput("A namespace cannot be empty.")
    if namespace is None and prefix:
        raise BadInput(f"The name prefix {prefix!r} needs a namespace.")
    return Grant(Role[role.upper()], namespace and without_credentials(storable(namespace)), storable(prefix))


def from_json(value: Any) -> frozenset[Grant]:
    """From a role's name, one grant, or a list of either."""
    return frozenset(map(_one_from_json, value if isinstance(value, list) else [value]))


def _one_from_json(value: Any) -> Grant:
    fields = {"role": value} if isinstance(value, str) else value
    if not (
        isinstance(fields, dict)
        and {"role"} <= fields.keys() <= {"role", "namespace", "prefix"}
        and all(isinstance(part, str) for part in fields.values())
    ):
        raise BadInput(f'A grant looks like "read" or {{"role": "read", "namespace": "n", "prefix": "p"}}: {value!r}')
    return make_grant(**fields)


@lru_cache(maxsize=1024)
def decode(text: str) -> frozenset[Grant]:
    return from_json(json.loads(text))


def encode(grants: Iterable[Grant]) -> str:
    return json.dumps([_to_json(grant) for grant in in_order(grants)])


def _to_json(grant: Grant) -> dict[str, str]:
    fields = {"role": grant.role.name.lower(), "namespace": grant.namespace, "prefix": grant.prefix}
    return {name: value for name, value in fields.items() if value}


def in_order(grants: Iterable[Grant]) -> list[Grant]:
    return sorted(grants, key=lambda grant: (-grant.role, grant.namespace or "", grant.prefix))


def describe(grants: Iterable[Grant]) -> str:
    return ", ".join(f"{grant.role.name.lower()} {_place(grant)}" for grant in in_order(grants)) or "no role"


def _place(grant: Grant) -> str:
    if grant.namespace is None:
        return "everywhere"
    return f"in {grant.namespace!r}" + (f" for names starting {grant.prefix!r}" if grant.prefix else "")


def administers(caller: Caller, grants: frozenset[Grant]) -> bool:
    """Whether the caller is an admin of all that the grants reach. No grant at all takes an admin of everything."""
    if not grants:
        return caller.may(Role.ADMIN)
    return all(caller.may(Role.ADMIN, grant.namespace, grant.prefix) for grant in grants)


def require_to_give(caller: Caller, grants: frozenset[Grant]) -> None:
    if not administers(caller, grants):
        beyond = [grant for grant in grants if not administers(caller, frozenset({grant}))]
        raise Forbidden(f"You can give roles only where you are an admin, so not: {describe(beyond)}.")
