"""Decide whether a file, or a collection of files, holds events at all."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphapp.events.files.file_kinds import text_kind
from graphapp.events.files.scanner import Doubtful, Found
from graphapp.events.limits import MEGABYTE
from graphapp.events.records import Item, Record, Skipped, Unreadable

WHOLE_FILE = "whole file"
NO_ROWS = "a table with the columns of flat rows, and no row"
_MOST_HELD_ITEMS = 1000
_MOST_HELD_BYTES = 8 * MEGABYTE
_MOST_NAMED_STRAYS = 3


class NoEvents(NamedTuple):
    """A file with no event: an error by itself, a stray beside event files."""

    file: str
    looks_like: str


Outcome = Item | NoEvents


def judge_text(found: Iterator[Found], file: str, head: bytes) -> Iterator[Outcome]:
    """Hold back what is doubtful until an event shows that this is an event file. Merge runs of skipped lines."""
    held: list[Record | Unreadable] = []
    held_bytes = overflow = skipped = 0
    overflow_place = ""
    has_events = False
    for item in found:
        if isinstance(item, Skipped):
            skipped += item.count
            continue
        if isinstance(item, Doubtful):
            item = item.item
            if not has_events:
                held_bytes += len(item.data) if isinstance(item, Record) else 0
                if len(held) < _MOST_HELD_ITEMS and held_bytes <= _MOST_HELD_BYTES:
                    held.append(item)
                else:
                    overflow += 1
                    overflow_place = overflow_place or item.place
                continue
        if not has_events:
            has_events = True
            yield from held
            if overflow:
                yield Unreadable(file, overflow_place, f"{overflow:,} records from here on are not events")
        if skipped:
            yield Skipped(file, skipped)
            skipped = 0
        yield item
    if not has_events:
        yield NoEvents(file, _describe(head, held))
    elif skipped:
        yield Skipped(file, skipped)


def judge_collection(outcomes: Iterable[Outcome], name: str, kind: str) -> Iterator[Outcome]:
    """Skip the stray files of a folder or archive, unless it has nothing else."""
    strays: list[NoEvents] = []
    has_events = False
    for outcome in outcomes:
        if isinstance(outcome, NoEvents):
            strays.append(outcome)
            continue
        has_events = True
        if strays:
            yield from (Skipped(stray.file) for stray in strays)
            strays.clear()
        yield outcome
    if has_events:
        yield from (Skipped(stray.file) for stray in strays)
        return
    named = [f"{stray.looks_like} ({stray.file.removeprefix(name + '/')})" for stray in strays[:_MOST_NAMED_STRAYS]]
    if len(strays) > len(named):
        named.append(f"{len(strays) - len(named):,} more")
    yield NoEvents(name, f"{kind} with {', '.join(named) or 'no files'}")


def settle(outcomes: Iterable[Outcome], stray_ok: bool) -> Iterator[Item]:
    for outcome in outcomes:
        if not isinstance(outcome, NoEvents):
            yield outcome
        elif stray_ok:
            yield Skipped(outcome.file)
        else:
            yield Unreadable(
                outcome.file, WHOLE_FILE, f"no OpenLineage event found: it looks like {outcome.looks_like}"
            )


def _describe(head: bytes, held: list[Record | Unreadable]) -> str:
    kind = text_kind(head)
    if held and isinstance(held[0], Unreadable) and kind in ("JSON of another kind", "plain text"):
        return f"unreadable JSON ({held[0].place}: {held[0].reason})"
    return kind
