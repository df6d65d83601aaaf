"""Field types that behave alike on SQLite and PostgreSQL."""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.lookups import Exact

# Facts are derived and written in bulk, so their references have no constraints, and only the indexes in Meta.
DERIVED: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}

# PostgreSQL cannot index a long name, so lists sort by this much of it first.
SORT_PREFIX = 200


class OpaqueText(models.TextField):
    """Text that sorts by code point, as it does on SQLite, whatever the database's locale."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}


class Flag(models.BooleanField):
    """A boolean in the condition of a partial index, which SQLite uses only if a query spells it the same way.

    Our plain SQL says `flag` and `NOT flag`. So did Django before 6.1, which says `flag = 1` and `flag = 0`.
    """


@Flag.register_lookup
class _BareFlag(Exact):
    def as_sql(self, compiler: Any, connection: BaseDatabaseWrapper) -> Any:
        if not isinstance(self.rhs, bool):
            return super().as_sql(compiler, connection)
        column, params = self.process_lhs(compiler, connection)
        return column if self.rhs else f"NOT {column}", params
