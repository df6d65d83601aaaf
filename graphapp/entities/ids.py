"""Entity ids: the identifying values, joined so that they can be told apart again."""

import re
from typing import NamedTuple

from graphapp.lineage.errors import BadQuestion
from graphapp.util.text import quoted

_WORD = re.compile(r"[^\s\x00-\x1f]{1,100}")
_PART = re.compile(r"((?:[^,\\]|\\.?)*),?", re.DOTALL)
_ESCAPE = re.compile(r"\\([,\\])")


class EntityRef(NamedTuple):
    type: str
    id: str


def join_id(*values: str) -> str:
    return ",".join(value.replace("\\", "\\\\").replace(",", "\\,") for value in values)


def split_id(entity_id: str) -> list[str]:
    """The reverse of join_id. A job's or dataset's id gives its namespace and name."""
    return [_ESCAPE.sub(r"\1", part) for part in _PART.findall(entity_id + ",")[:-1]]


def check_word(field: str, word: str) -> None:
    """For the name of a type of entity or of edge."""
    if not _WORD.fullmatch(word):
        raise BadQuestion(f"{field}: {quoted(word)} is not a word of 1 to 100 characters without spaces.")
