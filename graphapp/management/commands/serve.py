import argparse
from typing import Any

from graphapp.management import serving
from graphapp.management.store import StoreCommand, prepare_store
from lineage_viewer.cli import COMMANDS


class Command(StoreCommand):
    help = COMMANDS["serve"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="files or folders of events to import first")
        serving.add_address_arguments(parser)

    def handle(self, *args: Any, files: list[str], host: str, port: int, **options: Any) -> None:
        with serving.bind(host, port) as listener:
            prepare_store()
            serving.serve(listener)
