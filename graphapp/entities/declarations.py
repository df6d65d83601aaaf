"""Add, remove and merge declarations. Nothing here reads a span or a run."""

import re

import msgspec

from graphapp.access import audit
from graphapp.access.caller import Caller, Role, current_caller
from graphapp.entities.conventions import RUNS, SHIPPED, SPANS, Declaration
from graphapp.entities.ids import check_word
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.models import EntityDeclaration
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import quoted, storable, storable_document

__all__ = ["Declaration", "Declarations", "add_declaration", "may_declare", "merged_sets", "remove_declaration"]

MOST_COLUMNS = 32
_SOURCE = re.compile(rf"(?:(?:{SPANS}|{RUNS})(?::.+)?)?", re.DOTALL)
# SQLite's JSON paths have no way to write the characters left out.
_COLUMN = re.compile(r'[^"\\\x00-\x1f]{1,255}')


class Declarations:
    """All of them, as they stand now."""

    def __init__(self) -> None:
        bodies = EntityDeclaration.objects.values_list("body", flat=True)
        self.added = [msgspec.json.decode(body, type=Declaration) for body in bodies]
        self.override_services = any(one.entity_type == "service" for one in self.added)
        self._merged: dict[str, dict[str, Declaration]] = {}

    def of(self, source: str) -> dict[str, Declaration]:
        """By entity type. An operator's wins over one shipped, and that of the narrower source over the wider's."""
        if source not in self._merged:
            reach = ("", source.partition(":")[0], source)
            added = sorted((one for one in self.added if one.source in reach), key=lambda one: len(one.source))
            merged = {one.entity_type: one for one in (*SHIPPED, *added) if one.source in reach}
            self._merged[source] = dict(sorted(merged.items()))
        return self._merged[source]


def merged_sets(caller: Caller, source: str | None = None) -> dict[str, list[Declaration]]:
    """One source's set; or those of spans and of runs, and of each source that has declarations of its own."""
    declarations = Declarations()
    if source:
        _check_source(source)
    own = sorted({one.source for one in declarations.added if ":" in one.source})
    sources = [source] if source else [SPANS, RUNS, *own]
    return {name: list(declarations.of(name).values()) for name in sources if _may_see(caller, name)}


def _may_see(caller: Caller, source: str) -> bool:
    namespace = _namespace_of(source)
    return not namespace or any(grant.namespace in (None, namespace) for grant in caller.grants)


def add_declaration(declaration: Declaration) -> Declaration:
    """It replaces any of the same source and type, and applies to what is already stored."""
    fields = storable_document(msgspec.structs.asdict(declaration))
    columns = {name: tuple(map(storable, value)) for name, value in fields.items() if isinstance(value, tuple | list)}
    declaration = Declaration(
        **fields | columns | {"origin": "declared", "id_qualifier": fields["id_qualifier"] or None}
    )
    _require_admin(declaration.source)
    _check(declaration)
    with write_transaction():
        EntityDeclaration.objects.update_or_create(
            id=key_of(declaration.source, declaration.entity_type),
            defaults={"body": msgspec.json.encode(declaration).decode()},
        )
        audit.record("add declaration", _subject(declaration.entity_type, declaration.source))
    return declaration


def remove_declaration(entity_type: str, source: str = "") -> None:
    entity_type, source = storable(entity_type), storable(source)
    _require_admin(source)
    with write_transaction():
        if not EntityDeclaration.objects.filter(id=key_of(source, entity_type)).delete()[0]:
            shipped = any(one.entity_type == entity_type for one in SHIPPED)
            hint = " One that is shipped can be overridden, but not removed." if shipped else ""
            raise NotFound(f"No declaration has been added of {_subject(entity_type, source)}.{hint}")
        audit.record("remove declaration", _subject(entity_type, source))


def _subject(entity_type: str, source: str) -> str:
    return f"{quoted(entity_type)} for {quoted(source, 200) if source else 'all sources'}"


def may_declare(caller: Caller, source: str) -> bool:
    return caller.may(Role.ADMIN, _namespace_of(source))


def _require_admin(source: str) -> None:
    current_caller().require(Role.ADMIN, _namespace_of(source))


def _namespace_of(source: str) -> str | None:
    return source.partition(":")[2] or None


def _check_source(source: str) -> None:
    if not _SOURCE.fullmatch(source):
        raise BadQuestion(f"source: {quoted(source)} is none of spans, runs, spans:NAMESPACE and runs:NAMESPACE.")


def _check(declaration: Declaration) -> None:
    _check_source(declaration.source)
    check_word("entity_type", declaration.entity_type)
    if declaration.entity_type in ("job", "dataset"):
        raise BadQuestion(f"entity_type: A {declaration.entity_type} is always identified by its namespace and name.")
    if not declaration.id_columns or len(set(declaration.id_columns)) < len(declaration.id_columns):
        raise BadQuestion("id_columns: Name at least one column, and none twice.")
    if len(declaration.columns) > MOST_COLUMNS:
        raise BadQuestion(f"A declaration may name {MOST_COLUMNS} columns at most.")
    for column in declaration.columns:
        if not _COLUMN.fullmatch(column):
            raise BadQuestion(
                f"{quoted(column)} cannot be a column: it takes 1 to 255 characters, "
                "with no double quote, backslash or control character."
            )
