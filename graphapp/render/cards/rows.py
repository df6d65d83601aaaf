"""The rows of a card: which to show when there are too many, and what each says."""

import re
from collections.abc import Callable

from graphapp.lineage.graph.model import View
from graphapp.render import geometry
from graphapp.render.cards.contents import Entry
from graphapp.render.cards.notes import Notes
from graphapp.render.picture import Row
from graphapp.render.text_width import ELLIPSIS, clip, printable, text_width
from graphapp.render.wording import logical_text, partitions_text
from graphapp.store.facts import RunFact, VersionFact
from graphapp.util.durations import duration_text
from graphapp.util.text import plural
from graphapp.util.times import DAY, format_known_time

_TIME_WIDTH = 74  # "28 May 02:04" and a gap
SHORT_ID = 8
_MOST_PARTITIONS = 20
_PARTITION_KEY = re.compile(r"\b\w{1,64}=")
_BACKFILL_LAG = 2 * DAY  # a run this long after its logical date shows that date in place of its duration


def choose_entries(entries: list[Entry], count: int, distance: Callable[[Entry], int]) -> list[Entry]:
    """The `count` entries nearest the focus, oldest first. The newer wins a tie."""
    ordered = sorted(entries, key=lambda entry: entry.age)
    if len(ordered) <= count:
        return ordered
    nearest = sorted(range(len(ordered)), key=lambda index: (distance(ordered[index]), -index))
    return [ordered[index] for index in sorted(nearest[:count])]


def make_row(entry: Entry, y: int, card_width: int, is_job: bool, view: View, notes: Notes) -> Row:
    row = Row(id=entry.id, y=y, time=None, state=entry.state, run_count=entry.run_count)
    if entry.version:
        _describe_version(row, entry.version, card_width)
    elif entry.run:
        _describe_run(row, entry.run)
    elif entry.unwritten:
        row.label, row.marks = "no version written", ("unwritten",)
    elif is_job:
        row.note, row.marks = "no run yet", ("absent",)
    else:
        row.label, row.marks = "no version yet", ("absent",)
    if view == "range" and entry.run_count is not None:
        row.time, row.note = None, plural(entry.run_count, "run")
    _annotate(row, entry, card_width, notes)
    return row


def _annotate(row: Row, entry: Entry, card_width: int, notes: Notes) -> None:
    date, partitions = notes.logical_dates.get(entry.id), notes.partitions.get(entry.id, [])
    row.logical_date, row.partitions = format_known_time(date), tuple(partitions[:_MOST_PARTITIONS])
    if entry.held and (period := partitions_text(partitions) or logical_text(row.logical_date, brief=True)):
        room = card_width - 2 * geometry.PADDING - _TIME_WIDTH
        if text_width(period, geometry.TEXT_SIZE) > room:
            period = _PARTITION_KEY.sub("", period)
        row.label = clip(period, room, geometry.TEXT_SIZE)
    if entry.run and date and row.time and row.state == "COMPLETED" and entry.run.start - date > _BACKFILL_LAG:
        row.note = logical_text(row.logical_date, brief=True)
    if commit := notes.commits.get(entry.id):
        row.operation, row.commit_seq = commit.operation, None if commit.number is None else str(commit.number)
    if entry.possible:
        row.label, row.tone = f"{row.label}?", "warn"
    failed = entry.id in notes.failed_tests
    if entry.baseline:
        row.tone = "muted"
    elif entry.id in notes.fates:
        row.fate, row.tone = notes.fates[entry.id]
    elif failed:
        row.tone = "bad"
    row.marks += ("held",) * entry.held + ("possible",) * (entry.possible or entry.id in notes.possible)
    row.marks += ("baseline",) * entry.baseline + ("failed-test",) * failed


def _describe_version(row: Row, version: VersionFact, card_width: int) -> None:
    characters = int((card_width - 2 * geometry.PADDING - _TIME_WIDTH) / geometry.MONOSPACE_ADVANCE) - 1
    row.label = "@" + (_fit_label(printable(version.label), characters) if version.label else version.uuid[:SHORT_ID])
    row.time, row.row_count = format_known_time(version.time), version.row_count
    if version.time is None:
        row.note, row.marks = "initial", ("initial",)
    elif row.time is None:
        row.note = "undated"
    if version.dropped:
        row.marks = ("dropped",)


def _fit_label(label: str, characters: int) -> str:
    """Keeps both ends, and more of the last, where counters and timestamps differ."""
    if not label.isascii():
        widest = max(text_width(character, geometry.TEXT_SIZE) for character in set(label))
        characters = max(3, int(characters * geometry.MONOSPACE_ADVANCE / max(widest, geometry.MONOSPACE_ADVANCE)))
    head = characters // 3
    return label if len(label) <= characters else label[:head] + ELLIPSIS + label[head + 1 - characters :]


def _describe_run(row: Row, run: RunFact) -> None:
    row.time = format_known_time(run.start)
    if run.start and run.end is not None and row.state != "RUNNING":
        row.duration = (run.end - run.start) / 1e6
    if run.placeholder:
        row.note = "not reported"
    elif row.state != "COMPLETED":
        row.note = "streaming" if run.streaming and row.state == "RUNNING" else (row.state or "").lower()
    elif row.duration:
        row.note = duration_text(row.duration)
