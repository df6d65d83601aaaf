"""Text that both databases, and every page and terminal, can hold."""

import os
import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Spell NUL and lone surrogates as U+FFFD and four hex digits, so that different names stay different."""
    return _UNSTORABLE.sub(lambda match: f"\ufffd{ord(match[0]):04x}", text)


def storable_document(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return list(map(storable_document, value))
    if isinstance(value, dict):
        return dict(zip(map(storable, value), map(storable_document, value.values()), strict=True))
    return value


def path_text(path: str | os.PathLike[str]) -> str:
    """A file name need not be UTF-8, but a report must."""
    return os.fsencode(path).decode(errors="replace")


def quoted(value: object, limit: int = 60) -> str:
    """A value as it should stand in a message: quoted, and short however long it is."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[:limit]}…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    """Cuts out the middle: long names tend to share their start and differ at their end."""
    head = length // 3
    return text if len(text) <= length else f"{text[:head]}…{text[head - length + 1 :]}"


def printable(text: str) -> str:
    """Spell out control characters, which could move the cursor or forge a line."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
