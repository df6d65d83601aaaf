"""Each database's own index of the trigrams in graphapp_searchtext: FTS5 on SQLite, and pg_trgm on PostgreSQL."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.models.db import sql

_TRIGRAM = 3
_LIKE_SPECIAL = str.maketrans({character: f"\\{character}" for character in "\\%_"})
_GLOB_SPECIAL = str.maketrans({character: f"[{character}]" for character in "*?["})
_SHORTEST_ENDING = 4  # a shorter one needs the trigrams that mark the start of a word


class Pattern(NamedTuple):
    """Pieces of text in a row, with any one character between each two."""

    pieces: tuple[str, ...]
    in_context_too: bool = False


def matching_rows(
    needs: Sequence[Sequence[Pattern]], after: int, before: int, limit: int | None, kind: str = ""
) -> list[sql.Row]:
    """The id, kind and name key of the rows between two ids, in order, that have one pattern of each need."""
    tests, params = (["t.kind = %s"], [kind]) if kind else ([], [])
    for need in needs:
        options = [(column, pattern) for pattern in need for column in _columns(pattern)]
        operator = "LIKE" if sql.is_postgres() else "GLOB"
        if sql.is_postgres() and (ending := _shared_ending(need)):
            # The index ignores punctuation, and would do the same search for each.
            tests.append("t.text LIKE %s")
            params.append(_wildcards(ending))
            options = [("text || ''", pattern) for pattern in need]
        tests.append(f"({' OR '.join(f't.{column} {operator} %s' for column, _ in options)})")
        params += [_wildcards(pattern) for _, pattern in options]
    source, row = "graphapp_searchtext t", "t.id"
    if not sql.is_postgres() and (indexed := _fts_query(needs)):
        source, row = "search_index i CROSS JOIN graphapp_searchtext t", "i.rowid"
        tests += ["t.id = i.rowid", "search_index MATCH %s"]
        params.append(indexed)
    where = " AND ".join([f"{row} > {after:d}", f"{row} < {before:d}", *tests])
    page = "" if limit is None else f"LIMIT {limit:d}"
    return sql.fetch(f"SELECT t.id, t.kind, t.name_key FROM {source} WHERE {where} ORDER BY {row} {page}", params)


def _shared_ending(need: Sequence[Pattern]) -> Pattern | None:
    """If there are several, and they differ only in their first character."""
    first, *others = {one._replace(pieces=(one.pieces[0][1:], *one.pieces[1:])) for one in need}
    is_shared = len(need) > 1 and not (others or first.in_context_too)
    return first if is_shared and len(first.pieces[0].strip()) >= _SHORTEST_ENDING else None


def _columns(pattern: Pattern) -> tuple[str, ...]:
    return ("text", "context") if pattern.in_context_too else ("text",)


def _wildcards(pattern: Pattern) -> str:
    special, one, many = (_LIKE_SPECIAL, "_", "%") if sql.is_postgres() else (_GLOB_SPECIAL, "?", "*")
    return many + one.join(piece.translate(special) for piece in pattern.pieces) + many


def _fts_query(needs: Sequence[Sequence[Pattern]]) -> str:
    """Leaves out each need that a text could meet without holding any particular trigram."""

    def phrases(pattern: Pattern) -> str:
        quoted = ('"{}"'.format(piece.replace('"', '""')) for piece in pattern.pieces if len(piece) >= _TRIGRAM)
        joined = " AND ".join(quoted)
        return joined and f"({{{' '.join(_columns(pattern))}}}: ({joined}))"

    each = [list(map(phrases, need)) for need in needs]
    return " AND ".join(f"({' OR '.join(options)})" for options in each if all(options))


def forget_deleted_texts() -> None:
    """FTS5 keeps the trigrams of deleted rows until it next merges, and an erased name must leave no trace."""
    if not sql.is_postgres():
        sql.execute("INSERT INTO search_index (search_index) VALUES ('optimize')")
