"""Collect the columns, tags, owners, descriptions and SQL that a batch gives its datasets and jobs, for search."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from cachetools import LRUCache

from graphapp.store.search.texts import MOST_CHARACTERS, Aspect, Kind, Text, add_texts, sql_words
from graphapp.util.ids import Name

# By content key. Writers take turns, so it needs no lock.
_texts: LRUCache[int, tuple[Text, ...]] = LRUCache(4_000_000, lambda texts: 200 + sum(len(one.folded) for one in texts))


def save_search_texts(uses: list[tuple[Kind, Name, int | None]], bodies: Mapping[int, bytes]) -> None:
    """Each use is a name and the key of its schema, details or SQL."""
    texts = {key: texts_of(key, bodies[key]) for key in {key for _, _, key in uses} if key is not None}
    add_texts((kind, name, text) for kind, name, key in uses if key is not None for text in texts[key])


def texts_of(key: int, body: bytes) -> tuple[Text, ...]:
    texts = _texts.get(key)
    if texts is None:
        texts = tuple(Text.of(aspect, items) for aspect, items in _items(msgspec.json.decode(body)) if any(items))
        if _texts.getsizeof(texts) <= _texts.maxsize:
            _texts[key] = texts
    return texts


def _items(value: Any) -> Iterator[tuple[Aspect, list[str]]]:
    if isinstance(value, str):
        yield Aspect.SQL, [sql_words(value)]
    elif isinstance(value, list):
        yield Aspect.COLUMNS, [column["name"] for column in value]
        yield Aspect.DESCRIPTION, [(column["description"] or "")[:MOST_CHARACTERS] for column in value]
    else:
        of_columns = (tag for tags in value.get("columnTags", {}).values() for tag in tags)
        yield Aspect.TAGS, sorted({*value.get("tags", ()), *of_columns})
        yield Aspect.OWNERS, value.get("owners", [])
        yield Aspect.DESCRIPTION, [value.get("description", "")[:MOST_CHARACTERS]]
