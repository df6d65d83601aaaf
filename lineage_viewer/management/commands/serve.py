import argparse
import os
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from graphapp.events.files.options import ReadOptions
from graphapp.management import inputs
from graphapp.management.importing import import_files
from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import print_problems, print_report
from graphapp.util.text import printable
from lineage_viewer.management import serving
from lineage_viewer.management.consuming import consuming_if_set
from lineage_viewer.management.watcher import watching


class Command(StoreCommand):
    help = COMMANDS["serve"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="files or folders of events to import first")
        parser.add_argument(
            "--watch",
            action="append",
            default=[],
            metavar="DIR",
            help="keep importing what is written to this folder, as by OpenLineage's file transport; may be repeated",
        )
        inputs.add_read_arguments(parser)
        serving.add_address_arguments(parser)

    def handle(self, *args: Any, files: list[str], watch: list[str], host: str, port: int, **options: Any) -> None:
        for name in [*(file for file in files if file != inputs.STANDARD_INPUT), *watch]:
            if not os.path.exists(name):
                raise CommandError(f"There is no file or folder named {printable(name)}")
        how = inputs.read_options(options)
        with serving.bind(host, port) as listener:
            prepare_store()
            start_node_id = self._import(files, how) if files else None
            with watching(watch, partial(print_problems, self), how), consuming_if_set(settings.LINEAGE_KAFKA):
                serving.serve(listener, start_node_id)

    def _import(self, files: list[str], how: ReadOptions) -> str | None:
        report = import_files(files, how)
        print_report(self, report)
        return report.node_id
