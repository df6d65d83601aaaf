"""Stands in for Django's command, which knows nothing of roles or the audit log."""

import argparse
import os
from typing import Any

from django.core.management import CommandError

from graphapp.access import users
from graphapp.access.caller import Grant, Role
from graphapp.management.roles import ActionCommand, read_password


class Command(ActionCommand):
    help = "Create an admin of everything, as `user create NAME --role admin` does"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--username", default=os.environ.get("DJANGO_SUPERUSER_USERNAME"))
        parser.add_argument("--email", help="not kept")
        parser.add_argument("--noinput", "--no-input", action="store_true", help="use DJANGO_SUPERUSER_PASSWORD")
        parser.set_defaults(run=self._create)

    def _create(self, options: Any) -> None:
        password = os.environ.get("DJANGO_SUPERUSER_PASSWORD")
        if options.noinput and not (options.username and password):
            raise CommandError("--noinput needs --username and DJANGO_SUPERUSER_PASSWORD.")
        name = users.checked_name(options.username or input("Name: "))
        users.create(name, password or read_password(), frozenset({Grant(Role.ADMIN)}))
        self.stdout.write(f"Created {name}: admin everywhere.")
