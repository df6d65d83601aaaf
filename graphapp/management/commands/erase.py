import argparse
import sys
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError

from graphapp.ingest.receiving.spool_import import import_spool
from graphapp.lineage.errors import LineageError
from graphapp.management.questions import as_text
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.models import Erasure
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.retention.erasing import Preview, finish_erasures, preview_erasure, request_erasure
from graphapp.store.leases import Busy
from graphapp.util.text import plural


class Command(StoreCommand):
    help = COMMANDS["erase"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("kind", choices=Erasure.Kind.values)
        parser.add_argument("name", help="the namespace, or the run's id")
        parser.add_argument("--yes", action="store_true", help="do not ask")
        parser.add_argument("--dry-run", action="store_true", help="print what would be erased, and change nothing")

    def handle(self, *args: Any, kind: str, name: str, yes: bool, dry_run: bool, **options: Any) -> None:
        prepare_store()
        if not dry_run:
            import_spool()  # or what a stopped server left there would bring the erased thing back
        try:
            self.stdout.write(as_text(_report(preview_erasure(kind, name))))
            if dry_run:
                return
            if not yes and not (sys.stdin.isatty() and input("This cannot be undone. Type it again: ") == name):
                raise CommandError("Nothing was erased. Confirm it, or give --yes.")
            request_erasure(kind, name)
        except LineageError as error:
            raise CommandError(str(error)) from None
        except NoRoom as error:
            raise CommandError(f"Nothing was erased. {error}") from None
        try:
            erased = finish_erasures()
        except (Busy, NoRoom) as error:
            raise CommandError(f"{error} The erasure is recorded: a worker will do it, or run this again.") from None
        self.stdout.write(f"Erased {plural(erased.removed, 'event')}, and redacted {erased.redacted:,} that named it")


def _report(preview: Preview) -> Iterator[str]:
    yield f"This deletes {', '.join(preview.deletions())}."
    yield f"It takes the erased names out of {plural(preview.events.redacted, 'other event')}."
    for heading, names in preview.names().items():
        yield f"{heading}:"
        yield from (f"  {name}" for name in names)
