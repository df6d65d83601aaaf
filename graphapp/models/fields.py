"""Field types that behave alike on SQLite and PostgreSQL."""

from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

# Facts are derived and written in bulk, so their references have no constraints, and only the indexes in Meta.
DERIVED: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}

# PostgreSQL cannot index a long name, so lists sort by this much of it first.
SORT_PREFIX = 200


class OpaqueText(models.TextField):
    """Text that sorts by code point, as it does on SQLite, whatever the database's locale."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}
