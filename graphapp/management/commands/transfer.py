import argparse
from typing import Any

from django.conf import settings
from django.db import connections

from graphapp.drawing.text import plural
from graphapp.exchange.databases import locate, name_of, opened
from graphapp.exchange.transfer import opened_as_source, transfer
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.terminal import counting, printable
from graphapp.models import Event
from lineage_viewer.cli import COMMANDS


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
        with opened(locate(target)) if source is None else opened_as_source(source, settings.DATA_DIR) as other:
            origin, destination = (own, other) if source is None else (other, own)
            with counting("Copying rows") as on_progress:
                counts = transfer(origin, destination, on_progress)
        self.stdout.write(
            f"Copied {plural(counts[Event], 'event')} to {printable(name_of(destination))}: "
            f"{sum(counts.values()):,} rows in {len(counts)} tables, all counted on both sides"
        )
