"""Airflow's OpenLineage provider."""

import re
from typing import Any, NamedTuple

from msgspec import Struct

from graphapp.events.event import TERMINAL, Event
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Merged, fact, note_part_of_parent
from graphapp.events.producers.producer import Producer
from graphapp.util.ids import Name
from graphapp.util.times import parse_time

_STATES = {"success": "completed", "failed": "failed"} | dict.fromkeys(
    ("skipped", "upstream_failed", "removed"), "skipped"
)
_QUERY_JOB = re.compile(r"\.(?:manual_)?query\.\d+$")


class _TaskInstance(Struct):
    map_index: Any = None
    note: Any = None


class _DagRun(Struct):
    logical_date: Any = None


class _TaskFacet(Struct, rename="camel"):
    dag_run: _DagRun | None = None
    task_instance: _TaskInstance | None = None


class _Task(NamedTuple):
    map_index: str | None
    has_note: bool
    logical_date: int | None


@reads(_TaskFacet, repeats=False)
def _task(facet: _TaskFacet, namespace: str) -> _Task:
    task = facet.task_instance or _TaskInstance()
    return _Task(
        None if task.map_index in (None, -1) else str(task.map_index),
        bool(task.note),
        parse_time(facet.dag_run and facet.dag_run.logical_date),
    )


class _DagState(Struct, rename="camel"):
    tasks_state: dict[str, str | None] | None = None


@reads(_DagState, repeats=False)
def _task_states(facet: _DagState, namespace: str) -> dict[str, str]:
    return {task: _STATES[state] for task, state in (facet.tasks_state or {}).items() if state in _STATES}


def _translate_event(event: Event) -> None:
    if event.job and _QUERY_JOB.search(event.job.name):
        note_part_of_parent(event)
    job_type = fact(event.job_known, "jobType")
    if job_type and job_type.job_type == "TASK" and event.kind in TERMINAL and not (event.inputs or event.outputs):
        # The web server sends the event for a state set by hand. It has no task to describe, or adds the person's note.
        task = fact(event.run_known, "airflow")
        if "parent" in event.run_known and (task is None or task.has_note):
            event.run_known = event.run_known | {"set_by_hand": True}


def _translate_run(merged: Merged, job: Name | None) -> None:
    if (task := merged.run.get("airflow")) and task.map_index is not None:
        merged.run["instance"] = task.map_index
    # A run that is triggered for a date has the moment of the trigger for its interval.
    start, end = merged.run.get("nominalTime", (None, None))
    if (said := task or merged.run.get("airflowDagRun")) and said.logical_date and start and start == end:
        merged.run["nominalTime"] = (said.logical_date, said.logical_date)
    if job and (states := merged.run.get("airflowState")):
        merged.run["child_states"] = {f"{job.name}.{task_id}": state for task_id, state in states.items()}


PRODUCER = Producer(
    # Its Snowflake and Databricks operators report their queries under those names.
    integrations=("AIRFLOW", "SNOWFLAKE", "DATABRICKS"),
    run_readers={"airflow": _task, "airflowDagRun": _task, "airflowState": _task_states},
    translate_event=_translate_event,
    translate_run=_translate_run,
)
