"""Opens a store other than this process's own, and tells which release wrote a store."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.management import call_command
from django.db import DatabaseError, InterfaceError, connections
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.executor import MigrationExecutor

from graphapp.models.db.errors import explained

SQLITE = "django.db.backends.sqlite3"
POSTGRES = "django.db.backends.postgresql"


class StoreRefused(Exception):
    """A store cannot be used as asked. The message says why, and holds no password."""


def locate(place: str) -> dict[str, Any]:
    """Django's settings for a database URL, or for the path of a SQLite file or of a data folder."""
    if "://" not in place:
        path = Path(place).expanduser().absolute()
        return {"ENGINE": SQLITE, "NAME": path / "lineage.sqlite3" if path.is_dir() else path}
    try:
        config = dict(dj_database_url.parse(place))
    except ValueError:
        config = {}
    if config.get("ENGINE") not in (SQLITE, POSTGRES) or config["NAME"] in ("", ":memory:"):
        raise StoreRefused(
            "A database must be a file's path, or look like postgresql://user:password@host:5432/name, "
            "with special characters percent-encoded."
        )
    if config["ENGINE"] == POSTGRES and find_spec("psycopg") is None:
        raise StoreRefused("PostgreSQL needs the 'postgres' extra. In a checkout: pip install '.[postgres]'")
    return config


def name_of(database: Database) -> str:
    return str(database.settings_dict["NAME"])


@contextmanager
def opened(config: dict[str, Any]) -> Iterator[Database]:
    alias = f"other_{secrets.token_hex(4)}"
    options = {"transaction_mode": "IMMEDIATE"} if config["ENGINE"] == SQLITE else {"connect_timeout": 10}
    config = {**config, "OPTIONS": options | config.get("OPTIONS", {})}
    connections.settings[alias] = connections.configure_settings({"default": config})["default"]
    database = connections[alias]
    try:
        with blaming(database):
            database.ensure_connection()
        yield database
    finally:
        database.close()
        del connections[alias], connections.settings[alias]


@contextmanager
def blaming(database: Database) -> Iterator[None]:
    """With two databases open, an error must say whose it is."""
    try:
        with database.wrap_database_errors:
            yield
    except (DatabaseError, InterfaceError) as error:
        raise StoreRefused(f"Cannot use the database {name_of(database)}: {explained(error)}") from error


def needs_migrating(database: Database) -> bool:
    """Refuses a store that a newer release has migrated: this one would misread it, or write rows that harm it."""
    executor = MigrationExecutor(database)
    known = executor.loader.disk_migrations
    replaced = {tuple(key) for migration in known.values() for key in migration.replaces}
    if unknown := sorted(executor.loader.applied_migrations.keys() - known.keys() - replaced):
        raise StoreRefused(
            f"The store {name_of(database)} was written by a newer release of Lineage Viewer: it has the migration "
            f"{'.'.join(unknown[-1])}, which this release does not know. Nothing was changed. "
            "Upgrade lineage-viewer, or restore a backup from before the upgrade."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(database: Database) -> None:
    if needs_migrating(database):
        call_command("migrate", database=database.alias, interactive=False, verbosity=0, skip_checks=True)
