import argparse

from graphapp.access import grants, tokens
from graphapp.access.caller import Grant
from graphapp.access.grants import BadInput
from graphapp.ingest.receiving import held_events
from graphapp.management.roles import (
    ActionCommand,
    add_output_arguments,
    add_role_arguments,
    grants_from,
    output_grants_from,
)
from graphapp.management.summaries import COMMANDS
from graphapp.models import Token
from graphapp.util.durations import seconds_in
from graphapp.util.text import printable
from graphapp.util.times import LATEST, SECOND, now_micros, parse_time, to_datetime


class Command(ActionCommand):
    help = COMMANDS["token"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
        create = actions.add_parser("create", help="make a token and print it, this once")
        create.add_argument("name", metavar="NAME", help="what it is for, such as airflow-prod")
        add_role_arguments(create)
        add_output_arguments(create)
        create.add_argument(
            "--expires",
            type=_expiry,
            metavar="WHEN",
            help="after 90d, 12h or 30min, or at an ISO time (default: never)",
        )
        create.set_defaults(run=self._create)
        actions.add_parser("list", help="list tokens, without their secrets").set_defaults(run=self._list)
        for action, run, summary in (
            ("give", self._give, "add a role (by default write) or outputs, and let in the events held for want of it"),
            ("take", self._take, "remove a role or outputs"),
        ):
            change = actions.add_parser(action, help=summary)
            change.add_argument("name", metavar="NAME_OR_ID")
            add_role_arguments(change, required=False)
            add_output_arguments(change)
            change.set_defaults(run=run)
        discard = actions.add_parser("discard", help="delete the events that are held for want of a right")
        discard.add_argument("name", metavar="NAME_OR_ID")
        discard.set_defaults(run=self._discard)
        revoke = actions.add_parser("revoke", help="stop a token from working, at once")
        revoke.add_argument("name", metavar="NAME_OR_ID", help="or the token itself")
        revoke.set_defaults(run=self._revoke)

    def _create(self, options: argparse.Namespace) -> None:
        self.stdout.write(tokens.create(options.name, _granted(options), options.expires))

    def _give(self, options: argparse.Namespace) -> None:
        token = tokens.give(options.name, _granted(options))
        self._describe(token)
        if released := held_events.release(token):
            self.stdout.write(f"Held events that are now stored: {released:,}.")
        self._list_held([token])

    def _take(self, options: argparse.Namespace) -> None:
        self._describe(tokens.take(options.name, _granted(options)))

    def _discard(self, options: argparse.Namespace) -> None:
        self.stdout.write(f"Held events that were deleted: {held_events.discard(tokens.find(options.name)):,}.")

    def _describe(self, token: Token) -> None:
        self.stdout.write(printable(f"{token.name} now has: {grants.describe(grants.decode(token.grants))}."))

    def _list_held(self, listed: list[Token]) -> None:
        for token in listed:
            for grant, example, count in held_events.waiting(token):
                wanted = f"{grants.describe([grant])}, as for {example!r}"
                self.stdout.write(printable(f"{token.name} ({token.id}) lacks {wanted}. Held events: {count:,}."))

    def _list(self, options: argparse.Namespace) -> None:
        rows = [
            (
                token.id,
                token.name,
                tokens.state_of(token),
                _minute(token.created_at),
                _minute(token.expires_at) if token.expires_at else "never",
                grants.describe(grants.decode(token.grants)),
            )
            for token in tokens.listed()
        ]
        self.print_table(("ID", "NAME", "STATE", "CREATED", "EXPIRES", "ROLES"), rows)
        self._list_held(tokens.listed())

    def _revoke(self, options: argparse.Namespace) -> None:
        token = tokens.revoke(options.name)
        self.stdout.write(f"Revoked {printable(token.name)} ({token.id}).")


def _granted(options: argparse.Namespace) -> frozenset[Grant]:
    if granted := grants_from(options) | output_grants_from(options):
        return granted
    raise BadInput("Name a role, a namespace or outputs.")


def _expiry(text: str) -> int:
    if seconds := seconds_in(text):
        return min(now_micros() + seconds * SECOND, LATEST)
    if "-" not in text or (time := parse_time(text)) is None:
        raise argparse.ArgumentTypeError(f"must be like 90d, 12h or 2031-01-31T00:00:00Z, not {text!r}")
    return time


def _minute(time: int) -> str:
    return f"{to_datetime(time):%Y-%m-%dT%H:%MZ}"
