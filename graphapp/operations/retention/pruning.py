"""Remove old history in small steps, each of which leaves a store that answers truly."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from graphapp import models
from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.events.event import Event
from graphapp.ingest.aliases import rule_changes
from graphapp.ingest.batch import store
from graphapp.ingest.fold.refolding import rejoin_earlier_uses
from graphapp.ingest.spans import prune_spans
from graphapp.models import Prune, Span
from graphapp.models.db import disk_space, sql
from graphapp.operations import rebuild_state
from graphapp.operations.retention import event_removal, exclusive_work, pins, stubs
from graphapp.operations.retention.leftovers.clearing import Leftovers
from graphapp.operations.retention.planning import Old, Plan
from graphapp.store import leases, log
from graphapp.store.facts import RunFact
from graphapp.store.history import History, open_history
from graphapp.store.log_mark import LogMark, end_of_log, is_in_log
from graphapp.store.retention.events import event_rows
from graphapp.store.security.event_filter import as_sent
from graphapp.store.write_lock import write_transaction
from graphapp.store.writes.versions import Label
from graphapp.util.ids import uuid_bytes
from graphapp.util.times import format_time

RUNS_PER_STEP = 100
_WORK = "The prune"


@dataclass
class Pruned:
    events: int = 0  # that left the log
    runs: int = 0  # of which nothing is left
    stubbed_runs: int = 0
    stubs: int = 0  # events that were added
    datasets: int = 0  # that were idle, and of which nothing is left


def prune_events(
    before: int, *, dry_run: bool = False, on_progress: Callable[[int, int], None] | None = None
) -> Pruned:
    """Raises Busy while another prune, an erasure or a rebuild runs, and NoRoom.

    Progress counts the steps of removal, and then the events of a rebuild, if one is needed.
    """
    current_caller().require(Role.ADMIN)
    if dry_run:
        with as_sent(), open_history():
            pruning = _Pruning(before, None, on_progress)
            pruning.attempt()
        return pruning.counts
    disk_space.require_room_to_write(_WORK)
    with exclusive_work.alone(_WORK) as lease:
        pruning, owed_before = _Pruning(before, lease, on_progress), rebuild_state.is_owed()
        # Ctrl-C means stop. Whatever else ends the removal leaves the cut on record, and a worker goes on.
        try:
            Prune.objects.update_or_create(id=1, defaults={"unfinished_cut": before})
            rule_changes.catch_up()
            while not pruning.attempt():
                rule_changes.catch_up()
        except KeyboardInterrupt:
            Prune.objects.update(unfinished_cut=None)
            raise
        Prune.objects.update(unfinished_cut=None)
        try:
            if not owed_before:
                pruning.leftovers.clear(lease, _WORK)
            exclusive_work.rebuild_if_owed(on_progress)
        except disk_space.NoRoom as error:
            raise disk_space.NoRoom(f"The old events are removed, but their names and SQL are not. {error}") from error
    return pruning.counts


def prune_old_spans(before: int, *, dry_run: bool = False) -> int:
    """Raises NoRoom."""
    if dry_run:
        return Span.objects.filter(started_at__lt=before).count()

    def step() -> int:
        disk_space.require_room_to_write(_WORK)
        return prune_spans(before)

    with disk_space.giving_back(_WORK):
        return sum(iter(step, 0))


class _Pruning:
    def __init__(
        self, before: int, lease: leases.Holder | None, on_progress: Callable[[int, int], None] | None
    ) -> None:
        """With no lease, it is a dry run."""
        self.before, self.lease, self.on_progress = before, lease, on_progress
        self.counts = Pruned()
        self.leftovers = Leftovers(before)
        self.mark = LogMark()
        self.rules: set[UUID] = set()

    def attempt(self) -> bool:
        """Returns False if the plan was overtaken and must be made again."""
        with open_history():
            plan, self.mark, self.rules = Plan(self.before), end_of_log(), _rule_ids()
        steps: list[tuple[list[Old], list[Event]]]
        steps = [([], some) for some in sql.chunks(plan.dataset_stubs, RUNS_PER_STEP)]
        steps += [(some, []) for some in sql.chunks(plan.old, RUNS_PER_STEP)]
        for done, (old, added) in enumerate(steps, 1):
            if not self.lease:
                self._step(plan, old, added)
            else:
                disk_space.require_room_to_write(_WORK)
                with write_transaction():
                    self.lease.renew()
                    if not self._catch_up(plan):
                        return False
                    self._step(plan, old, added)
                    self.mark = end_of_log()
            if self.on_progress:
                self.on_progress(done, len(steps))
        self.counts.datasets = len(plan.keeping.idle)
        return True

    def _catch_up(self, plan: Plan) -> bool:
        """Keep what the events that arrived since the last step need."""
        row = self.mark.row
        if not is_in_log(self.mark) or pins.pinned_ids() - plan.pinned or _rule_ids() != self.rules:
            return False
        arrived = models.Event.objects.filter(id__gt=row, run__isnull=False)
        plan.keeping.keep_runs(arrived.values_list("run__run_id", flat=True).distinct())
        described = models.Observation.objects.filter(event_id__gt=row).values_list("dataset", "label_key")
        plan.keeping.keep_named(History(), (dataset for dataset, _ in described))
        plan.keep_labels(Label(dataset, key) for dataset, key in described if key is not None)
        plan.keeping.follow()
        return True

    def _step(self, plan: Plan, old: list[Old], added: list[Event]) -> None:
        old = [one for one in old if not plan.keeps(one)]
        run_ids = {one.run_id for one in old if one.run_id}
        others = event_rows([(one.time, one.digest) for one in old if not one.run_id])
        gone = run_ids - plan.keeping.writers
        stubbed = _not_stubs_yet(run_ids - gone)
        stubbed_ids = {run.run_id for run in stubbed.values()}
        added = log.unseen(added)
        if self.counts == Pruned() and self.lease and (gone or stubbed or others):
            audit.record("prune", f"events before {format_time(self.before)}")
            Prune.objects.exclude(latest_cut__gt=self.before).update(latest_cut=self.before)
        going = event_removal.Going(gone | stubbed_ids, others)
        of_stubbed = [row for row, run in going.owners.items() if run in stubbed]
        events = log.read_events(of_stubbed, keep_facets=True, whole=True)
        added += _stubs_of(stubbed, events.values(), going.owners)
        self.counts.events += len(going.events)
        self.counts.runs += len(gone)
        self.counts.stubbed_runs += len(stubbed_ids)
        self.counts.stubs += len(added)
        if self.lease:
            events |= log.read_events(set(going.events).difference(events))
            self.leftovers.note(going.runs, events)
            going.remove()
            store({stubs.SENDER: added})
            rejoin_earlier_uses(stubbed_ids)


def _not_stubs_yet(run_ids: set[str]) -> dict[int, RunFact]:
    parts = History().runs_by_id(run_ids)
    return {run.row: run for some in parts.values() if not all(run.pruned for run in some) for run in some}


def _stubs_of(runs: dict[int, RunFact], events: Iterable[Event], owners: dict[int, int]) -> list[Event]:
    by_run = defaultdict(list)
    for event in events:
        by_run[owners[event.row]].append(event)
    return [
        stub for row, some in by_run.items() for stub in stubs.run_stubs(some, uuid_bytes(runs[row].job_version or ""))
    ]


def _rule_ids() -> set[UUID]:
    return set(models.Alias.objects.values_list("id", flat=True))
