import argparse

from graphapp.access import grants, users
from graphapp.management.roles import ActionCommand, add_role_arguments, grants_from, read_password
from graphapp.management.summaries import COMMANDS
from graphapp.models import User


class Command(ActionCommand):
    help = f"{COMMANDS['user']}. A password is asked for on a terminal, and otherwise read from standard input."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
        actions.add_parser("list", help="list users and their roles").set_defaults(run=self._list)
        for name, run, summary, takes_role in [
            ("create", self._create, "add a user", True),
            ("give", self._give, "give a user a role", True),
            ("take", self._take, "take a role away", True),
            ("password", self._password, "set a new password, which ends the user's logins", False),
            ("disable", self._disable, "shut a user out, at once", False),
            ("enable", self._enable, "let a disabled user in again", False),
            ("delete", self._delete, "remove a user", False),
        ]:
            action = actions.add_parser(name, help=summary)
            action.add_argument("name", metavar="NAME")
            action.set_defaults(run=run)
            if takes_role:
                add_role_arguments(action)

    def _list(self, options: argparse.Namespace) -> None:
        rows = [
            (
                user.username,
                "oidc" if user.oidc_identity else "password",
                "active" if user.is_active else "disabled",
                f"{user.last_login:%Y-%m-%dT%H:%MZ}" if user.last_login else "never",
                grants.describe(grants.decode(user.grants)),
            )
            for user in User.objects.order_by("username")
        ]
        self.print_table(("NAME", "LOGIN", "STATE", "LAST LOGIN", "ROLES"), rows)

    def _create(self, options: argparse.Namespace) -> None:
        name, granted = users.checked_name(options.name), grants_from(options)
        users.create(name, read_password(), granted)
        self.stdout.write(f"Created {name}: {grants.describe(granted)}.")

    def _give(self, options: argparse.Namespace) -> None:
        users.give(options.name, grants_from(options))
        self._print_roles(options.name)

    def _take(self, options: argparse.Namespace) -> None:
        users.take(options.name, grants_from(options))
        self._print_roles(options.name)

    def _print_roles(self, name: str) -> None:
        self.stdout.write(f"{name} now has: {grants.describe(grants.decode(users.find(name).grants))}.")

    def _password(self, options: argparse.Namespace) -> None:
        users.set_password(users.find(options.name).username, read_password())
        self.stdout.write(f"Set the password of {options.name}.")

    def _disable(self, options: argparse.Namespace) -> None:
        users.set_active(options.name, False)
        self.stdout.write(f"Disabled {options.name}.")

    def _enable(self, options: argparse.Namespace) -> None:
        users.set_active(options.name, True)
        self.stdout.write(f"Enabled {options.name}.")

    def _delete(self, options: argparse.Namespace) -> None:
        users.delete(options.name)
        self.stdout.write(f"Deleted {options.name}.")
