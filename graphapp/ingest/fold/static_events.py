"""Write the rows of job events and dataset events. No other event changes them."""

from graphapp.events.content import content_of
from graphapp.events.event import Event, Kind
from graphapp.events.merging import merge_meanings
from graphapp.ingest.fold.contents import Contents, declared_sources, is_dropped
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.store.writes.groups import name_groups
from graphapp.store.writes.runs import JobStatementRow, ObservationRow, add_job_statements, add_observations
from graphapp.store.writes.versions import Drop, Label
from graphapp.util.ids import key_of


def write_job_events(events: list[Event], contents: Contents) -> None:
    rows = []
    for event in events:
        if event.kind != Kind.JOB or event.job is None:
            continue
        merged = merge_meanings([event])
        edges = {
            "inputs": sorted(name.key for name in merged.inputs),
            "outputs": [[name.key, declared_sources(merged, name)] for name in sorted(merged.outputs)],
        }
        edges_key = contents.key(content_of(edges)) if merged.inputs or merged.outputs else None
        job = contents.job_facts(event.job, merged)
        rows.append(JobStatementRow(event.row, event.time, event.digest, edges_key, **job))
    add_job_statements(rows)


def write_dataset_events(events: list[Event], contents: Contents, stale: StaleVersions) -> None:
    """A job event describes its outputs as a dataset event does, but nothing ran, so it makes no version."""
    observed = [event for event in events if event.kind in (Kind.DATASET, Kind.JOB)]
    groups = name_groups({output.name.key for event in observed for output in event.outputs}).groups
    rows = []
    for event in observed:
        for name, known in merge_meanings([event]).outputs.items():
            dataset, label, dropped = groups[name.key], known.get("version"), is_dropped(known)
            if event.kind == Kind.JOB:
                if "schema" not in known and "columnLineage" not in known:
                    continue
                label, dropped = None, False
            label_key = key_of(label) if label and not dropped else None
            if dropped:
                stale.drops.add(Drop(dataset, event.time))
            elif label_key is not None:
                stale.labels.add(Label(dataset, label_key))
            facts = contents.dataset_facts(name, known)
            rows.append(
                ObservationRow(event.row, event.time, event.digest, dataset, name.key, label, label_key, dropped, facts)
            )
    add_observations(rows)
