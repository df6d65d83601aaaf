import argparse
import sys
from typing import Any

from django.core.management import CommandError

from graphapp.drawing.text import plural
from graphapp.ingest.leases import Busy
from graphapp.lineage.errors import NotFound
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.models import Erasure
from graphapp.models.disk_space import NoRoom
from graphapp.upkeep.erasing import find_subject, finish_erasures, request_erasure
from lineage_viewer.cli import COMMANDS


class Command(StoreCommand):
    help = COMMANDS["erase"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", choices=Erasure.Kind.values)
        parser.add_argument("name", help="the namespace, or the run's id")
        parser.add_argument("--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, kind: str, name: str, yes: bool, **options: Any) -> None:
        prepare_store()
        try:
            find_subject(kind, name)
            if not yes and not (sys.stdin.isatty() and input("This cannot be undone. Type it again: ") == name):
                raise CommandError("Nothing was erased. Confirm it, or give --yes.")
            request_erasure(kind, name)
            erased = finish_erasures()
        except NotFound as error:
            raise CommandError(str(error)) from None
        except (Busy, NoRoom) as error:
            raise CommandError(f"{error} The erasure is recorded: a worker will do it, or run this again.") from None
        self.stdout.write(f"Erased {plural(erased.removed, 'event')}, and redacted {erased.redacted:,} that named it")
