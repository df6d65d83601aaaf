"""Reduce each statement of a script to the words outside its parentheses, in a form that patterns can match.

`INSERT OVERWRITE TABLE "Shop"."t" PARTITION (day = '1') SELECT (…)` gives
`insert overwrite table "Shop."t partition (day='1) select ()`. A quoted name or text keeps only its opening quote.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphapp.events.sql.dialects import tokens_of

if TYPE_CHECKING:
    from sqlglot import Dialect
    from sqlglot.tokens import Token

_MARKS = " ,()="
_HIDE_MARKS = str.maketrans(_MARKS, "\x01\x02\x03\x04\x05")
_SHOW_MARKS = str.maketrans("\x01\x02\x03\x04\x05", _MARKS, "\"'[]")


def plain(word: str) -> str:
    """A name or text of an outline, as it was written."""
    return word.translate(_SHOW_MARKS)


def split_statements(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for position, token in enumerate(tokens):
        if token.token_type.name == "SEMICOLON":
            if position > start:
                yield tokens[start:position]
            start = position + 1
    if tokens[start:]:
        yield tokens[start:]


def outline_of(tokens: list[Token], dialect: Dialect) -> str:
    if len(tokens) == 2 and tokens[1].token_type.name == "STRING":
        # After a command such as CALL or RENAME, sqlglot leaves the rest as one text.
        return f"{tokens[0].text.lower()} {_joined(tokens_of(tokens[1].text, dialect))}"
    return _joined(tokens)


def _joined(tokens: list[Token]) -> str:
    parts: list[str] = []
    depth, in_partition, joins_at = 0, False, -1
    for token in tokens:
        kind = token.token_type.name
        if kind == "L_PAREN":
            if not depth:
                in_partition = parts[-1:] == ["partition"]
                parts += " ", "("
            depth += 1
        elif kind == "R_PAREN":
            depth, joins_at = max(depth - 1, 0), -1
            parts += "" if depth else ")"
        elif depth:
            parts += [_word(token)] if in_partition else ()
        elif kind != "HINT":
            # The pieces of one name touch, as in my-project.sales, or have a dot between them.
            touches = (token.start == joins_at and kind != "COMMA") or kind == "DOT" or parts[-1:] == ["."]
            parts += "" if touches else " ", _word(token)
            joins_at = -1 if kind == "COMMA" else token.end + 1
    return "".join(parts).strip()


def _word(token: Token) -> str:
    kind = token.token_type.name
    quote = '"' if kind == "IDENTIFIER" else "'" if kind.endswith("STRING") else ""
    return quote + token.text.translate(_HIDE_MARKS) if quote else token.text.lower()
