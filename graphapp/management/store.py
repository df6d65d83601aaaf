"""Gets the store ready for a command."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError, InterfaceError, connection, connections, transaction

from graphapp.management.terminal import counting
from graphapp.models.db.disk_space import NoRoom
from graphapp.models.db.errors import explained
from graphapp.models.db.whole_store import lock_for_migrating
from graphapp.models.names import PendingUpgrade
from graphapp.operations import rebuild_state
from graphapp.operations.databases import StoreRefused, migrate
from graphapp.store.leases import Busy


class StoreCommand(BaseCommand):
    """A command of `lineage-viewer`: it lists only its own options, and reports a failing store in one line."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        with explaining_store_errors():
            return super().execute(*args, **options)


@contextmanager
def explaining_store_errors() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        raise CommandError(f"Cannot use the database {connection.settings_dict['NAME']}: {explained(error)}") from error
    except StoreRefused as error:
        raise CommandError(str(error)) from error


def prepare_store() -> None:
    """Create or migrate the database, or refuse a newer one. Processes that start together take turns."""
    with explaining_store_errors(), _migration_lock():
        migrate(connections["default"])
        if PendingUpgrade.objects.exists():
            from graphapp.operations.upgrade import finish_upgrade  # slow to load, and seldom needed

            finish_upgrade()


def await_upgrade() -> None:
    """See an upgrade's rebuild to its end, so that a command never answers by the old rules."""
    if rebuild_state.upgrade_percent() is None:
        return
    from graphapp.operations.retention import exclusive_work  # slow to load, and seldom needed

    with counting("Upgrading the store") as on_progress:
        while (percent := rebuild_state.upgrade_percent()) is not None:
            on_progress(percent, 100)
            try:
                with exclusive_work.alone("The upgrade"):
                    exclusive_work.rebuild_if_owed(on_progress)
            except Busy:
                time.sleep(1)
            except NoRoom as error:
                raise CommandError(f"The upgrade cannot be finished. {error}") from None


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "postgresql":
        # A transaction's lock, since behind a pooler each transaction may get another session.
        with transaction.atomic():
            lock_for_migrating()
            yield
    else:
        # Taken before connecting, because two connections that switch a new file to WAL at once fail.
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
