"""The `--from-marquez` side of `ingest`."""

import argparse
import os
import sys
import time
from collections.abc import Callable

from django.core.management import BaseCommand, CommandError

from graphapp.ingest.receiving.report import Report
from graphapp.management.store import prepare_store
from graphapp.management.terminal import counting, print_report
from graphapp.operations.imports.marquez_client import CopyFailed, MarquezClient
from graphapp.operations.imports.marquez_copy import MarquezCopy
from graphapp.util.text import printable

TOKEN_VARIABLE = "LINEAGE_MARQUEZ_TOKEN"
PROGRESS_LINE_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("instead of files")
    group.add_argument(
        "--from-marquez",
        metavar="URL",
        help="copy the events of Marquez or of another Lineage Viewer; run it again to resume, or to get what is new",
    )
    group.add_argument("--marquez-token", metavar="TOKEN", help=f"its bearer token (default: ${TOKEN_VARIABLE})")
    group.add_argument("--from-start", action="store_true", help="read again what earlier runs have copied")


def copy_events(command: BaseCommand, url: str, token: str | None, from_start: bool) -> Report:
    try:
        client = MarquezClient(url, (token or os.environ.get(TOKEN_VARIABLE, "")).strip(), _notify)
    except CopyFailed as error:
        raise CommandError(str(error)) from None
    prepare_store()
    copy = MarquezCopy(client)
    if from_start:
        copy.forget_place()
    try:
        with counting("Copying") as on_progress:
            caught_up = copy.run(on_progress if sys.stderr.isatty() else _progress_lines())
    except CopyFailed as error:
        if copy.report != Report():
            print_report(command, copy.report)
            _notify("What was copied is kept. Run the same command again to go on.")
        raise CommandError(printable(str(error))) from None
    if copy.report.skipped:
        _notify("The skipped events are job and dataset events, which Marquez counts but does not hand out.")
    if not caught_up:
        _notify(f"{client.url} is still receiving events. Run the same command again to get the latest.")
    return copy.report


def _progress_lines() -> Callable[[int, int], None]:
    """For a log, where a bar cannot show."""
    last_line = time.monotonic()

    def on_progress(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= PROGRESS_LINE_SECONDS:
            last_line = time.monotonic()
            _notify(f"{done:,} of {total:,} events")

    return on_progress


def _notify(line: str) -> None:
    print(printable(line), file=sys.stderr)  # not the command's stream, so that the line goes above the progress bar
