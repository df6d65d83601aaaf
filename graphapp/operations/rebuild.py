"""Make every fact again from the log, while the store is in use.

The log is replayed into shadow tables, a short transaction at a time, by the code that ingests. The transaction that
reaches its end swaps them in. Until then nothing that a reader sees has changed, so it can stop at any point.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import NamedTuple

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction

from graphapp import models
from graphapp.ingest.aliases.rules import current_rules
from graphapp.ingest.batch import replay
from graphapp.ingest.receiving.importer import BATCH_BYTES, PATIENCE_SECONDS
from graphapp.models import Rebuild
from graphapp.models.db import disk_space, full_text, shadow_tables
from graphapp.models.db.errors import is_outage
from graphapp.models.names import NameWithoutRows, RowSighting
from graphapp.operations import rebuild_state
from graphapp.store import leases, log
from graphapp.store.health.saved import note_rewrite
from graphapp.store.leases import TakenOver
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of

DERIVED_MODELS = (
    *(models.Event, models.Run, models.Access, models.Version, models.Observation, models.JobStatement),
    *(models.Namespace, models.Dataset, models.Job, models.Link, models.JobEdge, models.ColumnFeed, models.Content),
    *(RowSighting, NameWithoutRows),
    *(models.EventCount, models.SourceUse, models.PendingName, models.PendingRun, models.SearchText),
)
_TABLES = [model._meta.db_table for model in DERIVED_MODELS]

EVENTS_PER_STEP = 1000
_WORK = "The rebuild"
_PAUSE_SECONDS = 1
# New readers queue while the swap waits for old ones, so it waits long only after it has failed.
_WAITS_FOR_READERS = (0.5, 2, 5, 10)


class _Stretch(NamedTuple):
    """Whole blocks of the log."""

    logged: list[log.Logged]
    last_block: int
    ends_the_log: bool


def rebuild(on_progress: Callable[[int, int], None] | None = None, *, by_worker: bool = False) -> int:
    """Returns the number of events. It goes on from where an interrupted rebuild stopped, if that is still sound.

    Raises TakenOver if another rebuild starts, and NoRoom.
    """
    with disk_space.giving_back(_WORK):
        _with_retries(rebuild_state.clear_leftovers)
        require_room()
    work, total = _Work(by_worker), models.Event.objects.count()
    _with_retries(work.claim)
    with work.lease.keeping(), disk_space.giving_back(_WORK, work.discard):
        with disk_space.setting_aside():
            while not _with_retries(work.advance):
                if on_progress:
                    on_progress(work.state.events, max(work.state.events, total))
        while not _with_retries(work.clear_up):
            pass
        disk_space.shrink_file()
    return work.state.events


def require_room(work: str = _WORK) -> None:
    """Raises NoRoom unless a rebuild fits on the disk."""
    disk_space.require_room_to_rebuild(work, has_shadows=bool(shadow_tables.existing()))


class _Work:
    """Each public method is one step, which is safe to repeat, and says whether its part is done."""

    state: Rebuild

    def __init__(self, by_worker: bool) -> None:
        self.lease = leases.Holder(rebuild_state.LEASE)
        self._by_worker = by_worker
        self._near_the_end = False
        self._waits = chain(_WAITS_FOR_READERS, repeat(_WAITS_FOR_READERS[-1]))

    def claim(self) -> bool:
        with write_transaction(changes_answers=False):
            self.lease.take_over()
            self.state, _ = Rebuild.objects.update_or_create(id=1, defaults={"by_worker": self._by_worker})
        return True

    def advance(self) -> bool:
        disk_space.require_room_to_write(_WORK)
        self.state = self._saved_state()
        if self.state.basis != _basis():
            self._start_afresh()
        elif self._near_the_end:
            return self._finish()
        else:
            stretch = _read_after(self.state.last_block)  # parsing needs no lock
            before = self.state.events
            with self._step():
                self._derive(stretch)
            has_doubled = self.state.events.bit_length() > before.bit_length()
            if self.state.basis is not None and (stretch.ends_the_log or has_doubled):
                shadow_tables.analyze(_TABLES)
                self._near_the_end = stretch.ends_the_log
        return False

    def clear_up(self) -> bool:
        disk_space.empty_log_if_short()
        with suppress(TakenOver), write_transaction(changes_answers=False):
            self.lease.renew()
            if shadow_tables.remove_some():
                return False
            Rebuild.objects.filter(owed=False).delete()
            Rebuild.objects.update(basis=None, by_worker=False)
        return True

    def discard(self) -> None:
        """Give up what was done, for the sake of its space."""
        Rebuild.objects.update(basis=None)
        while not self.clear_up():
            pass

    def _saved_state(self) -> Rebuild:
        state = Rebuild.objects.first()
        if state is None:
            raise TakenOver
        return state

    @contextmanager
    def _step(self, *, changes_answers: bool = False) -> Iterator[None]:
        with write_transaction(changes_answers=changes_answers):
            self.lease.renew()
            self.state = self._saved_state()
            if self.state.basis != _basis():
                self.state.basis = None
            yield
            self.state.save()

    def _start_afresh(self) -> None:
        self._near_the_end = False
        with self._step():
            self.state.last_block = self.state.events = 0
            self.state.basis = None
            if not shadow_tables.remove_some():
                shadow_tables.create(_TABLES)
                self.state.basis = _basis()

    def _derive(self, stretch: _Stretch) -> None:
        if self.state.basis is None:
            return
        with shadow_tables.redirecting(_TABLES):
            # An event that came again while the index had lost it is in the log twice.
            unseen = {id(event) for event in log.unseen([entry.event for entry in stretch.logged])}
            if unseen:
                replay([entry for entry in stretch.logged if id(entry.event) in unseen])
        self.state.last_block = stretch.last_block
        self.state.events += len(unseen)

    def _finish(self) -> bool:
        disk_space.require_room_to_swap(_WORK)
        wait = next(self._waits)
        with transaction.atomic():
            swapped = shadow_tables.hold_back_readers(wait) and self._swap()
        if not swapped:
            self._near_the_end = False
            time.sleep(2 * wait)
        return swapped

    def _swap(self) -> bool:
        """Take in what has come since the last step, and swap before anything more can."""
        with self._step(changes_answers=True):
            stretch = _read_after(self.state.last_block)
            self._derive(stretch)
            swapped = stretch.ends_the_log and self.state.basis is not None and shadow_tables.swap_in(_TABLES)
            if swapped:
                full_text.forget_deleted_texts()
                self.state.basis, self.state.owed = None, False
                rebuild_state.end_upgrade()
                note_rewrite()
        return swapped


def _basis() -> int:
    return key_of(
        settings.LINEAGE_RELEASE,
        sorted(current_rules().all),
        shadow_tables.definitions(_TABLES),
        shadow_tables.existing(),
    )


def _read_after(start: int) -> _Stretch:
    logged: list[log.Logged] = []
    last_block, size = start, 0
    for last_block, events in log.blocks_after(start):
        logged += log.locate(last_block, events)
        size += sum(len(event.data) for event in events)
        if len(logged) >= EVENTS_PER_STEP or size >= BATCH_BYTES:
            return _Stretch(logged, last_block, ends_the_log=False)
    return _Stretch(logged, last_block, ends_the_log=True)


def _with_retries(step: Callable[[], bool | None]) -> bool | None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return step()
        except (OperationalError, InterfaceError) as error:
            may_pass = is_outage(error) and not disk_space.is_full_disk(error)
            if connection.in_atomic_block or not may_pass or time.monotonic() > deadline:
                raise
            connection.close_if_unusable_or_obsolete()
            time.sleep(_PAUSE_SECONDS)
