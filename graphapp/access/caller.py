"""A caller and its rights."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import IntEnum
from typing import NamedTuple


class Forbidden(Exception):
    """The caller lacks a right. The message names only what the caller itself has sent."""


class Role(IntEnum):
    """Admin includes write, and write includes both read and output."""

    OUTPUT = 0  # a token's jobs may write these datasets. It shows nothing
    READ = 1
    WRITE = 2
    ADMIN = 3


class Grant(NamedTuple):
    """A role everywhere, in one namespace, or for the names in one namespace that start with `prefix`."""

    role: Role
    namespace: str | None = None
    prefix: str = ""

    def covers(self, namespace: str | None, name: str) -> bool:
        return self.namespace is None or (self.namespace == namespace and name.startswith(self.prefix))


class Caller(NamedTuple):
    name: str
    grants: frozenset[Grant]  # each lets it read
    outputs: frozenset[Grant] = frozenset()
    token_id: str | None = None

    @classmethod
    def holding(cls, name: str, granted: frozenset[Grant], token_id: str | None = None) -> "Caller":
        outputs = frozenset(grant for grant in granted if grant.role is Role.OUTPUT)
        return cls(name, granted - outputs, outputs, token_id)

    def may(self, role: Role, namespace: str | None = None, name: str = "") -> bool:
        """With no name it asks about the whole namespace, and with no namespace about the whole store."""
        if role is Role.OUTPUT:
            return self.may(Role.WRITE, namespace, name) or any(grant.covers(namespace, name) for grant in self.outputs)
        return any(grant.role >= role and grant.covers(namespace, name) for grant in self.grants)

    def may_somewhere(self, role: Role) -> bool:
        return any(grant.role >= role for grant in self.grants)

    def require(self, role: Role, namespace: str | None = None, name: str = "") -> None:
        if not self.may(role, namespace, name):
            place = f"{name!r} in {namespace!r}" if name else f"namespace {namespace!r}"
            raise Forbidden(
                f"This needs the {role.name.lower()} role for {'all namespaces' if namespace is None else place}."
            )

    @property
    def is_limited(self) -> bool:
        """Whether there is anything that it may not read."""
        return not self.may(Role.READ)


# The command line, and every request to a server that asks for no login.
LOCAL = Caller("local", frozenset({Grant(Role.ADMIN)}))

_current: ContextVar[Caller] = ContextVar("caller", default=LOCAL)


def current_caller() -> Caller:
    return _current.get()


@contextmanager
def acting_as(caller: Caller) -> Iterator[None]:
    token = _current.set(caller)
    try:
        yield
    finally:
        _current.reset(token)
