import argparse
import json
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from rich.progress import MofNCompleteColumn

from graphapp.demo import START_NODE_ID, generate_events
from graphapp.demo.facets import Json
from graphapp.demo.month import generate_repair
from graphapp.events.records import Record
from graphapp.ingest.receiving.importer import import_records
from graphapp.ingest.receiving.report import Report
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import print_report, progress_bar
from graphapp.util.atomic_files import drafting
from lineage_viewer.config.environment import DEMO_FOLDER
from lineage_viewer.management import serving
from lineage_viewer.management.demo_services import load_services

# The month is loaded once and then kept, since the store may also hold what the user has uploaded to try.
END_FILE = "demo-end"
LOADED_FILE = "demo-loaded"


class Command(StoreCommand):
    help = COMMANDS["demo"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        serving.add_address_arguments(parser)
        parser.add_argument("--reset", action="store_true", help="empty the demo's store, and load the month just past")
        parser.add_argument(
            "--repair", action="store_true", help="add the reruns that mend the bad load, and serve nothing"
        )

    def handle(self, *args: Any, host: str, port: int, reset: bool, repair: bool, **options: Any) -> None:
        folder = settings.DATA_DIR
        if folder.name != DEMO_FOLDER or settings.DATABASES["default"]["NAME"] != folder / "lineage.sqlite3":
            raise CommandError("Start the demo by `lineage-viewer demo` or manage.py, which keep it from your data.")
        if repair:
            if not (folder / LOADED_FILE).exists():
                raise CommandError("There is nothing to repair yet. Start the demo first.")
            prepare_store()
            print_report(self, _import(generate_repair(datetime.now(UTC), _month_end())))
            return
        with serving.bind(host, port) as listener:
            if reset:
                for path in (folder / LOADED_FILE, folder / END_FILE, *folder.glob("lineage.sqlite3*")):
                    path.unlink(missing_ok=True)
            is_new = not (folder / "lineage.sqlite3").exists()
            prepare_store()
            if is_new or not (folder / LOADED_FILE).exists():
                self._load()
                (folder / LOADED_FILE).touch()
            serving.serve(listener, START_NODE_ID)

    def _load(self) -> None:
        with progress_bar(MofNCompleteColumn()) as progress:
            events = progress.track(list(generate_events(end=_month_end())), description="Loading the demo")
            report = _import(events)
        load_services(_month_end())
        print_report(self, report)


def _import(events: Iterable[Json]) -> Report:
    records = (Record(json.dumps(event).encode(), "demo", f"index {n}") for n, event in enumerate(events))
    return import_records(records, sender="demo")


def _month_end() -> date:
    """Saved before loading, so that an interrupted load goes on with the same month."""
    path = settings.DATA_DIR / END_FILE
    if not path.exists():
        with drafting(path) as draft:
            draft.write_text(str(datetime.now(UTC).date() - timedelta(days=1)))
    return date.fromisoformat(path.read_text())
