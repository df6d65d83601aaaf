"""A fingerprint of SQL that ignores layout, comments and the date that it was run for."""

import re

from graphapp.events.ids import content_key

_STRING_OR_COMMENT = re.compile(r"""('(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`)|--[^\n]*+|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_DATE = re.compile(
    r"(?<![0-9])(?:19|20)[0-9]{2}([-/_]?)(?:0[1-9]|1[0-2])\1(?:0[1-9]|[12][0-9]|3[01])"
    r"(?:[T ]?[0-9]{2}:?[0-9]{2}(?::?[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?)?(?![0-9])"
)
_TOKEN = re.compile(r"\w+|\S")


def sql_shape(query: str) -> int:
    tokens: list[str] = []
    # Splitting on one group alternates code with a quoted text, or with None for a comment.
    for position, part in enumerate(_STRING_OR_COMMENT.split(_DATE.sub("?", query))):
        if position % 2 == 0:
            tokens += _TOKEN.findall(part.lower())
        elif part:
            tokens.append(part)
    while tokens and tokens[-1] == ";":
        tokens.pop()
    return content_key(" ".join(tokens).encode())
