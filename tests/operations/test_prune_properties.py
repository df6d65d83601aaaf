"""Whatever the history and the cut, pruning changes nothing that a kept run read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphapp import models
from graphapp.operations.retention import pins
from graphapp.store.datasets.versions import VERSION_COLUMNS, current_versions, version_facts
from tests.support.core import History, LogSelection, Read, bind, pruning, rebuild, selected_events, sql
from tests.support.events import ingest
from tests.support.flat import micros
from tests.support.histories import histories
from tests.support.invariant import every_fact, scratch_store, seeded

pytestmark = pytest.mark.django_db


def described(version):
    return version.id, *version.position, version.label, version.mode, version.partitions, version.dropped


def bound_reads():
    history = History()
    runs = history.runs(models.Run.objects.filter(placeholder=False).values_list("id", flat=True))
    reads = {row: [Read.of(one) for one in some if not one.writes] for row, some in history.accesses(runs).items()}
    return {
        (run.run_id, run.job.id): [
            [(described(version), edge, partitions) for version, edge, partitions in bindings]
            for bindings in bind(history, reads[row])
        ]
        for row, run in runs.items()
        if not run.pruned
    }


def versions():
    rows = sql.fetch(f"SELECT {VERSION_COLUMNS} FROM graphapp_version t WHERE NOT t.merged")
    return sorted(version_facts(History(), rows), key=lambda version: version.id)


def current():
    history = History()
    datasets = set(history.datasets(models.Dataset.objects.values_list("id", flat=True)).values())
    found = current_versions(history, list(datasets))
    return {key: described(version) for key, version in found.items() if version.time}


def dataset_keys(**filters):
    return set(models.Dataset.objects.filter(**filters).values_list("shown_as", flat=True))


def exported():
    return [json.loads(data) for data in selected_events(History(), LogSelection())]


@seeded
@given(events=histories(rows=True), minute=st.sampled_from([7, 11, 14, 30]), pin=st.sampled_from([None, None, 0, 3]))
def test_a_pruned_store_reads_as_before_and_is_its_own_export(events, minute, pin):
    with scratch_store():
        ingest(events)
        reads, standing, every_version = bound_reads(), current(), set(map(described, versions()))
        recent = set(
            models.Run.objects.filter(last_event_at__gte=micros(minute), placeholder=False).values_list("run_id")
        )
        in_use = dataset_keys(updated_at__gte=micros(minute))
        if pin is not None and every_version:
            pins.set_pinned(versions()[pin % len(every_version)], True)
        before = exported()
        foreseen = pruning.prune_events(micros(minute), dry_run=True)
        assert exported() == before
        assert pruning.prune_events(micros(minute)) == foreseen
        log, facts = exported(), every_fact()
        assert len(log) == len(before) - foreseen.events + foreseen.stubs
        assert bound_reads().items() <= reads.items()
        assert recent <= {(run_id,) for run_id, _ in bound_reads()}
        # The column lineage of a kept run keeps the names of its sources, though they may be idle and so pruned.
        only_mapped = dataset_keys(id__in=models.ColumnFeed.objects.values("source")) - in_use - current().keys()
        assert current() == {key: version for key, version in standing.items() if key in dataset_keys() - only_mapped}
        assert in_use <= dataset_keys()
        assert set(map(described, versions())) <= every_version
        assert len(pins.pinned_versions(History())) == models.Pin.objects.count()
        rebuild()
        assert every_fact() == facts

        ingest(events)
        assert bound_reads() == reads
        assert set(map(described, versions())) == every_version
    with scratch_store():
        ingest(log)
        assert every_fact() == facts
