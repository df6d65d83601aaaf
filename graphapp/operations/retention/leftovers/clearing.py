"""Note what a prune removes, and afterwards drop what only that gave."""

from collections.abc import Mapping

from graphapp.events.event import Event
from graphapp.ingest.aliases import rule_changes
from graphapp.models import Rebuild
from graphapp.models.db import disk_space, full_text
from graphapp.operations.retention.leftovers.contents import UnusedContents
from graphapp.operations.retention.leftovers.names import NameSteps
from graphapp.operations.retention.leftovers.remaining import Remaining
from graphapp.operations.retention.leftovers.said import Said
from graphapp.store import leases
from graphapp.store.health.saved import note_pruned
from graphapp.store.history import open_history
from graphapp.store.retention import content_uses
from graphapp.store.retention.content_uses import Use
from graphapp.store.security.event_filter import as_sent
from graphapp.store.write_lock import write_transaction
from graphapp.store.writes.flat_names import Subject, named_by_rows_of


class Leftovers:
    """Each removal owes a rebuild, which `clear` makes needless. If the process dies first, that rebuild is done."""

    def __init__(self, before: int) -> None:
        self._before = before
        self._said = Said()
        self._of_rows: set[Subject] = set()
        self._uses: set[Use] = set()

    def note(self, run_ids: Mapping[int, str], events: Mapping[int, Event]) -> None:
        """Call it before these runs, and these events of theirs and others, are deleted. Both are by row."""
        self._said.add(events.values())
        self._of_rows |= named_by_rows_of(run_ids.values())
        self._uses |= content_uses.uses_by(run_ids, events)

    def clear(self, lease: leases.Holder, work: str) -> None:
        """Raises NoRoom."""
        if not (self._said.names or self._of_rows):
            return
        with as_sent(), open_history():
            remaining = Remaining(self._said, self._before)
        for step in NameSteps(self._said, self._of_rows, remaining, self._before):
            disk_space.require_room_to_write(work)
            with write_transaction():
                lease.renew()
                if not remaining.catch_up():
                    return
                step()
        rule_changes.catch_up()
        with open_history():
            contents = UnusedContents(self._uses)
        with write_transaction(only_adds_events=True):
            lease.renew()
            contents.delete()
        with write_transaction():
            full_text.forget_deleted_texts()
            note_pruned()
            Rebuild.objects.update(owed=False)
        disk_space.shrink_file()
