"""The lines under a dataset card's rows."""

from graphapp.render import geometry
from graphapp.render.cards.notes import Notes, Unfolded
from graphapp.render.cards.reserved_size import MOST_PATH_LINES
from graphapp.render.picture import Card, ColumnPage, Line, LineKind, Row
from graphapp.render.text_width import ELLIPSIS, clip, printable, text_width
from graphapp.render.wording import commit_text, joined, loads_text, logical_text, partitions_text
from graphapp.util.text import plural
from graphapp.util.times import format_known_time

_GAP = 8
_CONTROLS_WIDTH = 64
_LEAST_TYPE_WIDTH = 30


class LineWriter:
    """Adds lines to the bottom of a card, which grows to hold them."""

    def __init__(self, card: Card, notes: Notes) -> None:
        self.card = card
        self.notes = notes
        self.width = card.width - 2 * geometry.PADDING

    @property
    def used(self) -> int:
        return len(self.card.rows) + len(self.card.lines)

    def _add(self, kind: LineKind, text: str, note: str = "") -> Line:
        room = self.card.width - geometry.PADDING - _CONTROLS_WIDTH if kind == "heading" else self.width
        text = clip(printable(text), room, geometry.TEXT_SIZE)
        left = int(room - text_width(text, geometry.TEXT_SIZE)) - _GAP
        note = clip(printable(note), left, geometry.TEXT_SIZE) if left >= _LEAST_TYPE_WIDTH else ""
        line = Line(kind=kind, y=geometry.row_y(self.used), text=text, note=note)
        self.card.lines += (line,)
        self.card.height = geometry.box_height(self.used)
        return line

    def add_period(self, version_id: str) -> None:
        partitions = partitions_text(self.notes.partitions.get(version_id, ()))
        date = format_known_time(self.notes.logical_dates.get(version_id))
        if partitions:
            brief = logical_text(date, brief=True)
            fits = text_width(partitions + brief, geometry.TEXT_SIZE) + _GAP + 1 <= self.width
            self._add("note", partitions, brief if fits else "")
        elif date:
            self._add("note", logical_text(date))

    def add_commit(self, row: Row) -> None:
        """Where both do not fit, the number keeps its last digits, in which commits differ."""
        text = commit_text(row)
        if row.commit_seq and text_width(text, geometry.TEXT_SIZE) > self.width:
            digits = row.commit_seq
            spellings = [digits, *(ELLIPSIS + digits[start:] for start in range(2, len(digits)))]
            texts = [joined(row.operation, f"#{spelling}") for spelling in spellings]
            text = next((text for text in texts if text_width(text, geometry.TEXT_SIZE) <= self.width), text)
        if text:
            self._add("note", text)

    def add_loads(self, count: int, partitioned: bool, maybe_more: bool, is_open: bool) -> None:
        self._add("loads", loads_text(count, partitioned, maybe_more)).marks = ("open",) * is_open

    def add_columns(self, on_path: dict[str, str], slots: int) -> None:
        """`on_path` has the types of this card's columns on the traced path. The card may grow to `slots` lines."""
        unfolded = self.notes.unfolded.get(self.card.id)
        page = self._add_page(unfolded, on_path) if unfolded else []
        rest = [name for name in on_path if name not in page]
        free = min(slots - self.used, MOST_PATH_LINES)
        shown = rest if len(rest) <= free else rest[: free - 1]
        for name in shown:
            self._add_column(name, on_path[name], True)
        if len(shown) < len(rest):
            self._add("more", f"{len(rest) - len(shown):,} more on the path")

    def _add_page(self, unfolded: Unfolded, on_path: dict[str, str]) -> list[str]:
        types, (text, offset) = unfolded
        size, wanted = self.notes.page_sizes[self.card.id], text.casefold()
        matching = [name for name in types if wanted in name.casefold()]
        if offset >= len(matching):
            offset = max(0, len(matching) - 1) // size * size
        page = matching[offset : offset + size]
        self.card.columns = ColumnPage(
            total=len(types),
            matching=len(matching),
            previous=max(0, offset - size) if offset else None,
            next=offset + size if offset + size < len(matching) else None,
        )
        self._add("heading", _heading(len(types), len(matching), offset, len(page)))
        for name in page:
            self._add_column(name, types[name], name in on_path)
        return page

    def _add_column(self, name: str, type_name: str, traced: bool) -> None:
        line = self._add("column", name, type_name.lower())
        is_start = self.notes.path is not None and self.notes.path.start == (self.card.id, name)
        line.field, line.marks = name, ("traced",) * traced + ("start",) * is_start


def _heading(total: int, matching: int, offset: int, shown: int) -> str:
    if not total:
        return "no schema"
    if shown < matching:
        return f"{offset + 1:,}–{offset + shown:,} of {matching:,}"
    return plural(total, "column") if matching == total else f"{matching:,} of {total:,} match"
