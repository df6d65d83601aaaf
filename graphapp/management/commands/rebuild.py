import argparse
from typing import Any

from django.core.management import CommandError

from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import counting
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.rebuild import rebuild, require_room
from graphapp.operations.workers import heartbeats
from graphapp.store.leases import TakenOver
from graphapp.util.text import plural


class Command(StoreCommand):
    help = COMMANDS["rebuild"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--background", action="store_true", help="leave it to a worker, and return at once")

    def handle(self, *args: Any, background: bool, **options: Any) -> None:
        prepare_store()
        try:
            if background:
                require_room()
                self._queue()
                return
            with counting("Rebuilding") as on_progress:
                count = rebuild(on_progress)
        except NoRoom as error:
            raise CommandError(str(error)) from None
        except TakenOver:
            raise CommandError("Another rebuild has taken over, and goes on from where this one was.") from None
        self.stdout.write(f"Rebuilt the facts from {plural(count, 'event')}")

    def _queue(self) -> None:
        from kombu.exceptions import KombuError

        from graphapp.tasks import rebuild_facts

        try:
            rebuild_facts.delay()
        except (KombuError, OSError) as error:
            raise CommandError(f"Cannot reach the broker: {error}") from None
        self.stdout.write(f"The rebuild is queued{'' if heartbeats.count_alive() else ', but no worker is running'}.")
