"""Lists of rows, which go straight into a DataFrame and draw themselves in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

_ROWS_DRAWN = 50
_CELL_LENGTH = 200


class Rows(list[dict[str, Any]]):
    """A list of dicts with the API's names. A notebook shows the `columns`, or else all of the first row's."""

    def __init__(self, rows: Iterable[dict[str, Any]] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self._columns = columns

    def _repr_html_(self) -> str:
        if not self:
            return paragraph("None.")
        columns = self._columns or list(self[0])
        head = "".join(f'<th style="text-align:left">{escape(column)}</th>' for column in columns)
        body = "".join(f"<tr>{''.join(_cell(row.get(name)) for name in columns)}</tr>" for row in self[:_ROWS_DRAWN])
        more = paragraph(f"And {len(self) - _ROWS_DRAWN:,} more.") if len(self) > _ROWS_DRAWN else ""
        # The classes keep Jupyter from reading text between two $ as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{head}</tr>{body}</table>{more}'


def paragraph(text: str) -> str:
    return f'<p class="tex2jax_ignore mathjax_ignore">{escape(text)}</p>'


def _cell(value: object) -> str:
    text = "" if value is None else ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    shown = text if len(text) <= _CELL_LENGTH else f"{text[:_CELL_LENGTH]}…"
    return f'<td style="text-align:left">{escape(shown)}</td>'
