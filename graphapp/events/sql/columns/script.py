"""Follow a whole script, statement by statement."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError

from graphapp.events.sql.columns import writes
from graphapp.events.sql.columns.catalog import Catalog, Contents, dotted
from graphapp.events.sql.columns.messages import UNLISTED, Derivation, Named, Request, Unnamed, Use, Written
from graphapp.events.sql.columns.queries import UNNAMED, read_query
from graphapp.events.sql.columns.scope import Scope
from graphapp.events.sql.columns.sql_types import normal_type
from graphapp.events.sql.columns.values import Column, Others, Relation, Unsupported, Uses, Value, all_uses, doubted
from graphapp.events.sql.dialects import LONGEST_SQL, dialect_of, known_dialect, tokens_of
from graphapp.events.sql.outline import split_statements
from graphapp.events.sql.statements import Action, Statement, statements_of
from graphapp.events.sql.tables_read import tables_read
from graphapp.events.sql.writes import STARTS_AFRESH, new_name

_OTHER_DIALECTS = ("snowflake", "bigquery", "spark", "duckdb", "tsql")  # tried where nothing says which it is
# A block, or a procedure that a run sends as its SQL. The statements within are taken in turn.
_OPENS_BLOCK = re.compile(
    r"(?:create\s+(?:or\s+\w+\s+)?proc(?:edure)?\s[^;]*?\b)?begin\s+(?=(?!tran|work\b|isolation|read\b)\w)", re.I
)
_MOVES_NO_DATA = frozenset({Action.NONE, Action.MAINTAIN, Action.ALTER, Action.DROP, Action.TRUNCATE})


def derive(request: Request) -> Derivation:
    if any(len(text) > LONGEST_SQL for text in request.statements):
        return Derivation(unread=f"its SQL is longer than {LONGEST_SQL:,} characters")
    stated = next(filter(None, map(known_dialect, request.dialects)), None)
    first = _Script(request, dialect_of("\n".join(request.statements), stated)).follow()
    if first.unread and not stated:
        others = (_Script(request, Dialect.get_or_raise(name)).follow() for name in _OTHER_DIALECTS)
        return next((derivation for derivation in others if not derivation.unread), first)
    return first


@lru_cache(maxsize=64)
def _parsed(text: str, dialect: Dialect) -> list[tuple[str, exp.Expr | str]]:
    """The text of each statement, with its tree or why it has none."""
    found: list[tuple[str, exp.Expr | str]] = []
    tokens = tokens_of(text, dialect)
    for statement in split_statements(tokens):
        own = text[statement[0].start : statement[-1].end + 1]
        if block := _OPENS_BLOCK.match(own):
            # What follows a command is one token, whose own place in the text is not kept.
            is_command = len(statement) == 2 and statement[1].token_type.name == "STRING"
            found += _parsed(statement[1].text if is_command else own[block.end() :], dialect)
            continue
        try:
            (tree,) = dialect.parser().parse(statement, text)
            found.append((own, tree or "it is empty"))
        except (SqlglotError, RecursionError, ValueError) as error:
            found.append((own, _why_not_parsed(error)))
    return found if tokens else [(text, "its SQL could not be parsed")]


def _why_not_parsed(error: Exception) -> str:
    """It quotes none of the text, which may hold what a reader must not see."""
    if isinstance(error, RecursionError):
        return "its SQL is too complex"
    line = error.errors[0].get("line") if isinstance(error, ParseError) and error.errors else None
    return f"its SQL could not be parsed{f' at line {line}' if line else ''}"


class _Script:
    def __init__(self, request: Request, dialect: Dialect) -> None:
        self.request = request
        self.catalog = Catalog(request, dialect)
        self.unread = ""
        self.is_partial = False
        self._last_query: exp.Expr | None = None

    def follow(self) -> Derivation:
        catalog = self.catalog
        for text, tree in (one for script in self.request.statements for one in _parsed(script, catalog.dialect)):
            try:
                if isinstance(tree, str):
                    self._pass_over(text, tree)
                elif not self._run(tree):
                    self._pass_over(text, "it runs a command whose work cannot be seen")
            except Unsupported as error:
                self._pass_over(text, f"its SQL has {error}, which cannot be followed", moves_data=True)
        self._settle_lone_output()
        return Derivation(
            {key: self._written(key, catalog.written[key]) for key in sorted(catalog.outputs & catalog.written.keys())},
            tuple(sorted(catalog.named)),
            tuple(sorted(catalog.mentioned)),
            tuple(sorted(catalog.problems)),
            self.unread,
            self.is_partial,
        )

    def _scope(self) -> Scope:
        return Scope(self.catalog, read_query)

    def _run(self, tree: exp.Expr) -> bool:
        """False for a statement that only its first words tell anything of."""
        scope = self._scope()
        match tree:
            case exp.Create(kind="PROCEDURE"):
                return False
            case exp.Create() | exp.Cache():
                writes.create(tree, scope)
            case exp.Insert():
                writes.insert(tree, scope)
            case exp.MultitableInserts():
                writes.several_inserts(tree, scope)
            case exp.Update():
                writes.update(tree, scope)
            case exp.Delete():
                writes.delete(tree, scope)
            case exp.Merge():
                writes.merge(tree, scope)
            case exp.Set() | exp.Declare():
                writes.set_variables(tree, scope)
            case exp.Alter() if not tree.find(exp.AlterRename):
                writes.alter(tree, scope)
            case exp.Query() | exp.Pivot() | exp.Values():
                if (into := tree.find(exp.Into)) and into.this:
                    writes.select_into(tree, into, scope)
                elif len(self.request.statements) == 1 or self._names_a_dataset(tree):
                    self._last_query = tree
            case _:
                return isinstance(tree, exp.Transaction | exp.Commit | exp.Rollback | exp.Use | exp.Pragma)
        return True

    def _names_a_dataset(self, query: exp.Expr) -> bool:
        """Among a tool's statements, those that do not only look at the database itself."""
        keys = (key for table in query.find_all(exp.Table) for key in self.catalog.read_keys(dotted(table)))
        return any(key in self.catalog.tables for key in keys)

    def _pass_over(self, text: str, reason: str, *, moves_data: bool = False) -> None:
        """Go by the statement's first words. Whatever it reads may be anywhere in what it writes."""
        catalog, dialect = self.catalog, self.catalog.dialect_name
        for statement in statements_of(text, dialect) or [Statement(0, Action.UNKNOWN)]:
            is_query = statement.action is Action.NONE and text.lstrip("( \n").lower().startswith(("select", "with"))
            if statement.action is Action.RENAME:
                writes.rename(catalog, statement.renamed_from, new_name(statement))
            elif statement.action in _MOVES_NO_DATA and not (is_query or moves_data):
                if (
                    statement.action is Action.DROP
                    and (key := catalog.target_key(statement.table)) not in catalog.outputs
                ):
                    catalog.written.pop(key, None)
            elif not statement.table:
                self.unread, self.is_partial = self.unread or reason, True
            else:
                self.unread = self.unread or reason
                names = sorted({read.table for reads in tables_read(text, dialect) for read in reads})
                read = [catalog.read(key) for name in names for key in catalog.read_keys(name)]
                uses = all_uses(value for one in read for value in one.values()).union(*(one.rows for one in read))
                anything = Others(Value(doubted((use._replace(narrows=False) for use in uses), reason), text))
                key = catalog.target_key(statement.table, temporary=statement.temporary)
                writes.add_rows(catalog, key, Relation((anything,)), whole=statement.action in STARTS_AFRESH)

    def _settle_lone_output(self) -> None:
        """A run's one output is what a bare query gives, or the last table written, whatever the script calls it."""
        catalog = self.catalog
        missing = catalog.outputs - catalog.written.keys()
        lasting = [key for key, contents in catalog.written.items() if key[0] == UNLISTED and not contents.temporary]
        if self._last_query and (not catalog.outputs or (missing and not lasting)):
            try:
                result = Contents(read_query(self._last_query, self._scope()), True)
            except Unsupported as error:
                self.unread = self.unread or f"its SQL has {error}, which cannot be followed"
                return
        elif made := lasting or [key for key in catalog.written if key[0] == UNLISTED and catalog.view_named(key[1:])]:
            result = catalog.written[made[-1]]  # it may be a temporary table that the run lists
        else:
            return
        if len(catalog.outputs) == 1 and missing:
            catalog.written.setdefault(missing.pop(), result)

    def _written(self, key: str, contents: Contents) -> Written:
        relation = contents.relation
        reported = self.catalog.stored(key)
        if len(reported.placed) == len(relation.placed) > 0:  # the database has named what the query did not
            pairs = zip(relation.placed, reported.placed, strict=True)
            names = [(theirs if ours.name.startswith(UNNAMED) else ours).name for ours, theirs in pairs]
            relation = replace(relation, items=(*relation.others, *relation.renamed(names, "").columns))
        columns = [named for column in relation.columns for named in self._with_members(column)]
        others = [
            Unnamed(_ordered(one.template.uses), tuple(sorted(one.excluded)), one.expected, one.template.logic)
            for one in relation.others
        ]
        return Written(tuple(columns), tuple(others), _ordered(relation.rows), relation.logic, contents.defines_table)

    def _with_members(self, column: Column) -> Iterator[Named]:
        name, value = column
        yield Named(name, _ordered(value.uses), value.logic, normal_type(value.type, self.catalog))
        for member, inner in value.members:
            yield from self._with_members(Column(f"{name}.{member}", inner))


def _ordered(uses: Uses) -> tuple[Use, ...]:
    return tuple(sorted(uses))
