"""Which rows of one dataset's, job's or run's lists are wanted."""

import re
from dataclasses import dataclass
from typing import Any

from graphapp.models.db import sql

_HEX_PREFIX = re.compile(r"[0-9a-f]{4,32}")


@dataclass(frozen=True)
class ListFilter:
    limit: int
    offset: int = 0
    text: str = ""
    choice: str = ""  # a state, role or outcome
    since: int | None = None
    until: int | None = None

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    @property
    def paging(self) -> str:
        return f"LIMIT {self.limit:d} OFFSET {self.offset:d}"

    @property
    def bounds(self) -> tuple[int, int]:
        return sql.or_before_all(self.since), sql.or_after_all(self.until)

    def during(self, column: str) -> str:
        return "{} BETWEEN {:d} AND {:d}".format(column, *self.bounds)

    def id_starts(self, column: str) -> tuple[str, list[Any]]:
        """An SQL condition that a stored UUID starts with the text, and its parameters."""
        digits = self.text.lower().lstrip("@").replace("-", "")
        if not _HEX_PREFIX.fullmatch(digits):
            return "FALSE", []
        return f"{column} BETWEEN %s AND %s", [bytes.fromhex(digits.ljust(32, filler)) for filler in "0f"]
