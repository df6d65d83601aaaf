from typing import Any

from rich.progress import MofNCompleteColumn

from graphapp.ingest.rebuild import rebuild
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.terminal import progress_bar
from lineage_viewer.cli import COMMANDS


class Command(StoreCommand):
    help = COMMANDS["rebuild"]

    def handle(self, *args: Any, **options: Any) -> None:
        prepare_store()
        with progress_bar(MofNCompleteColumn()) as progress:
            task = progress.add_task("Rebuilding", total=None)
            count = rebuild(lambda done, total: progress.update(task, completed=done, total=total))
        self.stdout.write(f"Rebuilt the facts from {count:,} event{'' if count == 1 else 's'}")
