"""Marquez's deprecated ways to declare datasets, jobs and runs. Each becomes events in the log."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target
from graphapp.curation.composing import Document, event_of, made_facets, mentions, named_as, present, run_event, send
from graphapp.curation.hiding import unhide
from graphapp.events.event import Facets
from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.facets import dataset_facets, job_facets, run_facets
from graphapp.lineage.catalog.hidden import is_hidden
from graphapp.lineage.catalog.namespaces import find_namespace
from graphapp.lineage.catalog.sources import find_source
from graphapp.lineage.catalog.summaries import dataset_nodes, summarize_jobs
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.node_ids import find_dataset, find_job, find_run
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History, open_history
from graphapp.store.security.event_filter import copying_facets
from graphapp.store.security.unfiltered import checking_a_change
from graphapp.util.ids import key_of, normal_run_id
from graphapp.util.text import quoted, storable
from graphapp.util.times import format_known_time, format_time, now_micros

RUN_FACET = "marquez_run"
_PROCESSING_TYPES = {"BATCH": "BATCH", "STREAM": "STREAMING", "SERVICE": "SERVICE"}
# What a run takes over from its job, and a version from its dataset.
_JOB_FACETS = ("jobType", "documentation", "sourceCodeLocation", "ownership")
_DATASET_FACETS = ("marquez_dataset", "dataSource", "schema", "documentation", "ownership")


@dataclass(frozen=True)
class DatasetDeclaration:
    type: str
    physical_name: str
    schema_location: str | None
    source_name: str
    fields: list[dict[str, str | None]]  # name, type, description
    description: str | None
    run_id: str | None


@dataclass(frozen=True)
class JobDeclaration:
    type: str
    inputs: list[tuple[str, str]]
    outputs: list[tuple[str, str]]
    location: str | None
    description: str | None
    run_id: str | None


def declare_dataset(namespace: str, name: str, declared: DatasetDeclaration, sender: str) -> None:
    """With a run, it is that run's output. Without, it gets a version if it has none or its structure has changed."""
    namespace, name, time = storable(namespace), storable(name), now_micros()
    current_caller().require(Role.WRITE, namespace, name)
    structure = {"type": declared.type, "physicalName": declared.physical_name}
    structure |= {"schemaLocation": declared.schema_location} if declared.schema_location else {}
    with open_history() as history:
        find_namespace(history, namespace)
        # A writer of one namespace may use a source, though it cannot list those that are registered.
        with checking_a_change():
            source = find_source(history, declared.source_name)
        runs = find_run(history, declared.run_id).runs[:1] if declared.run_id else ()
        versioned = not runs and _is_restructured(history, key_of(namespace, name), structure, declared)
    facets = made_facets(
        marquez_dataset=structure,
        dataSource={"name": source.name},
        schema=declared.fields and {"fields": [present(field) for field in declared.fields]},
        documentation=declared.description and {"description": declared.description},
        version=versioned and {"datasetVersion": f"declared-{format_time(time)}"},
    )
    dataset = {"namespace": namespace, "name": name, "facets": facets}
    events = [run_event("OTHER", run.run_id, run.job, time, outputs=[dataset]) for run in runs]
    send([event_of("DatasetEvent", time, dataset=dataset), *events], sender)
    _bring_back(Target("dataset", namespace, name))


def _is_restructured(history: History, name_key: int, structure: dict[str, str], declared: DatasetDeclaration) -> bool:
    nodes = dataset_nodes(history, list(history.datasets([name_key]).values()))
    if not nodes or nodes[0].version is None:
        return True
    (known,) = describe(history, nodes, as_datasets=True)
    before, after = ({(one["name"], one["type"] or None) for one in side} for side in (known.fields, declared.fields))
    was = known.details.get("registration", {"type": "DB_TABLE", "physicalName": nodes[0].dataset.name})
    return was != structure or bool(after and after != before)


def declare_job(namespace: str, name: str, declared: JobDeclaration, sender: str) -> None:
    """With a run, that run gets these inputs and outputs too."""
    namespace, name, time = storable(namespace), storable(name), now_micros()
    current_caller().require(Role.WRITE, namespace, name)
    job = JobRef(key_of(namespace, name), namespace, name)
    with open_history() as history:
        find_namespace(history, namespace)
        for named in (*declared.inputs, *declared.outputs):
            find_dataset(history, *named)
        runs = [run for run in find_run(history, declared.run_id).runs if run.job == job] if declared.run_id else []
    if declared.run_id and not runs:
        raise NotFound(f"The job {quoted(name)} has no run with the id {quoted(declared.run_id)}.")
    facets = made_facets(
        jobType={"processingType": _PROCESSING_TYPES[declared.type], "integration": ""},
        documentation=declared.description and {"description": declared.description},
        sourceCodeLocation=declared.location and {"type": "url", "url": declared.location},
    )
    sides: Document = {
        side: [{"namespace": named[0], "name": named[1]} for named in names]
        for side, names in (("inputs", declared.inputs), ("outputs", declared.outputs))
    }
    events = [run_event("OTHER", run.run_id, job, time, of_job=facets, **sides) for run in runs]
    send([event_of("JobEvent", time, job=named_as(job, facets), **sides), *events], sender)
    _bring_back(Target("job", namespace, name))


def create_run(
    target: Target, run_id: str | None, nominal: tuple[int | None, int | None], args: dict[str, str], sender: str
) -> str:
    """Returns its id. Its one event is of the type OTHER, which leaves it NEW."""
    current_caller().require(Role.WRITE, storable(target.namespace), storable(target.name))
    run_id = normal_run_id(run_id or str(uuid.uuid4()))
    with copying_facets(), open_history() as history:
        job = find_job(history, target.namespace, target.name)
        if any(not run.placeholder for run in history.runs_by_id([run_id]).get(run_id, ())):
            raise BadQuestion(f"A run with the id {quoted(run_id)} exists already.")
        (summary,) = summarize_jobs(history, [job])
        of_job = _only(_JOB_FACETS, job_facets(history, [job.key], whole=True)[job.key])
    start, end = map(format_known_time, nominal)
    of_run = made_facets(
        **{RUN_FACET: {"args": args}}, nominalTime=present({"nominalStartTime": start, "nominalEndTime": end})
    )
    # A stream makes its versions as soon as it names its outputs, so it names them when it starts.
    streams = summary.details.get("processingType", "").upper() in ("STREAMING", "SERVICE")
    sides = {} if streams else {"inputs": mentions(summary.inputs), "outputs": mentions(summary.outputs)}
    send([run_event("OTHER", run_id, job, now_micros(), of_run=of_run, of_job=of_job, **sides)], sender)
    return run_id


def mark_run(run_id: str, event_type: str, at: int | None, sender: str) -> None:
    """For each job that uses the id."""
    time, events = now_micros() if at is None else at, []
    with copying_facets(), open_history() as history:
        runs = find_run(history, run_id).runs
        facets = run_facets(history, [run.row for run in runs])
        for run in runs:
            current_caller().require(Role.WRITE, run.job.namespace, run.job.name)
            sides = _sides_to_add(history, run, event_type) if RUN_FACET in facets[run.row].run else {}
            events.append(run_event(event_type, run.run_id, run.job, time, **sides))
    send(events, sender)


def _sides_to_add(history: History, run: RunFact, event_type: str) -> Document:
    """The event that makes a run's versions describes each output as it stands, as no producer will."""
    if run.streaming and event_type == "START" and not run.names_data:
        (summary,) = summarize_jobs(history, [run.job])
        return {"inputs": mentions(summary.inputs), "outputs": _described(history, summary.outputs)}
    if event_type == "COMPLETE" and not run.streaming:
        written = {access.dataset: None for access in history.accesses([run.row])[run.row] if access.writes}
        return {"outputs": _described(history, list(written))}
    return {}


def _described(history: History, datasets: Sequence[DatasetRef]) -> list[Document]:
    descriptions = describe(history, dataset_nodes(history, datasets), as_datasets=True)
    found = dataset_facets(history, descriptions, whole=True)
    return [named_as(dataset, _only(_DATASET_FACETS, facets)) for dataset, facets in zip(datasets, found, strict=True)]


def _bring_back(target: Target) -> None:
    """The new event has done it already, unless an earlier one was dated in the future."""
    with open_history() as history:
        find = find_dataset if target.kind == "dataset" else find_job
        hidden = is_hidden(target.kind, find(history, target.namespace, target.name).key)
    if hidden:
        unhide(target)


def _only(names: Iterable[str], facets: Facets) -> Facets:
    return {name: facets[name] for name in names if name in facets}
