"""A backup is a store in one SQLite file, whichever database it was taken from."""

from pathlib import Path

from graphapp.models import Event
from graphapp.models.db import disk_space
from graphapp.models.db.whole_store import copy_sqlite, first_damage
from graphapp.operations.backup.transfer import OnProgress, transfer
from graphapp.operations.databases import Database, StoreRefused, blaming, locate, opened
from graphapp.operations.store_files import refuse_any_store
from graphapp.util.atomic_files import drafting


def back_up(store: Database, path: Path, on_progress: OnProgress) -> int:
    """Returns the number of events in the backup. It holds password hashes, so only its owner may read it."""
    refuse_any_store(path, replaces_backup=True)
    if path.exists() and not path.is_file():
        raise StoreRefused(f"{path} is not a file. Name the file to write, such as lineage-backup.sqlite3.")
    disk_space.require_room_to_copy("The backup", store, path.resolve().parent)
    with drafting(path, mode=0o600) as draft:
        if store.vendor == "sqlite":
            copy_sqlite(store, draft)
        with opened(locate(str(draft))) as copy, blaming(copy):
            if store.vendor != "sqlite":
                transfer(store, copy, on_progress)
            if damage := first_damage(copy):
                raise StoreRefused(f"The copy is damaged, and was not kept: {damage}")
            return Event.objects.using(copy.alias).count()
