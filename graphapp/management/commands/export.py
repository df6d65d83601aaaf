import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import CommandError

from graphapp.events.flat.arrow import ArrowMissing
from graphapp.events.flat.rows import FlatRow
from graphapp.events.flat.writing import ROW_FORMATS
from graphapp.management import outputs
from graphapp.management.questions import ClientCommand, answering
from graphapp.management.remote_log import RemoteLog
from graphapp.management.summaries import COMMANDS
from graphapp.models import Namespace
from graphapp.operations.export.log_export import LogSelection, as_line, selected_events
from graphapp.operations.export.rows import selected_rows
from graphapp.store.security.event_filter import as_sent
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable
from graphapp.util.times import parse_time

EVENTS = "jsonl"


class Command(ClientCommand):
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
        log = RemoteLog(self.server, selection, self._warn) if self.server else _LocalLog(selection)
        parts = log.lines() if form == EVENTS else _written(log.rows(), form, output)
        with log.opened(), outputs.writing(output) as stream:
            for namespace in sorted(set(selection.namespaces) - log.known_namespaces()):
                self._warn(f"there is no namespace {quoted(namespace)}")
            stream.writelines(parts)

    def _warn(self, warning: str) -> None:
        self.stderr.write(f"warning: {warning}", self.style.WARNING)


class _LocalLog:
    def __init__(self, selection: LogSelection) -> None:
        self._selection = selection

    @contextmanager
    def opened(self) -> Iterator[None]:
        with as_sent(), answering() as self._history:
            yield

    def known_namespaces(self) -> set[str]:
        return set(Namespace.objects.filter(id__in=self._selection.namespace_keys).values_list("name", flat=True))

    def lines(self) -> Iterator[bytes]:
        yield from map(as_line, selected_events(self._history, self._selection))

    def rows(self) -> Iterator[FlatRow]:
        return selected_rows(self._selection)


def _written(rows: Iterator[FlatRow], form: str, output: str) -> Iterator[bytes]:
    """Nothing is read until the first part is asked for."""
    if ROW_FORMATS[form].is_binary and output == outputs.STANDARD_OUTPUT and sys.stdout.isatty():
        raise CommandError(f"The {form} format is not text. Give --output FILE, or redirect the output.")
    try:
        return ROW_FORMATS[form].write(rows)
    except ArrowMissing as error:
        raise CommandError(str(error)) from None


def _time(text: str) -> int:
    time = parse_time(text)
    if time is None:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a time. Write it as 2026-03-14T02:06:00Z.")
    return time
