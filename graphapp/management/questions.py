"""What the commands that answer a question share. Each checks its flags as the API checks its parameters."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from django.core.management import CommandError
from rest_framework.serializers import Serializer

from graphapp.lineage.errors import Ambiguous, LineageError, NotFound
from graphapp.management.store import await_upgrade, prepare_store
from graphapp.management.terminal import printable
from graphapp.store.history import History, open_history

Query = TypeVar("Query", bound=Serializer)


def flag(parameter: str) -> str:
    return "NODE" if parameter == "nodeId" else "--" + re.sub("([A-Z])", r"-\1", parameter).lower()


def checked(query_class: type[Query], options: dict[str, Any]) -> Query:
    """Each flag's `dest` is the API's name for the parameter."""
    query = query_class(data={name: value for name, value in options.items() if value is not None})
    if not query.is_valid():
        raise CommandError(printable(" ".join(f"{flag(name)}: {why[0]}" for name, why in query.errors.items())))
    return query


@contextmanager
def answering() -> Iterator[History]:
    """A snapshot of the store. A question that has no answer ends the command with the reason."""
    prepare_store()
    await_upgrade()
    try:
        with open_history() as history:
            yield history
    except LineageError as error:
        raise CommandError(as_text(_explanation(error))) from None


def as_text(lines: Iterable[str]) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def as_json(reply: object) -> str:
    return msgspec.json.encode(reply).decode()


def _explanation(error: LineageError) -> list[str]:
    if isinstance(error, NotFound) and error.suggestions:
        return [f"{error} Did you mean:", *(f"  {node_id}" for node_id in error.suggestions)]
    if isinstance(error, Ambiguous):
        return [str(error), *(f"  {found.node_id} (--namespace {found.namespace})" for found in error.candidates)]
    return [str(error)]
