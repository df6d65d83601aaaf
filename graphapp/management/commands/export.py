import argparse
import sys
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandError

from graphapp.events.flat.arrow import ArrowMissing
from graphapp.events.flat.writing import ROW_FORMATS
from graphapp.management import outputs
from graphapp.management.questions import answering
from graphapp.management.store import StoreCommand
from graphapp.management.summaries import COMMANDS
from graphapp.models import Namespace
from graphapp.operations.export.log_export import LogSelection, as_line, selected_events
from graphapp.operations.export.rows import selected_rows
from graphapp.store.security.event_filter import as_sent
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable
from graphapp.util.times import parse_time

EVENTS = "jsonl"


class Command(StoreCommand):
    help = f"{COMMANDS['export']}. `ingest` reads it back."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--from", dest="since", type=_time, metavar="TIME", help="events at or after this time")
        parser.add_argument("--to", dest="until", type=_time, metavar="TIME", help="events at or before this time")
        parser.add_argument(
            "--namespace",
            dest="namespaces",
            type=storable,
            action="append",
            default=[],
            metavar="NAMESPACE",
            help="runs and other events whose job or some dataset is in it; may be repeated",
        )
        parser.add_argument(
            "--format",
            dest="form",
            type=str.lower,
            choices=[EVENTS, *ROW_FORMATS],
            default=EVENTS,
            help=f"{EVENTS} is the events. The others are skade's flat rows, of the runs that completed in the range",
        )
        parser.add_argument(
            "--output", "-o", default=outputs.STANDARD_OUTPUT, metavar="FILE", help="default: standard output"
        )

    def handle(
        self,
        *args: Any,
        since: int | None,
        until: int | None,
        namespaces: list[str],
        output: str,
        form: str,
        **options: Any,
    ) -> None:
        if since is not None and until is not None and since > until:
            raise CommandError("--from is later than --to.")
        selection = LogSelection(since, until, tuple(map(without_credentials, namespaces)))
        parts = None if form == EVENTS else _rows(selection, form, output)
        with as_sent(), answering() as history, outputs.writing(output) as stream:
            self._warn_of_unknown_namespaces(selection)
            stream.writelines(parts or map(as_line, selected_events(history, selection)))

    def _warn_of_unknown_namespaces(self, selection: LogSelection) -> None:
        known = set(Namespace.objects.filter(id__in=selection.namespace_keys).values_list("name", flat=True))
        for namespace in sorted(set(selection.namespaces) - known):
            self.stderr.write(f"warning: there is no namespace {quoted(namespace)}", self.style.WARNING)


def _rows(selection: LogSelection, form: str, output: str) -> Iterator[bytes]:
    """Nothing is read until the first part is asked for."""
    if ROW_FORMATS[form].is_binary and output == outputs.STANDARD_OUTPUT and sys.stdout.isatty():
        raise CommandError(f"The {form} format is not text. Give --output FILE, or redirect the output.")
    try:
        return ROW_FORMATS[form].write(selected_rows(selection))
    except ArrowMissing as error:
        raise CommandError(str(error)) from None


def _time(text: str) -> int:
    time = parse_time(text)
    if time is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a time. Write it as 2026-03-14T02:06:00Z.")
    return time
