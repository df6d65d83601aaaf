"""Imports items together with the note that they have been imported."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from graphapp.events.records import Item, Skipped
from graphapp.ingest.receiving.importer import import_records
from graphapp.ingest.receiving.report import Report


def import_and_save_place(items: Iterable[Item], sender: str, save_place: Callable[[], None], so_far: Report) -> Report:
    """`save_place` runs in the last batch's transaction, and again if that has to be retried."""
    ended = False

    def marked() -> Iterator[Item]:
        nonlocal ended
        yield from items
        ended = True
        yield Skipped("", count=0)  # so that there is a last batch, even with no items

    def on_batch(report: Report) -> None:
        if ended:
            save_place()

    report = msgspec.structs.replace(so_far, items_read=0)
    return import_records(marked(), sender=sender, report=report, on_batch=on_batch)
