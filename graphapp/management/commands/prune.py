import argparse
import time
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from graphapp.management.store import StoreCommand, prepare_store
from graphapp.management.summaries import COMMANDS
from graphapp.management.terminal import counting
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.retention.pruning import prune_events, prune_old_spans
from graphapp.store.leases import Busy
from graphapp.util import durations
from graphapp.util.text import plural
from graphapp.util.times import format_time, parse_time


def _ago(seconds: int | None) -> int | None:
    return None if seconds is None else max(1, int((time.time() - seconds) * 10**6))


def _cut(text: str) -> int:
    # A bare number would be read as a time in 1970, though days were surely meant.
    cut = _ago(durations.seconds_in(text)) or (parse_time(text) if "-" in text[1:] else None)
    if not cut:
        raise argparse.ArgumentTypeError(f"{text!r} is neither {durations.EXAMPLES}, nor a time such as 2026-03-01")
    if cut > time.time() * 10**6:
        raise argparse.ArgumentTypeError(f"{text!r} is in the future")
    return cut


class Command(StoreCommand):
    help = COMMANDS["prune"]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--older-than", type=_cut, metavar="AGE", help="such as 90d, or a time (default: LINEAGE_KEEP_EVENTS)"
        )
        parser.add_argument(
            "--spans-older-than", type=_cut, metavar="AGE", help="a shorter one for spans (default: LINEAGE_KEEP_SPANS)"
        )
        parser.add_argument("--dry-run", action="store_true", help="print the counts and change nothing")

    def handle(self, *args: Any, older_than: int | None, dry_run: bool, **options: Any) -> None:
        events = older_than or _ago(settings.LINEAGE_KEEP_EVENTS)
        spans = max(options["spans_older_than"] or _ago(settings.LINEAGE_KEEP_SPANS) or 0, events or 0)
        if not spans:
            raise CommandError("Say what is old: give --older-than, such as 90d, or set LINEAGE_KEEP_EVENTS.")
        prepare_store()
        try:
            self._prune(events, spans, dry_run)
        except (Busy, NoRoom) as error:
            raise CommandError(str(error)) from None

    def _prune(self, events: int | None, spans: int, dry_run: bool) -> None:
        verb = "Would remove" if dry_run else "Removed"
        # Spans first, since the work on the events can use their room.
        count = prune_old_spans(spans, dry_run=dry_run)
        if events:
            with counting("Pruning") as on_progress:
                pruned = prune_events(events, dry_run=dry_run, on_progress=on_progress)
            self.stdout.write(
                f"{verb} {plural(pruned.events, 'event')} from before {format_time(events)}: "
                f"{plural(pruned.runs, 'run')} altogether, and {pruned.stubbed_runs:,} down to stubs "
                f"({plural(pruned.stubs, 'stub')} in all)"
            )
            if pruned.datasets:
                self.stdout.write(f"{verb} {plural(pruned.datasets, 'dataset')} that nothing has used since then")
        self.stdout.write(f"{verb} {plural(count, 'span')} from before {format_time(spans)}")
