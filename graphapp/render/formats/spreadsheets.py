"""CSV that a spreadsheet never runs as a formula.

Flat rows are read back, and so have a guard that can be undone: see graphapp.events.flat.csv_text.
"""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def spreadsheet_csv(rows: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    plain, quoting = csv.writer(output), csv.writer(output, quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = list(map(_cell, row))
        # Where a spreadsheet also splits at semicolons or tabs, what follows a bare one would start a cell.
        splits = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in cells)
        (quoting if splits else plain).writerow(cells)
    return output.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return ("'" if _FORMULA.match(value) else "") + value.replace("\x00", "\ufffd")
