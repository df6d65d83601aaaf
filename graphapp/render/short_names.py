"""Short titles that keep the part of each name which tells it from the others."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphapp.render.text_width import ELLIPSIS, clip_around, printable

_FILE = re.compile(r"\.(csv|tsv|txt|jsonl?|parquet|avro|orc|xlsx?|xml|gz|zip|zst|log|db)$", re.IGNORECASE)
# A part that says nothing by itself: a number, a date, a hash, a partition, or a word that many names end with.
_VAGUE = re.compile(
    r"|\d[\d_:TZ.-]*|v\d+|[0-9a-f-]{16,}|[^=]+=.*|\*.*|part-.*|data(\.\w+)?|latest|current|run|build|test|sql|query",
    re.IGNORECASE,
)
# What dbt and Spark add to job names. It is shown only where nothing else tells two jobs apart.
_JOB_NOISE = re.compile(r"(\.build)?\.run$|\.build(?=\.\w+$)|\.[0-9a-f]{10}$|(?<=\.)execute_(?=.*\.)|_command(?=\.)")
_MAX_CUTS = 4


class Name(NamedTuple):
    """A name, split where its title starts."""

    path: list[str]
    core: str
    separator: str


def split_name(name: str, is_job: bool = False) -> Name:
    text = printable(_JOB_NOISE.sub("", name) or name if is_job else name)
    separator = "/" if "/" in text or _FILE.search(text) else "."
    parts = text.rstrip(separator).split(separator)
    start = len(parts) - 1
    while start > 0 and _VAGUE.fullmatch(parts[start]):
        start -= 1
    return Name([part for part in parts[:start] if part], separator.join(parts[start:]) or text, separator)


def schema_of(name: str) -> str:
    """All that comes before a dataset's own name: its database and schema, or its folder."""
    path, _, separator = split_name(name)
    return separator.join(path)


def short_titles(names: Sequence[str], width: float, size: float, are_jobs: bool = False) -> dict[str, str]:
    """A title for each name, no wider than `width` in bold."""
    split = {name: split_name(name, are_jobs) for name in sorted(set(names))}
    titles = {name: parts.core for name, parts in split.items()}
    for rivals in _clashes(titles):
        titles.update(zip(rivals, _qualified([split[name] for name in rivals]), strict=True))
    for rivals in _clashes(titles):
        titles.update((name, printable(name)) for name in rivals)
    return clip_apart(titles, width, size)


def clip_apart(titles: dict[str, str], width: float, size: float) -> dict[str, str]:
    """Cuts the titles to the width, keeping the places where those that would look the same differ."""
    anchors: dict[str, list[int]] = {name: [] for name in titles}
    clipped = {name: clip_around(title, (), width, size, True) for name, title in titles.items()}
    for _ in range(_MAX_CUTS):
        for rivals in _clashes(clipped):
            difference = _shared_length([titles[name] for name in rivals])
            for name in rivals:
                anchors[name].append(difference)
                clipped[name] = clip_around(titles[name], anchors[name], width, size, True)
    return clipped


def _clashes(titles: dict[str, str]) -> list[list[str]]:
    holders: dict[str, list[str]] = {}
    for name, title in titles.items():
        holders.setdefault(title, []).append(name)
    return [names for names in holders.values() if len(names) > 1]


def _shared_length(sequences: Sequence[Sequence[str]]) -> int:
    differences = (index for index, items in enumerate(zip(*sequences, strict=False)) if len(set(items)) > 1)
    return next(differences, min(map(len, sequences)))


def _qualified(rivals: list[Name]) -> list[str]:
    """Puts before the shared core the fewest parts of the paths that make the names differ."""
    shared = _shared_length([rival.path[::-1] for rival in rivals])
    paths = [rival.path[: len(rival.path) - shared] for rival in rivals]
    distinct = len(set(map(tuple, paths)))
    kept = 1
    while len({tuple(path[-kept:]) for path in paths}) < distinct:
        kept += 1
    return [
        rival.separator.join(path[-kept:]) + (ELLIPSIS if shared else rival.separator) + rival.core
        if path
        else rival.core
        for rival, path in zip(rivals, paths, strict=True)
    ]
