"""Write the rows of the search index, and find the names that may match a query."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from graphapp.models import Note, SearchText, Tagging
from graphapp.models.db import bulk, full_text, sql
from graphapp.models.db.full_text import Pattern
from graphapp.store.text_matching import MAX_WORDS, fold
from graphapp.util.ids import Name, key_of
from graphapp.util.text import storable

Aspect = SearchText.Aspect
Kind = Literal["dataset", "job"]
Needs = Sequence[Sequence[Pattern]]

NAME_ASPECTS: dict[Kind, Aspect] = {"dataset": Aspect.DATASET_NAME, "job": Aspect.JOB_NAME}
MOST_CHARACTERS = 20_000  # of a description, or of a statement's words
_HASH_BITS = 52
_LENGTH_BITS = 8
_LONGEST_PIECE = 200  # SQLite refuses a very long pattern
_COMMENT = re.compile(r"--[^\n]*|/\*(?:[^*]+|\*(?!/))*+(?:\*/)?")
# Dates and ids, which would make a new text of each run's statement.
_NUMBERS = re.compile(r"\d(?:(?<!\w\d)\w*|\d{3,})")
_WORD = re.compile(r"\w{2,}")


class Text(NamedTuple):
    """What was said, apart from whom it was said of."""

    aspect: int
    key: int
    folded: str

    @classmethod
    def of(cls, aspect: Aspect, items: Iterable[str]) -> "Text":
        folded = fold(storable("\n".join(["", *items, ""])))
        return cls(int(aspect), key_of(folded), folded)


class Candidate(NamedTuple):
    kind: Kind
    name_key: int


def sql_words(statement: str) -> str:
    """The distinct words that a statement is found by."""
    words = _WORD.findall(_NUMBERS.sub(" ", _COMMENT.sub(" ", statement)))
    return " ".join(dict.fromkeys(words))[:MOST_CHARACTERS]


def add_name_texts(kind: Kind, names: Iterable[Name]) -> None:
    """A name may carry another's key, and then finds that one."""
    add_texts((kind, name, Text.of(NAME_ASPECTS[kind], [name.name])) for name in names)


def add_texts(said: Iterable[tuple[Kind, Name, Text]]) -> None:
    by_id = {_row_id(*one): one for one in said}
    rows = []
    for row in sorted(sql.absent("graphapp_searchtext", "id", by_id)):
        kind, name, text = by_id[row]
        context = name.namespace if text.aspect in NAME_ASPECTS.values() else f"{name.namespace}\n{name.name}"
        rows.append((row, kind, name.key, text.folded, fold(context)))
    bulk.insert("graphapp_searchtext", ("id", "kind", "name_key", "text", "context"), rows)


def delete_texts(going: Iterable[tuple[Kind, Name, Text]]) -> None:
    sql.execute_in("DELETE FROM graphapp_searchtext WHERE id IN ({keys})", [_row_id(*one) for one in going])


def delete_texts_of(kind: Kind, names: Iterable[Name]) -> None:
    keys = [name.key for name in names]
    sql.execute_in(f"DELETE FROM graphapp_searchtext WHERE kind = '{kind}' AND name_key IN ({{keys}})", keys)


def _row_id(kind: Kind, name: Name, text: Text) -> int:
    place = text.aspect << _LENGTH_BITS | min(len(name.name), 2**_LENGTH_BITS - 1)
    return place << _HASH_BITS | (name.key + text.key + (kind == "job")) % 2**_HASH_BITS


def holding(*pieces: str, in_context_too: bool = False) -> Pattern:
    return Pattern(tuple(piece[:_LONGEST_PIECE] for piece in pieces), in_context_too)


def all_words(words: Sequence[str]) -> list[list[Pattern]]:
    """Each word in the text, or else in its context."""
    return [[holding(word, in_context_too=True)] for word in words[:MAX_WORDS]]


def candidates(aspect: Aspect, needs: Needs, page_size: int | None = None) -> Iterator[list[Candidate]]:
    """Pages of the names with a text that meets every need, short names first."""
    after, before = _ids_around(aspect)
    while rows := full_text.matching_rows(needs, after, before, page_size):
        yield list(dict.fromkeys(Candidate(kind, name_key) for _, kind, name_key in rows))
        if len(rows) != page_size:
            return
        after = rows[-1][0]


def all_candidates(aspect: Aspect, needs: Needs, kind: Kind) -> set[int]:
    return {key for _, _, key in full_text.matching_rows(needs, *_ids_around(aspect), None, kind)}


def _ids_around(aspect: Aspect) -> tuple[int, int]:
    return (aspect << _LENGTH_BITS + _HASH_BITS) - 1, aspect + 1 << _LENGTH_BITS + _HASH_BITS


def texts_by_hand(aspect: Aspect) -> list[tuple[Candidate, str]]:
    """What people have added, which is little and has no index. Each text holds items as a row of the index does."""
    rows: Iterable[sql.Row] = ()
    if aspect == Aspect.TAGS:
        rows = Tagging.objects.values_list("kind", "name_key", "tag")
    elif field := {Aspect.OWNERS: "owners", Aspect.DESCRIPTION: "description"}.get(aspect):
        rows = Note.objects.filter(**{f"{field}__gt": ""}).values_list("kind", "name_key", field)
    return [(Candidate(kind, key), f"\n{fold(text)}\n") for kind, key, text in sorted(rows)]
