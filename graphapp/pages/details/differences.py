"""What differs between two versions of a job."""

from difflib import unified_diff
from itertools import islice
from typing import NamedTuple

from graphapp.store.facts import DatasetRef
from graphapp.store.runs.job_lists import Definition

# difflib can take time that grows with the square of the number of lines.
_MOST_LINES_COMPARED = 1000
_MOST_LINES_SHOWN = 40
_LINE_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class TextChange(NamedTuple):
    title: str
    lines: list[tuple[str, str]]  # each line's kind and text
    cut: bool


class Differences(NamedTuple):
    datasets: list[tuple[str, DatasetRef]]  # what became of each
    texts: list[TextChange]


def differences(before: Definition, after: Definition) -> Differences:
    datasets = [
        (words, dataset)
        for words, these, others in (
            ("Now reads", after.inputs, set(before.inputs)),
            ("No longer reads", before.inputs, set(after.inputs)),
            ("Now writes", after.outputs, set(before.outputs)),
            ("No longer writes", before.outputs, set(after.outputs)),
        )
        for dataset in these
        if dataset not in others
    ]
    texts = (
        ("SQL", before.sql, after.sql),
        ("Source code", before.code, after.code),
        ("Code location", _location(before), _location(after)),
    )
    return Differences(datasets, [_text_change(title, old or "", new or "") for title, old, new in texts if old != new])


def _location(definition: Definition) -> str:
    return "\n".join(f"{part}: {value}" for part, value in sorted(definition.details.get("codeLocation", {}).items()))


def _text_change(title: str, before: str, after: str) -> TextChange:
    old, new = before.splitlines(), after.splitlines()
    shared = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), None)
    start = max(0, (min(len(old), len(new)) if shared is None else shared) - 2)
    end = start + _MOST_LINES_COMPARED
    # Less the two file names and the first hunk's heading.
    lines = list(islice(unified_diff(old[start:end], new[start:end], n=2, lineterm=""), 3, None))
    shown = [(_LINE_KINDS.get(line[0], "kept"), "⋯" if line[0] == "@" else line) for line in lines[:_MOST_LINES_SHOWN]]
    return TextChange(title, shown, len(lines) > _MOST_LINES_SHOWN or max(len(old), len(new)) > end)
