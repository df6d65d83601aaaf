"""Compare SQL by its tokens, and show how two texts differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from graphapp.checkpoint import check_deadline
from graphapp.events.sql_shape import joined, text_tokens, without_temporary_suffixes
from graphapp.lineage.diff.changes import Line
from graphapp.lineage.diff.dates import same_but_for_run_dates, without_dates
from graphapp.lineage.diff.excerpts import shared_length
from graphapp.lineage.run_extras import RunDates

if TYPE_CHECKING:
    from sqlglot.tokens import Tokenizer

_LONGEST_TOKENIZED = 200_000
# What a tool runs around the statements that matter. It varies with what the database already holds.
_HOUSEKEEPING = re.compile(
    r"(begin|start|commit|rollback)( transaction| work)?$|(show|describe) "
    r"|(alter|drop) .*__dbt_(tmp|backup)|select .*(information_schema|pg_catalog|duckdb_[a-z]+ \()",
    re.DOTALL,
)


@cache
def _tokenizers() -> "tuple[type[Tokenizer], ...]":
    """The dialect is seldom reported, so these take what the common ones have. sqlglot is slow to import."""
    from sqlglot.tokens import Tokenizer

    class Standard(Tokenizer):
        IDENTIFIERS = ['"', "`"]
        COMMANDS = set()  # It would keep all that follows one as a single text, layout included.

    class Backslashed(Standard):
        STRING_ESCAPES = ["'", "\\"]

    return Standard, Backslashed


def _tokens(query: str) -> list[str]:
    # The package first: two threads that each begin with a submodule can deadlock on its import.
    from sqlglot import TokenType
    from sqlglot.errors import TokenError

    check_deadline()
    for tokenizer in _tokenizers() if len(query) <= _LONGEST_TOKENIZED else ():
        try:
            tokens = tokenizer().tokenize(query)
        except TokenError:
            continue
        return [
            query[token.start : token.end + 1]
            if token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
            else token.text.lower()
            for token in tokens
            if token.token_type != TokenType.HINT
        ]
    return text_tokens(query)


@lru_cache(maxsize=64)
def _normal_form(query: str) -> str:
    return joined(_tokens(without_temporary_suffixes(query)))


def without_housekeeping(statements: list[str]) -> list[str]:
    return [query for query in statements if not _HOUSEKEEPING.match(joined(text_tokens(query)))]


def same_sql(before: list[str], after: list[str], was: RunDates, now: RunDates) -> bool:
    if before == after:
        return True
    old, new = (" ; ".join(map(_normal_form, statements)) for statements in (before, after))
    return same_but_for_run_dates(old, new, was, now)


def line_diff(before: str, after: str, was: RunDates, now: RunDates, *, spacing_counts: bool) -> tuple[Line, ...]:
    """Every line of both texts. One that differs only in the run's date counts as the same."""
    old, new = before.splitlines(), after.splitlines()
    # The ends of a long text are mostly as they were, and need not cost difflib's time.
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    middle = _lines(old[head : len(old) - tail], new[head : len(new) - tail], was, now, spacing_counts)
    start, end = ([Line("same", line) for line in lines] for lines in (new[:head], new[len(new) - tail :]))
    return (*start, *middle, *end)


class _CheckedLines(list[str]):
    """difflib can take cubic time, and reading a line is the only step of it that we can stop."""

    def __getitem__(self, index: Any) -> Any:
        check_deadline()
        return super().__getitem__(index)


def _checked(lines: list[str]) -> Iterator[str]:
    for line in lines:
        check_deadline()
        yield line


def _lines(old: list[str], new: list[str], was: RunDates, now: RunDates, spacing_counts: bool) -> Iterator[Line]:
    old_plain, new_plain = (
        [without_temporary_suffixes(line if spacing_counts else " ".join(line.split())) for line in _checked(lines)]
        for lines in (old, new)
    )
    matcher = SequenceMatcher(
        None, _CheckedLines(map(without_dates, _checked(old_plain))), list(map(without_dates, _checked(new_plain)))
    )
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from (Line("removed", line) for line in old[old_start:old_end])
            yield from (Line("added", line) for line in new[new_start:new_end])
            continue
        for left, right in zip(range(old_start, old_end), range(new_start, new_end), strict=True):
            if same_but_for_run_dates(old_plain[left], new_plain[right], was, now):
                yield Line("same", new[right])
            else:
                yield from (Line("removed", old[left]), Line("added", new[right]))
