"""What the `token` and `user` commands share."""

import argparse
import getpass
import sys
from collections.abc import Sequence
from typing import Any

from django.core.management import CommandError

from graphapp.access.caller import Grant
from graphapp.access.grants import ROLE_NAMES, BadInput, make_grant
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.util.text import printable


class ActionCommand(StoreCommand):
    """`COMMAND ACTION …` runs the method that the action's parser names as `run`."""

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_store()
        try:
            options["run"](argparse.Namespace(**options))
        except BadInput as error:
            raise CommandError(printable(str(error))) from None

    def print_table(self, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        lines = [heads, *([printable(cell) for cell in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            self.stdout.write("  ".join(map(str.ljust, line, widths)).rstrip())


def add_role_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("--role", required=required, choices=ROLE_NAMES, help="each includes those before it")
    parser.add_argument(
        "--namespace", action="append", default=[], metavar="NS", help="limit the role to this namespace (repeatable)"
    )
    parser.add_argument(
        "--prefix",
        action="append",
        default=[],
        nargs=2,
        metavar=("NS", "PREFIX"),
        help="limit the role to the names in NS that start with PREFIX (repeatable)",
    )


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--outputs",
        action="append",
        default=[],
        metavar="NS",
        help="let its jobs write the datasets of this namespace, such as a warehouse, without reading it (repeatable)",
    )
    parser.add_argument(
        "--output-prefix",
        action="append",
        default=[],
        nargs=2,
        metavar=("NS", "PREFIX"),
        help="the same for the names in NS that start with PREFIX (repeatable)",
    )


def grants_from(options: argparse.Namespace) -> frozenset[Grant]:
    """A role with no place holds everywhere. With no role, each place gets the write role."""
    places = _places(options.namespace, options.prefix) or ([(None, "")] if options.role else [])
    return frozenset(make_grant(options.role or "write", *place) for place in places)


def output_grants_from(options: argparse.Namespace) -> frozenset[Grant]:
    return frozenset(make_grant("output", *place) for place in _places(options.outputs, options.output_prefix))


def _places(namespaces: list[str], prefixes: list[list[str]]) -> list[tuple[str | None, str]]:
    if any(not prefix for _, prefix in prefixes):
        raise BadInput("A prefix cannot be empty. For a whole namespace, use --namespace or --outputs.")
    return [*((namespace, "") for namespace in namespaces), *((namespace, prefix) for namespace, prefix in prefixes)]


def read_password() -> str:
    """Never a flag: every user of a machine can list its commands' arguments."""
    if not sys.stdin.isatty():
        if password := sys.stdin.readline().rstrip("\r\n"):
            return password
        raise BadInput("There is no terminal to ask on, so give the password as a line on standard input.")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("The same again: "):
        raise BadInput("The two passwords differ.")
    return password
