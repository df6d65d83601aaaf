"""Cut the difference of two long texts down to the part that someone would read."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import eq

from graphapp.lineage.diff.changes import Line
from graphapp.util.text import plural

CONTEXT_LINES = 2
_CHARACTERS_BEFORE_DIFFERENCE = 80


def changed_lines(lines: Sequence[Line]) -> list[Line]:
    """The changed lines with their neighbours, and a `skipped` line for each stretch that is left out."""
    reach = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
    near = {index + step for index, line in enumerate(lines) if line.op != "same" for step in reach}
    kept: list[Line] = []
    for is_near, stretch in groupby(enumerate(lines), lambda entry: entry[0] in near):
        some = [line for _, line in stretch]
        kept += some if is_near else [Line("skipped", plural(len(some), "line"))]
    return kept


def shared_length(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters or lines are equal at the start."""
    return sum(takewhile(bool, map(eq, old, new)))


def narrowed(lines: Sequence[Line], width: int) -> Iterator[Line]:
    """A line that is wider keeps the part where it begins to differ from the one that it replaces."""
    for _, stretch in groupby(lines, lambda line: line.op in ("removed", "added")):
        some = list(stretch)
        removed, added = ([index for index, line in enumerate(some) if line.op == op] for op in ("removed", "added"))
        starts = {}
        for old, new in zip(removed, added, strict=False):
            shared = shared_length(some[old].text, some[new].text)
            starts[old] = starts[new] = max(0, shared - _CHARACTERS_BEFORE_DIFFERENCE)
        for index, (op, text) in enumerate(some):
            yield Line(op, _part(text, starts.get(index, 0), width) if len(text) > width else text)


def _part(text: str, start: int, width: int) -> str:
    end = start + width - 2
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
