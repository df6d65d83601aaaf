"""Job events and dataset events. Each makes one row, which no other event changes."""

from graphapp.events.content import content_of
from graphapp.events.event import Event, Kind
from graphapp.events.merging import merge_meanings
from graphapp.ingest.contents import JOB_COLUMNS, REPORT_COLUMNS, Contents, declared_sources, is_dropped
from graphapp.ingest.external_versions import Unsettled
from graphapp.ingest.name_groups import groups_of
from graphapp.models.db import bulk
from graphapp.util.ids import key_of

_EVENT_COLUMNS = ("event_id", "time", "digest")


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
        job = contents.job_values(event.job, merged, tuple(merged.inputs), tuple(merged.outputs))
        rows.append((event.row, event.time, event.digest, edges_key, *job))
    bulk.insert("graphapp_jobstatement", (*_EVENT_COLUMNS, "edges_id", *JOB_COLUMNS), rows)


def write_dataset_events(events: list[Event], contents: Contents, unsettled: Unsettled) -> None:
    observed = [event for event in events if event.kind == Kind.DATASET]
    groups = groups_of({output.name.key for event in observed for output in event.outputs})
    rows = []
    for event in observed:
        for name, known in merge_meanings([event]).outputs.items():
            dataset, label, dropped = groups[name.key], known.get("version"), is_dropped(known)
            label_key = key_of(label) if label and not dropped else None
            if dropped:
                unsettled.drops.add((dataset, event.time))
            elif label_key is not None:
                unsettled.labels.add((dataset, label_key))
            own = (dataset, name.key, label, label_key, dropped)
            rows.append((event.row, event.time, event.digest, *own, *contents.report_values(known)))
    columns = (*_EVENT_COLUMNS, "dataset_id", "name_id", "label", "label_key", "dropped", *REPORT_COLUMNS)
    bulk.insert("graphapp_observation", columns, rows)
