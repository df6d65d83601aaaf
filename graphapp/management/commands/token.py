import argparse

from graphapp.access import grants, tokens
from graphapp.events.times import LATEST, SECOND, now_micros, parse_time, to_datetime
from graphapp.management.roles import ActionCommand, add_role_arguments, grants_from
from graphapp.management.terminal import printable
from lineage_viewer.cli import COMMANDS
from lineage_viewer.durations import seconds_in


class Command(ActionCommand):
    help = COMMANDS["token"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
        create = actions.add_parser("create", help="make a token and print it, this once")
        create.add_argument("name", metavar="NAME", help="what it is for, such as airflow-prod")
        add_role_arguments(create)
        create.add_argument(
            "--expires",
            type=_expiry,
            metavar="WHEN",
            help="after 90d, 12h or 30min, or at an ISO time (default: never)",
        )
        create.set_defaults(run=self._create)
        actions.add_parser("list", help="list tokens, without their secrets").set_defaults(run=self._list)
        revoke = actions.add_parser("revoke", help="stop a token from working, at once")
        revoke.add_argument("name", metavar="NAME_OR_ID", help="or the token itself")
        revoke.set_defaults(run=self._revoke)

    def _create(self, options: argparse.Namespace) -> None:
        self.stdout.write(tokens.create(options.name, grants_from(options), options.expires))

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

    def _revoke(self, options: argparse.Namespace) -> None:
        token = tokens.revoke(options.name)
        self.stdout.write(f"Revoked {printable(token.name)} ({token.id}).")


def _expiry(text: str) -> int:
    if seconds := seconds_in(text):
        return min(now_micros() + seconds * SECOND, LATEST)
    if "-" not in text or (time := parse_time(text)) is None:
        raise argparse.ArgumentTypeError(f"must be like 90d, 12h or 2031-01-31T00:00:00Z, not {text!r}")
    return time


def _minute(time: int) -> str:
    return f"{to_datetime(time):%Y-%m-%dT%H:%MZ}"
