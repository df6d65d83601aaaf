"""The commands that make dbt or Airflow do a run's work again, from the facets that the run was reported with."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from graphapp.events.event import Facets
from graphapp.util.times import SECOND, format_time, parse_time

_DBT_NODE = re.compile(r"(model|snapshot|seed|test|source)\.[^.]+\.(.+)")
_DBT_SUFFIX = re.compile(r"(\.build)?(\.(run|test|snapshot))?$")
_PLAIN_WORD = re.compile(r"\w[\w.:-]*")  # neither an option nor one of dbt's operators
_MOST_SINGLE_DATES = 7


class Work(NamedTuple):
    """What a tool calls a run's work."""

    tool: str
    project: tuple[str, ...]  # works that share it can be done by one command
    name: str
    version: str = ""
    is_test: bool = False
    can_refresh: bool = False  # the tool can rebuild its table whole
    obstacle: str = ""  # what to do if it must be rebuilt and the tool cannot
    date: int | None = None  # what the tool finds the run by

    @property
    def runs_by_date(self) -> bool:
        return self.tool == "Airflow"


class Command(NamedTuple):
    text: str
    note: str


def _at(facets: Any, *path: str) -> Any:
    for key in path:
        facets = facets.get(key) if isinstance(facets, dict) else None
    return facets


def work_of(job_name: str, run: Facets, job: Facets, outputs: Iterable[Facets]) -> Work | None:
    """None if no command is known for it."""
    integration, job_type = (str(_at(job, "jobType", key)).upper() for key in ("integration", "jobType"))
    work = None
    if integration == "DBT" and job_type in ("MODEL", "SNAPSHOT", "SEED", "TEST"):
        work = _dbt_work(job_name, job_type, run, job, outputs)
    elif integration == "AIRFLOW" and job_type == "TASK":
        dag = _at(run, "airflow", "dag", "dag_id") or _at(run, "parent", "job", "name") or job_name.partition(".")[0]
        task = _at(run, "airflow", "task", "task_id") or job_name.removeprefix(f"{dag}.")
        dag_run = _at(run, "airflow", "dagRun")
        dates = (
            (_at(dag_run, "logical_date"), _at(dag_run, "execution_date"))
            if dag_run
            else (_at(run, "nominalTime", "nominalStartTime"),)
        )
        version, date = (
            str(_at(run, "processing_engine", "version") or ""),
            next(filter(None, map(parse_time, dates)), None),
        )
        work = Work("Airflow", (str(dag), str(task)), str(task), version, date=date)
    # A name is its sender's text, and the command will be pasted into a shell.
    return work if work and all(_PLAIN_WORD.fullmatch(part) for part in (work.name, *work.project) if part) else None


def _dbt_work(job_name: str, job_type: str, run: Facets, job: Facets, outputs: Iterable[Facets]) -> Work:
    node = _DBT_NODE.fullmatch(str(_at(job, "dbt_node", "unique_id") or job_name))
    name = _DBT_SUFFIX.sub("", job_name).rpartition(".")[2]
    if node:
        name = {"test": node[2].partition(".")[0], "source": f"source:{node[2]}"}.get(node[1], node[2])
    # The two modes name their jobs differently, so a rerun must use the same one.
    mode = "structured" if _DBT_NODE.fullmatch(job_name) else ""
    configs = [_at(output, "dbt_model", "config") or _at(output, "dbt_model") for output in outputs]
    obstacle = ""
    if job_type == "SNAPSHOT":
        obstacle = "dbt never rebuilds a snapshot. Delete the bad rows from it, and reopen the rows that they closed."
    elif any(_at(config, "incremental", "full_refresh") is False for config in configs):
        obstacle = "The model sets full_refresh to false, so dbt ignores the flag. Take that setting out for this run."
    project = str(_at(run, "dbt_run", "project_name") or "")
    project = project if _PLAIN_WORD.fullmatch(project) else ""
    return Work("dbt", (project, mode), name, "", job_type == "TEST", not obstacle, obstacle)


def commands_for(works: Sequence[Work], failed: Sequence[Work], *, refresh: bool) -> list[Command]:
    """The works are of one project.

    What was to follow a work that `failed` has been skipped, and is run too.
    """
    first = works[0]
    if first.tool == "dbt":
        project, mode = first.project
        words = ["dbt-ol", *(["--consume-structured-logs"] if mode else [])]
        words += ["test" if all(work.is_test for work in works) else "build", "--select"]
        names, onward = [work.name for work in works], [f"{work.name}+" for work in failed]
        # Only what holds bad rows is refreshed, since a refresh can cost much.
        selections = (
            [[*names, "--full-refresh"], onward]
            if refresh
            else [[*onward, *(work.name for work in works if work not in failed)]]
        )
        note = f"In the dbt project{f' {project}' if project else ''}."
        return [Command(shlex.join([*words, *dict.fromkeys(one)]), note) for one in selections if one]
    # Airflow 3 takes the pattern for a part of the task's id, so a person must see what it would clear.
    is_pattern = first.version.startswith("2.")
    task = f"^{re.escape(first.name)}$" if is_pattern else first.name
    note = "Wait for the task to end."
    if not is_pattern:
        note = f"It lists every task whose id contains this one's, and asks before it clears them. {note}"
    dates = sorted({work.date for work in works if work.date})
    spans = [(date, date) for date in dates] if len(dates) <= _MOST_SINGLE_DATES else [(min(dates), max(dates))]
    words = [
        "airflow",
        "tasks",
        "clear",
        first.project[0],
        "--task-regex",
        task,
        *["--downstream"] * bool(failed),
        *["--yes"] * is_pattern,
    ]
    return [
        Command(shlex.join([*words, "--start-date", format_time(start), "--end-date", format_time(end)]), note)
        for start, end in spans
    ]


def backfill_for(work: Work, now: int) -> list[Command]:
    """The command that makes the runs which a scheduler has missed since this one."""
    if not work.date or work.date + SECOND > now:
        return []
    dag, since, until = work.project[0], format_time(work.date + SECOND), format_time(now // SECOND * SECOND)
    if work.version.startswith("2."):
        words = ["airflow", "dags", "backfill", dag, "--start-date", since, "--end-date", until]
    else:
        words = ["airflow", "backfill", "create", "--dag-id", dag, "--from-date", since, "--to-date", until]
    return [Command(shlex.join(words), "It makes the DAG's missing runs.")]
