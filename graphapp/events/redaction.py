"""Take what names an erased namespace or run out of an event that stays."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from graphapp.events.event import FACET_GROUPS

Reference = Callable[[dict[str, Any]], bool]  # whether an object of an event names what is erased


def words_pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them, but not inside a longer word."""
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(words)))})(?![\w-])", re.IGNORECASE)


def references(value: Any, is_reference: Reference) -> Iterator[dict[str, Any]]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if type(value) is dict:
            if is_reference(value):
                yield value
            waiting += value.values()
        elif type(value) is list:
            waiting += value


def mentions(value: Any, words: re.Pattern[str]) -> bool:
    if type(value) is dict:
        return any(mentions(item, words) for key, item in value.items() if key not in ("_producer", "_schemaURL"))
    if type(value) is list:
        return any(mentions(item, words) for item in value)
    return type(value) is str and words.search(value) is not None


def redacted(document: dict[str, Any], is_reference: Reference, words: re.Pattern[str]) -> dict[str, Any]:
    """Entries of lists that are references go. So does each facet that still holds one, or any of the words."""

    def says(value: Any) -> bool:
        return any(references(value, is_reference))

    def without_entries(value: Any) -> Any:
        if type(value) is list:
            entries = [without_entries(item) for item in value]
            return [entry for entry in entries if not says(entry)]
        return {key: without_entries(item) for key, item in value.items()} if type(value) is dict else value

    def holder(value: Any) -> Any:
        if type(value) is not dict:
            return value
        kept = dict(value)
        for key in FACET_GROUPS:
            if type(value.get(key)) is dict:
                facets = {name: without_entries(facet) for name, facet in value[key].items()}
                kept[key] = {name: one for name, one in facets.items() if not (says(one) or _tells(name, one, words))}
        return kept

    result = {}
    for key, value in document.items():
        if key in ("inputs", "outputs") and type(value) is list:
            result[key] = [holder(item) for item in value if not (type(item) is dict and is_reference(item))]
        elif key in ("run", "job", "dataset"):
            result[key] = holder(value)
        elif key in ("eventTime", "eventType", "schemaURL") or not (says(value) or mentions(value, words)):
            result[key] = value
    return result


def _tells(name: str, facet: Any, words: re.Pattern[str]) -> bool:
    # These hold whole names, which were judged exactly, or the holder's own columns.
    return name not in ("schema", "symlinks", "parent", "version") and mentions(facet, words)
