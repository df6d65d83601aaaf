"""Patterns that split a dated path into a dataset's name and a partition."""

import re
from typing import NamedTuple

from graphapp.util.text import quoted

_YEAR, _MONTH, _DAY = "(?:19|20)[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
DATE = f"{_YEAR}(?:-{_MONTH}-{_DAY}|_{_MONTH}_{_DAY}|{_MONTH}{_DAY})"
PLACEHOLDERS = {
    "*": "[^/]+",
    "{date}": DATE,
    "{yyyy}": _YEAR,
    "{mm}": _MONTH,
    "{dd}": _DAY,
    "{hh}": "(?:[01][0-9]|2[0-3])",
}
SEPARATORS = "/_-.$"
_PLACEHOLDER = re.compile(r"(\*|\{[^{}/]*\})")


class Pattern(NamedTuple):
    base: str  # the name of the dataset that it folds into
    rest: re.Pattern[str]  # what follows the base. Its one group is the partition

    def partition_of(self, name: str) -> str | None:
        match = self.rest.fullmatch(name, len(self.base)) if name.startswith(self.base) else None
        return match[1] if match else None


def parse_pattern(text: str) -> Pattern:
    """Raises ValueError with a message for the user."""
    text = text.rstrip("/")
    head, *tail = _PLACEHOLDER.split(text)
    known = ", ".join(PLACEHOLDERS)
    if not tail:
        raise ValueError(f"A pattern needs a part that varies, as in events/dt=*. These can stand for one: {known}.")
    for placeholder in tail[::2]:
        if placeholder not in PLACEHOLDERS:
            raise ValueError(f"{quoted(placeholder)} has no meaning in a pattern. These have: {known}.")
    if any(level.count("*") > 1 for level in text.split("/")):
        raise ValueError("A pattern can have only one * between two slashes.")
    folder, _, level = head.rpartition("/")
    # The column's name in `dt=*` belongs to the partition.
    base = (folder if "=" in level else head).rstrip(SEPARATORS)
    if not base:
        raise ValueError("A pattern must start with the name of the dataset that it makes, as in events/dt=*.")
    start = len(folder) + 1 if "=" in level else len(head)
    parts = _PLACEHOLDER.split(text[start:])
    partition = "".join(PLACEHOLDERS[part] if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return Pattern(base, re.compile(f"{re.escape(text[len(base) : start])}({partition})/?"))
