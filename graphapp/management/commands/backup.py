import argparse
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connections

from graphapp.management.outputs import cleaning_up_on_sigterm
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import counting
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.backup.backup_file import back_up
from graphapp.util.text import plural, printable


class Command(StoreCommand):
    help = f"{COMMANDS['backup']}. `transfer --from FILE` restores it."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="replaced only once the new copy is complete")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        prepare_store()
        try:
            with cleaning_up_on_sigterm(), counting("Backing up") as on_progress:
                events = back_up(connections["default"], file, on_progress)
        except NoRoom as error:
            raise CommandError(str(error)) from None
        except OSError as error:
            raise CommandError(f"Cannot write to {printable(str(file))}: {error.strerror or error}") from None
        self.stdout.write(f"Backed up {plural(events, 'event')} to {printable(str(file))}")
