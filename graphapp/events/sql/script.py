"""The text of a `sql` facet, with what it says worked out once and only when asked."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

from graphapp.events.content import Content, content_of
from graphapp.events.sql.dialects import LONGEST_SQL
from graphapp.events.sql.fingerprint import sql_shape
from graphapp.events.sql.statements import Action, Statement, statements_of
from graphapp.events.sql.tables_read import TableRead, last_parts_read, tables_read


@dataclass(frozen=True)
class Script:
    content: Content
    shape: str
    dialect: str | None

    def __hash__(self) -> int:
        return self.content.key

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return statements_of(self.text, self.dialect)

    @cached_property
    def actions(self) -> frozenset[Action]:
        return frozenset(statement.action for statement in self.statements)

    @cached_property
    def reads(self) -> tuple[frozenset[TableRead], ...]:
        """By a statement's position."""
        return tables_read(self.text, self.dialect)

    @cached_property
    def all_reads(self) -> list[TableRead]:
        return sorted({read for reads in self.reads for read in reads})

    @cached_property
    def last_parts_read(self) -> frozenset[str] | None:
        return last_parts_read(self.text)

    @property
    def text(self) -> str:
        return msgspec.json.decode(self.content.body, type=str)


def script_of(query: str, dialect: str | None) -> Script:
    return (_remembered if len(query) <= LONGEST_SQL else _new)(query, dialect)


def _new(query: str, dialect: str | None) -> Script:
    return Script(content_of(query), sql_shape(query), dialect)


# Short statements are also remembered with their facet, and many more of them.
_remembered = lru_cache(maxsize=256)(_new)
