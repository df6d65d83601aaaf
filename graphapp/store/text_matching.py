"""Finds words in names, blind to case in all of Unicode, and alike on every database.

The databases fold case differently outside ASCII, so they only narrow the rows down. Python decides.
"""

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum

from django.db import connection
from django.db.models import BooleanField, F, Func, Q, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower
from django.db.models.lookups import Contains

MAX_WORDS = 12
SEGMENT_ENDS = "./:"

Span = tuple[int, int]


class Fit(IntEnum):
    """How well a query fits a name. Lower is better."""

    WHOLE = 0
    LAST_SEGMENT = 1  # "orders" in "shop.orders"
    SEGMENT_START = 2  # "ord" in "shop.orders"
    WORD_START = 3  # "ord" in "shop.daily_orders"
    INSIDE = 4
    SCATTERED = 5  # its words stand apart, or some only in the name's context
    ELSEWHERE = 6  # only in the context


def fold(text: str) -> str:
    """Letter by letter, so that a place in the result can be traced to its letter. Composed and decomposed agree."""
    return text.lower() if text.isascii() else "".join(map(_fold_letter, text))


def _fold_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", letter).casefold())


class Query:
    """Words that must all occur, in any order."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.folded = fold(self.text)
        self.words = list(dict.fromkeys(self.folded.split()))

    def occurs_in(self, *texts: str) -> bool:
        folded = fold(" ".join(texts))
        return all(word in folded for word in self.words)

    def touches(self, name: str) -> bool:
        folded = fold(name)
        return any(word in folded for word in self.words)

    def fit(self, name: str, context: str = "") -> Fit | None:
        """Some word must be in the name. The others may be in its context, such as its namespace."""
        folded = fold(name)
        missing = [word for word in self.words if word not in folded]
        if len(missing) == len(self.words) or not all(word in fold(context) for word in missing):
            return None
        best = Fit.SCATTERED
        start = folded.find(self.folded)
        while start >= 0:
            best = min(best, _fit_at(folded, start, start + len(self.folded)))
            start = folded.find(self.folded, start + 1)
        return best

    def spans(self, name: str) -> list[Span]:
        """Where the words occur, as sorted ranges of code points that do not touch."""
        origins = [index for index, letter in enumerate(name) for _ in _fold_letter(letter)]
        folded = fold(name)
        found = []
        for word in self.words:
            start = folded.find(word)
            while start >= 0:
                found.append((origins[start], origins[start + len(word) - 1] + 1))
                start = folded.find(word, start + len(word))
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def may_occur_in(self, *fields: str) -> Q:
        """True of every row that has each word in one of the fields, and of some others."""
        if not self.words:
            return Q()
        beyond_ascii = Q(*map(_beyond_ascii, fields), _connector=Q.OR)
        if not all(word.isascii() for word in self.words):
            return beyond_ascii
        # PostgreSQL refuses a NUL, and SQLite a very long pattern.
        parts = [word.partition("\0")[0][:200] for word in self.words[:MAX_WORDS]]
        each_word = [
            Q(*(Contains(Lower(field, output_field=TextField()), part) for field in fields), _connector=Q.OR)
            for part in parts
        ]
        return Q(*each_word) | beyond_ascii


class LikePattern:
    """Part of a name in any letter case, with the wildcards of SQL's LIKE, as Marquez's search takes it."""

    def __init__(self, text: str) -> None:
        self.words = Query(re.sub("[%_]", " ", text))  # which any match has
        pieces = (piece.split("_") for piece in _composed(text).split("%"))
        self._pieces = [re.compile(".".join(map(re.escape, piece)), re.DOTALL) for piece in pieces]

    def occurs_in(self, name: str) -> bool:
        """Piece by piece: one expression with many `.*` could backtrack for a very long time."""
        folded, position = _composed(name), 0
        for piece in self._pieces:
            if not (found := piece.search(folded, position)):
                return False
            position = found.end()
        return True


def _composed(text: str) -> str:
    """So that `_` stands for a letter with its accent."""
    return unicodedata.normalize("NFC", text).casefold()


def _fit_at(name: str, start: int, end: int) -> Fit:
    if start == 0 or name[start - 1] in SEGMENT_ENDS:
        if end < len(name):
            return Fit.SEGMENT_START
        return Fit.LAST_SEGMENT if start else Fit.WHOLE
    return Fit.INSIDE if name[start - 1].isalnum() else Fit.WORD_START


def _beyond_ascii(field: str) -> Func:
    size = (
        "octet_length(%(expressions)s)"
        if connection.vendor == "postgresql"
        else "length(CAST(%(expressions)s AS BLOB))"
    )
    return Func(F(field), template=f"({size} <> length(%(expressions)s))", output_field=BooleanField())


def among(keys: Iterable[int]) -> RawSQL:
    """For `__in`, with more keys than a statement may have parameters."""
    return RawSQL(",".join(map("{:d}".format, keys)) or "NULL", ())
