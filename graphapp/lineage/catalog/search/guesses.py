"""What a text that matches nothing may have meant: a name within a pasted path or error, or one with a typo."""

import re
from collections import Counter
from collections.abc import Iterator

from graphapp.lineage.catalog.listings import dataset_names, job_names
from graphapp.models.db.full_text import Pattern
from graphapp.store.datasets.schemas import datasets_by_last_schema
from graphapp.store.history import History
from graphapp.store.search.texts import Aspect, Candidate, candidates, holding
from graphapp.store.text_matching import MAX_WORDS, Query, fold

_QUOTES = re.compile(r"[\"'`\[\]]")
_PLACE = re.compile(r"[^\s,;()<>]*\w[^\s,;()<>]*")
_QUOTED = re.compile(r"[\"'`]([\w.-]+)[\"'`]")
_SCHEME = re.compile(r"^(?:[\w+.-]+:)+/+")
_MOST_READINGS = 24
_SHORTEST_TYPO = 4
_LONGEST_TYPO = 60
_SAMPLED = 40


def names_within(text: str) -> Iterator[str]:
    """Queries for the tables and folders that a text names, the most exact first."""
    places = [place.strip(".:") for place in _PLACE.findall(_QUOTES.sub("", text))]
    places = sorted((place for place in places if "/" in place or "." in place), key=len, reverse=True)
    readings = [reading for place in places for reading in _readings(place)] + _QUOTED.findall(text)
    yield from [reading for reading in dict.fromkeys(readings) if reading != text][:_MOST_READINGS]


def _readings(place: str) -> Iterator[str]:
    """A path may go on below its dataset, and begin with the namespace. A table's name may lack its database."""
    if "/" in place:
        levels = [level for level in _SCHEME.sub("", place).split("/") if level]
        for end in range(len(levels), 0, -1):
            yield from ("/".join(levels[start:end]) for start in (0, 1) if start < end and "=" not in levels[end - 1])
    else:
        parts = place.split(".")
        yield from (".".join(parts[start:]) for start in range(len(parts)))


def without_typos(history: History, query: Query, since: int) -> str | None:
    """The words, with each that occurs nowhere replaced by the commonest that is one slip of the keyboard away."""
    words = [_corrected(history, word, since) for word in query.words[:MAX_WORDS]]
    return " ".join(words) if words != query.words[:MAX_WORDS] else None


def _corrected(history: History, word: str, since: int) -> str:
    if not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO:
        return word
    if any(word in text for text in _texts(history, [holding(word)], since)):
        return word
    patterns = _one_slip_from(word)
    spelling = re.compile("|".join(".".join(map(re.escape, pattern.pieces)) for pattern in patterns))
    found: Counter[tuple[bool, str]] = Counter()
    for text in _texts(history, patterns, since):
        for match in filter(None, (spelling.match(text, start) for start in range(len(text)))):
            beside = text[match.start() - 1 : match.start()] + text[match.end() : match.end() + 1]
            found[any(map(str.isalnum, beside)), match[0]] += 1
    # Whole words first, and then the longest, since a word less its last letter is within the same names.
    best = min(found, key=lambda one: (one[0], -len(one[1]) * one[0], -found[one], one[1]), default=None)
    return best[1] if best else word


def _one_slip_from(word: str) -> list[Pattern]:
    """A letter that is missing, wrong, swapped with the next, or too many."""
    places = range(len(word))
    missing = [(word[:at], word[at:]) for at in places[1:]]
    wrong = [(word[:at], word[at + 1 :]) for at in places]
    swapped = [(word[:at] + word[at + 1] + word[at] + word[at + 2 :],) for at in places[:-1]]
    surplus = [(word[:at] + word[at + 1 :],) for at in places if len(word) > _SHORTEST_TYPO]
    return [holding(*pieces) for pieces in dict.fromkeys([*missing, *swapped, *wrong, *surplus])]


def _texts(history: History, patterns: list[Pattern], since: int) -> Iterator[str]:
    """Some names and columns that this reader sees, among those that hold one of the patterns."""

    def sample(aspect: Aspect) -> list[int]:
        page: list[Candidate] = next(candidates(aspect, [patterns], _SAMPLED), [])
        return [one.name_key for one in page]

    yield from (fold(name) for _, _, name in dataset_names(sample(Aspect.DATASET_NAME)))
    yield from (fold(one.name) for one in job_names(history, sample(Aspect.JOB_NAME)))
    holders = datasets_by_last_schema(list({key for key, _, _ in dataset_names(sample(Aspect.COLUMNS))}), since)
    yield from (fold(column["name"]) for columns in history.contents(holders).values() for column in columns)
