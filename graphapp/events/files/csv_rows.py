"""Flat rows in CSV, as databases export it and spreadsheets save it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from graphapp.events.decoding import InvalidEvent
from graphapp.events.files.empty_inputs import NO_ROWS, NoEvents, Outcome
from graphapp.events.files.encoding import encoding_fault
from graphapp.events.files.event_keys import EVENT_TRACE
from graphapp.events.files.window import Window
from graphapp.events.flat.cells import REQUIRED_COLUMNS, are_row_headings, column_named, positions_of
from graphapp.events.flat.csv_text import unguarded
from graphapp.events.flat.records import row_record
from graphapp.events.records import Item, Skipped, Unreadable

_HEAD_BYTES = 16 * 1024
_LONGEST_LINE = 1024 * 1024
_DELIMITERS = ",;\t|"
_BOM = b"\xef\xbb\xbf"
_JSON = re.compile(rb'\s*(?:\[\s*)?[{\[]\s*["{]|\s*\[\s*"')
_EVENT = re.compile(EVENT_TRACE)
_LINE_END = re.compile(rb"\r\n?|\n")


class Header(NamedTuple):
    line: int
    delimiter: str
    headings: tuple[str, ...]


def find_header(text: Window) -> Header | None:
    """The line that names the columns, which may stand under a title."""
    head = text.peek(_HEAD_BYTES).removeprefix(_BOM)
    if _JSON.match(head) or _EVENT.search(head):
        return None  # A log may quote a query that lists these columns.
    for number, line in enumerate(head.splitlines(), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line.decode(errors="replace")], delimiter=delimiter), [])
            if are_row_headings(cells):
                return Header(number, delimiter, tuple(cells))
    return None


def read_csv_rows(text: Window, header: Header, name: str) -> Iterator[Outcome]:
    try:
        table = _Table(header, name)
    except InvalidEvent as error:
        yield Unreadable(name, f"line {header.line}", str(error))
        return
    lines = _Lines(text, after=header.line)
    has_rows = False
    for item in table.items(lines):
        has_rows = True
        yield item
    if damage := text.take_damage():
        yield Unreadable(name, f"line {lines.count}", damage)
    elif not has_rows:
        yield NoEvents(name, NO_ROWS)


class _Lines:
    """Numbered lines. Those of a broken record can be read again, so that a stray quote costs only its own row."""

    def __init__(self, text: Window, after: int) -> None:
        self._text = text
        self._again: deque[tuple[int, bytes]] = deque()
        self.taken: list[tuple[int, bytes]] = []
        self.count = 0
        for _ in range(after):
            self._read()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        number, line = self._again.popleft() if self._again else self._read()
        if not line:
            raise StopIteration
        self.taken.append((number, line))
        return line.decode(errors="surrogateescape")

    def _read(self) -> tuple[int, bytes]:
        text = self._text
        self.count += 1
        for size in (4096, _LONGEST_LINE):
            held = text.fill(size)
            end = _LINE_END.search(text.data, text.position, text.position + held)
            if end and end.end() < text.position + size:
                return self.count, text.take(end.end() - text.position).removeprefix(_BOM)
        line = text.take(held)
        text.seek(_LINE_END)
        # What the damage cut short may be half a number.
        return self.count, b"" if held < _LONGEST_LINE and text.damage else line.removesuffix(b"\x1a")

    def put_back_all_but_first(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))


class _Table:
    def __init__(self, header: Header, name: str) -> None:
        self.header = header
        self.name = name
        self.positions = positions_of(header.headings)
        # A name may begin or end with a space, so cells are trimmed only where the headings are padded too.
        self.is_padded = any(heading != heading.strip() for heading in header.headings)
        self.least_cells = 1 + max(self.positions[column] for column in REQUIRED_COLUMNS)

    def items(self, lines: _Lines) -> Iterator[Item]:
        reader = csv.reader(lines, delimiter=self.header.delimiter, skipinitialspace=self.is_padded, strict=True)
        while True:
            lines.taken = []
            try:
                cells = next(reader, None)
                if cells is None:
                    return
                item = self._item(cells, f"line {lines.taken[0][0]}", b"".join(line for _, line in lines.taken))
            except csv.Error as error:
                item = Unreadable(self.name, f"line {lines.taken[0][0]}", f"the CSV is broken: {error}")
                lines.put_back_all_but_first()
            if item:
                yield item

    def _item(self, cells: list[str], place: str, source: bytes) -> Item | None:
        filled = [cell for cell in cells if cell.strip()]
        if not filled:
            return None
        if len(filled) == 1 and filled[0].startswith("#"):
            return Skipped(self.name)
        width = len(self.header.headings)
        # Some spreadsheets leave out the empty cells at the end of a line. A last line without its end is cut off.
        least = self.least_cells if source.endswith((b"\n", b"\r")) else width
        if len(cells) < least or any(cell.strip() for cell in cells[width:]):
            raise csv.Error(f"the row has {len(cells)} cells, and the header has {width}")
        if fault := encoding_fault(source):
            return Unreadable(self.name, place, fault)
        found = {column: cells[position] for column, position in self.positions.items() if position < len(cells)}
        if all(column_named(cell) == column for column, cell in found.items()):
            return Skipped(self.name)  # the header of another file that was joined to this one
        values = {column: unguarded(cell.strip() if self.is_padded else cell) for column, cell in found.items()}
        return row_record(values, self.name, place)
