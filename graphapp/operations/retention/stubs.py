"""Write the stubs that stay in the log for versions and links whose events are pruned."""

from typing import Any

import msgspec

from graphapp.events.attempts import essential_marks
from graphapp.events.event import DELETED, EVENT_TYPES, SCHEMA_DEFINITIONS, STUB_FACET, Event, Facets, Mention
from graphapp.events.facets.dataset import is_view
from graphapp.events.facets.skade import ROW_FACET, SYSTEM_FACET, described_verb
from graphapp.events.facts import Known, fact
from graphapp.events.flat.row_precedence import is_row
from graphapp.events.merging import decisive_events, merge_meanings
from graphapp.events.parse import parse_event
from graphapp.events.stubs import stub_of
from graphapp.util.ids import Name
from graphapp.util.times import format_time

SENDER = "prune"

_PRODUCER = "urn:lineage-viewer:prune"
_BASE = {"_producer": _PRODUCER, "_schemaURL": f"{SCHEMA_DEFINITIONS}BaseFacet"}
_TYPE_NAMES = {kind: name for name, kind in EVENT_TYPES.items()}
# What gives a version its date, order, label, mode, partitions, columns and size.
_RUN_FACETS = {"nominalTime", "skade_commit", "dbt_run", "checkpoints", ROW_FACET}
_OUTPUT_FACETS = {"version", "lifecycleStateChange", "datasetType", "dbt_model", "subset", "schema"}
_OUTPUT_FACETS |= {"outputStatistics", "dataQualityMetrics", SYSTEM_FACET}


def run_stubs(events: list[Event], job_version: bytes) -> list[Event]:
    """For one job's part in a run, whose events carry their facets: a stub for each that bears on its versions."""
    ordered = sorted((event for event in events if "set_by_hand" not in event.run_known), key=Event.precedence)
    needed = {event.digest for event in decisive_events(ordered)}
    marks = set(essential_marks((event.time, int(event.kind)) for event in ordered))
    first_seen: dict[tuple[Name, str], int] = {}
    for event in sorted(ordered, key=lambda event: not event.time):
        labels = [(one.name, one.known["version"]) for one in event.outputs if "version" in one.known]
        first_times = [first_seen.setdefault(label, event.time) for label in labels]
        if event.time in first_times or (event.time, event.kind) in marks or is_row(event):
            needed.add(event.digest)
    outputs = merge_meanings(ordered).outputs
    return [
        parse_event(event.data) if stub_of(event) else _run_stub(event, job_version, outputs)
        for event in ordered
        if event.digest in needed
    ]


def _run_stub(event: Event, job_version: bytes, outputs: dict[Name, Known]) -> Event:
    assert event.job is not None
    mark = {"eventDigest": event.digest.hex(), "hadInputs": bool(event.inputs), "jobVersion": job_version.hex()}
    if same_job := event.job_known.get("sameJob"):
        mark["sameJob"] = same_job.name
    job_facets = _picked(event.job_facets, event.job_known, {"jobType", "documentation"})
    description = event.job_known.get("documentation", DELETED)
    if description is not DELETED and not described_verb(description):
        job_facets["documentation"] = {**_BASE, "_deleted": True}
    run_facets = _picked(event.run_facets, event.run_known, _RUN_FACETS) | {STUB_FACET: _BASE | mark}
    return _event(
        "RunEvent",
        event.time,
        **({"eventType": _TYPE_NAMES[event.kind]} if event.kind in _TYPE_NAMES else {}),
        run={"runId": event.run_id, "facets": run_facets},
        job={**_named(event.job), "facets": job_facets},
        inputs=[],
        outputs=[_output(output, outputs[output.name]) for output in event.outputs if output.name in outputs],
    )


def _output(output: Mention, settled: Known) -> dict[str, Any]:
    """`settled` is what all the run's events say of it."""
    ignored = "schema" not in settled and fact(output.known, "schema")
    names = _OUTPUT_FACETS - {"schema"} if ignored else _OUTPUT_FACETS
    facets, own = (_picked(some, output.known, names) for some in (output.facets, output.io_facets))
    facets |= {name: _BASE | facet for name, facet in _as_facets(settled).items() if name not in facets | own}
    for some in (facets, own):
        if isinstance(change := some.get("lifecycleStateChange"), dict):
            # The old name of a renamed dataset would count as a read.
            some["lifecycleStateChange"] = {key: value for key, value in change.items() if key != "previousIdentifier"}
    return {**_named(output.name), "facets": facets, "outputFacets": own}


def _as_facets(settled: Known) -> Facets:
    """What may have come from the SQL or a producer's own facets, which a stub does not keep."""
    facets: Facets = {}
    if "write" in settled:
        facets["writeMode"] = {"mode": settled["write"].value}
    if "lifecycleStateChange" in settled:
        facets["lifecycleStateChange"] = {"lifecycleStateChange": settled["lifecycleStateChange"].change}
    if is_view(settled):
        facets["datasetType"] = {"datasetType": "VIEW"}
    if partitions := settled.get("subset"):
        named = [{"identifier": text, "dimensions": {}} for text in partitions]
        facets["subset"] = {"outputCondition": {"type": "partition", "partitions": named}}
    return facets


def _picked(facets: Facets | None, known: dict[str, Any], names: set[str]) -> Facets:
    return {name: facet for name, facet in (facets or {}).items() if name in names and name in known}


def label_stub(name: Name, label: str, time: int) -> Event:
    """For a version that only its readers reported."""
    return _dataset_stub(name, time, {"version": {**_BASE, "datasetVersion": label}})


def name_stub(name: Name, links: list[tuple[str, str, str]], time: int) -> Event:
    """For one of a dataset's several names, and its symlinks as namespace, name and type."""
    identifiers = [dict(zip(("namespace", "name", "type"), link, strict=True)) for link in sorted(links)]
    return _dataset_stub(name, time, {"symlinks": {**_BASE, "identifiers": identifiers}} if links else {})


def _dataset_stub(name: Name, time: int, facets: Facets) -> Event:
    return _event("DatasetEvent", time, dataset={**_named(name), "facets": {**facets, STUB_FACET: _BASE}})


def _named(name: Name) -> dict[str, str]:
    return {"namespace": name.namespace, "name": name.name}


def _event(kind: str, time: int, **members: Any) -> Event:
    dated = {"eventTime": format_time(time)} if time else {}
    return parse_event(
        msgspec.json.encode({**dated, "producer": _PRODUCER, "schemaURL": SCHEMA_DEFINITIONS + kind, **members})
    )
