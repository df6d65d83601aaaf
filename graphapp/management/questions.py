"""What the commands that answer a question share. Each checks its flags as the API checks its parameters."""

from __future__ import annotations

import argparse
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgspec
from django.core.management import CommandError

from graphapp.lineage.errors import LineageError
from graphapp.management.store import StoreCommand, await_upgrade, prepare_store
from graphapp.queries.refusals import refusal_of
from graphapp.store.history import History, open_history
from graphapp.util.text import printable
from lineage_viewer.client.errors import ClientError
from lineage_viewer.client.server import TOKEN_VARIABLE, URL_VARIABLE, Server, configured_url

if TYPE_CHECKING:  # it takes a tenth of a second to load, and `ingest` has no use for it
    from rest_framework.serializers import Serializer

Query = TypeVar("Query", bound="Serializer")
Answer = TypeVar("Answer")
TROUBLE = 2


class ClientCommand(StoreCommand):
    """A command that works on the local store, or with --url on a server's. `server` is None for the local one."""

    server: Server | None

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> Any:
        parser: argparse.ArgumentParser = super().create_parser(prog_name, subcommand, **options)
        # The token is no flag, since every user of a machine can list its commands' arguments.
        about = f"use this server, with ${TOKEN_VARIABLE}, in place of the local store (default: ${URL_VARIABLE})"
        parser.add_argument("--url", help=about)
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            url = configured_url(options["url"])
            self.server = None if url is None else Server(url, on_retry=_notify)
            return super().execute(*args, **options)
        except ClientError as error:
            hint = [f"That was a 401. This command sends {TOKEN_VARIABLE}."] if error.status == 401 else []
            raise CommandError(as_text([*_explanation({**error.reply, "message": error.message}), *hint])) from None

    def ask(self, route: str, query: Serializer, shape: type[Answer], answer: Callable[[History], Answer]) -> Answer:
        """What `answer` gives on the local store, or the same from the server's route. A `str` is the whole body."""
        if self.server is None:
            with answering() as history:
                return answer(history)
        given = {name: value for name, value in query.initial_data.items() if name in query.fields}
        reply = self.server.get(route, given)
        return cast(Answer, reply.body.decode(errors="replace")) if shape is str else reply.decoded(shape)


class GateCommand(ClientCommand):
    """A command whose status 1 is an answer that a pipeline acts on, so that it ends with 2 on any trouble."""

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except Exception:
            traceback.print_exc()
            sys.exit(TROUBLE)

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            super().execute(*args, **options)
        except CommandError as error:
            error.returncode = TROUBLE
            raise


def _notify(notice: str) -> None:
    print(printable(notice), file=sys.stderr)  # not the command's stream, so that the line goes above a progress bar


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
        raise CommandError(as_text(_explanation(refusal_of(error)))) from None


def as_text(lines: Iterable[str]) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def as_json(reply: object) -> str:
    return msgspec.json.encode(reply).decode()


def _explanation(refusal: dict[str, Any]) -> list[str]:
    """Of an error as the API words it."""
    if suggestions := refusal.get("suggestions"):
        return [f"{refusal['message']} Did you mean:", *(f"  {node_id}" for node_id in suggestions)]
    candidates = refusal.get("candidates", [])
    return [refusal["message"], *(f"  {found['nodeId']} (--namespace {found['namespace']})" for found in candidates)]
