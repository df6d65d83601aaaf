"""Decide what a prune removes and which stubs it leaves. It only reads."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import F, Q
from django.db.models.functions import Coalesce

from graphapp import models
from graphapp.events.event import Event
from graphapp.ingest.fold.reused_ids import last_two_uses
from graphapp.lineage.incidents.needed_runs import runs_in_trouble
from graphapp.models.db import sql
from graphapp.operations.retention import pins
from graphapp.operations.retention.idle_datasets import idle_datasets
from graphapp.operations.retention.kept_runs import Keeping
from graphapp.operations.retention.stubs import label_stub, name_stub
from graphapp.store.history import History
from graphapp.store.retention import needed, old_history
from graphapp.store.retention.events import run_rows
from graphapp.store.writes.versions import Label

_AT_ONCE = 2000


class Old(NamedTuple):
    """A run, or a job or dataset event, that is old enough to go."""

    time: int
    run_id: str = ""
    digest: bytes = b""
    dataset: int = 0
    dropped: bool = False


class Plan:
    def __init__(self, before: int) -> None:
        """Call it in one snapshot."""
        self.before = before
        self.keeping = Keeping(before, idle_datasets(before))
        self.keeping.writers |= last_two_uses()
        self.pinned = pins.pinned_ids()
        self._kept_events: set[bytes] = set()
        self._stubs: set[str] = set()  # the old runs of which only stubs are left
        old = self._old_runs() + self._old_events()
        datasets = set(models.Dataset.objects.filter(id=F("shown_as")).values_list("id", flat=True))
        for chunk in sql.chunks(datasets - self.keeping.idle, _AT_ONCE):
            self.keeping.keep_standing(History(), chunk)
        history = History()
        self.keeping.keep_upstream(history, list(pins.pinned_versions(history).values()))
        self.keeping.keep_runs(runs_in_trouble(history))
        labelled = models.Observation.objects.values_list("dataset", "label_key", "time", "digest")
        labels = [
            Label(dataset, key)
            for dataset, key, time, digest in labelled.exclude(label_key=None)
            if key is not None and (time >= before or not time or digest in self._kept_events)
        ]
        settled: set[int] = set()
        while staying := datasets - self.keeping.idle - settled:
            settled |= staying
            self.keep_labels(label for label in labels if label.dataset in staying)
            self.keeping.follow()
            self._keep_own_readers()
        self.keeping.follow()
        self._old_run_ids = {one.run_id for one in old if one.run_id}
        stubs = self._label_stubs() + self._name_stubs([one for one in old if not self.keeps(one)])
        self.dataset_stubs = list({stub.digest: stub for stub in stubs}.values())
        staying_stubs = self._stubs & self.keeping.writers
        # Newest first, so that readers go before what they read.
        self.old = sorted((one for one in old if not (one.run_id in staying_stubs or self.keeps(one))), reverse=True)

    def keeps(self, one: Old) -> bool:
        if one.run_id:
            return one.run_id in self.keeping.whole
        if one.dataset in self.keeping.idle:
            return False
        return one.digest in self._kept_events or (one.dropped and (one.dataset, one.time) in self.keeping.drops)

    def keep_labels(self, labels: Iterable[Label]) -> None:
        """Keep the versions of labels whose dataset events stay. Without its writer, one would become a new version."""
        history = History()
        self.keeping.keep_versions(history, needed.first_with_labels(history, list(set(labels))))

    def _old_runs(self) -> list[Old]:
        self.keeping.keep_runs(old_history.runs_reaching_back(self.before))
        parts = old_history.old_runs(self.before)
        details = History().contents({part.details_key for part in parts})
        ends = {part.run_id: part.until for part in sorted(parts, key=lambda part: part.until)}
        self._stubs = ends.keys() - {part.run_id for part in parts if "pruned" not in details.get(part.details_key, ())}
        return [Old(time, run_id) for run_id, time in ends.items()]

    def _old_events(self) -> list[Old]:
        """The last description of a dataset or job before the cut still holds after it, and so stays."""
        is_old = Q(time__lt=self.before) & ~Q(time=0)
        old: list[Old] = []
        last: dict[object, bytes] = {}
        statements = models.JobStatement.objects.filter(is_old)
        of_jobs = set(map(bytes, statements.values_list("digest", flat=True)))
        for seen in models.Observation.objects.filter(is_old).order_by("time", "digest").iterator():
            digest = bytes(seen.digest)
            if digest not in of_jobs:
                old.append(Old(seen.time, digest=digest, dataset=seen.dataset_id, dropped=seen.dropped))
            if {seen.schema_id, seen.details_id, seen.column_lineage_id} != {None}:
                last[seen.name_id] = digest
        for stated in statements.order_by("time", "digest").iterator():
            old.append(Old(stated.time, digest=bytes(stated.digest)))
            last[stated.job_id, stated.edges_id is None] = bytes(stated.digest)
        self._kept_events.update(last.values())
        return old

    def _keep_own_readers(self) -> None:
        """A run that read the label that it alone wrote makes a version of that read, which no stub can hold."""
        settled: set[Label] = set()
        while labels := list(self.keeping.labels - settled):
            settled.update(labels)
            self.keeping.keep_runs(run.run_id for run in History().runs(needed.writers_of(labels)).values())
            self.keeping.follow()

    def _label_stubs(self) -> list[Event]:
        """The first dataset event with a label stays. Readers that go leave a stub, to hold its date and ids."""
        versions = needed.external_versions(list(self.keeping.labels), self.before)
        self._kept_events.update(one.first_event for one in versions if one.first_event)
        observed = {one.label for one in versions if one.first_event}
        going = self._old_run_ids - self.keeping.whole
        return [
            # After the dataset event of another name, which gives the version its columns.
            label_stub(one.name, one.text, one.time + bool(one.time and one.label in observed))
            for one in versions
            if not one.first_event and not going.isdisjoint(one.early_readers)
        ]

    def _name_stubs(self, going: list[Old]) -> list[Event]:
        """Links and the names that were sent decide which datasets are one, and what each is called."""
        if not (names := old_history.linked_names(self.before)):
            return []
        links = defaultdict(list)
        target_namespace = Coalesce("target__namespace", "source__namespace")
        for source, *link in models.Link.objects.values_list("source", target_namespace, "name", "type"):
            links[source].append(tuple(link))
        gone = {one.run_id for one in going if one.run_id}
        live = self._live({one.dataset for one in names} - self.keeping.idle, gone, {one.digest for one in going})
        stubs = {one: name_stub(one.name, links[one.name.key], one.created_at) for one in names if one.dataset in live}
        self._kept_events.update(stub.digest for stub in stubs.values())
        touched = {one.dataset for one in going if not one.run_id and not self.keeps(one)}
        touched |= old_history.datasets_used_by(run_rows(gone - (self._stubs & self.keeping.writers)))
        stated = any(not one.run_id and not one.dataset for one in going)
        return [stub for one, stub in stubs.items() if stated or one.dataset in touched]

    def _live(self, datasets: set[int], gone: set[str], gone_events: set[bytes]) -> set[int]:
        """The datasets that something will still name."""
        live = old_history.with_versions(datasets)
        live |= old_history.with_dataset_events(datasets - live, apart_from=gone_events)
        live |= old_history.with_job_events(datasets - live)
        leaving_nothing = gone - self.keeping.writers
        return live | {use.dataset for use in old_history.uses_of(datasets - live) if use.run_id not in leaving_nothing}
