from typing import Any

from graphapp.ingest.rebuild import rebuild
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.terminal import counting
from lineage_viewer.cli import COMMANDS


class Command(StoreCommand):
    help = COMMANDS["rebuild"]

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_store()
        with counting("Rebuilding") as on_progress:
            count = rebuild(on_progress)
        self.stdout.write(f"Rebuilt the facts from {count:,} event{'' if count == 1 else 's'}")
