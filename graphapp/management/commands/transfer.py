import argparse
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connections

from graphapp.management.outputs import cleaning_up_on_sigterm
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import counting
from graphapp.models import Event
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.backup.transfer import opened_as_source, opened_as_target, transfer
from graphapp.operations.databases import name_of
from graphapp.util.text import plural, printable


class Command(StoreCommand):
    help = (
        f"{COMMANDS['transfer']}. A DATABASE is a postgresql:// URL, a SQLite file such as a backup, or a data folder."
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        side = parser.add_mutually_exclusive_group(required=True)
        side.add_argument("--to", dest="target", metavar="DATABASE", help="copy this store there; it must be empty")
        side.add_argument("--from", dest="source", metavar="DATABASE", help="fill this store, which must be empty")

    def handle(self, *args: Any, source: str | None, target: str, **options: Any) -> None:
        prepare_store()
        own = connections["default"]
        opening = opened_as_target(target) if source is None else opened_as_source(source, settings.DATA_DIR)
        try:
            with cleaning_up_on_sigterm(), opening as other, counting("Copying rows") as on_progress:
                origin, destination = (own, other) if source is None else (other, own)
                counts = transfer(origin, destination, on_progress)
        except NoRoom as error:
            raise CommandError(str(error)) from None
        self.stdout.write(
            f"Copied {plural(counts[Event], 'event')} to {printable(name_of(destination))}: "
            f"{sum(counts.values()):,} rows in {len(counts)} tables, all counted on both sides"
        )
