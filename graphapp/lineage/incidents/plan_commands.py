"""Turn a plan's steps into commands to copy. Nothing here runs one."""

from collections import defaultdict
from typing import NamedTuple

from graphapp.events.producers.rerun_commands import Command, Work, backfill_for, commands_for, work_of
from graphapp.lineage.catalog.facets import run_facets
from graphapp.lineage.catalog.run_details import ancestors_of
from graphapp.lineage.incidents.plan import Step
from graphapp.lineage.incidents.sight import Sight
from graphapp.models.db.sql import chunks
from graphapp.store.facts import RunFact
from graphapp.store.runs.logical_dates import RunExtras

_MOST_RUNS = 20
_READ_AT_ONCE = 200  # runs, whose events are in memory together
_BY_HAND = "Run as usual it only adds rows. Take the bad ones out, or have it rebuild the table."


class PlannedCommand(NamedTuple):
    command: Command
    steps: list[Step]


class Commands(NamedTuple):
    commands: list[PlannedCommand]  # in the order to run them
    dates: dict[Step, list[int]]  # the logical dates to run each step for
    obstacles: dict[Step, str]  # why a step that must rebuild its table cannot do so by a command


def commands_of(sight: Sight, steps: list[Step]) -> Commands:
    """For the steps that are not done. Steps of one project share a command, unless another tool's lies between."""
    due = [step for step in steps if step.done_at is None]
    extras = RunExtras().load(run for step in due for run in step.runs).dates
    dates = {step: sorted({date for run in step.runs if (date := extras[run.row].logical)}) for step in due}
    last_runs = {step: step.runs[-1] for step in due if step.runs}
    found = _works(sight, list(last_runs.values()))
    works = {step: found[run.row] for step, run in last_runs.items() if run.row in found}

    def project(step: Step) -> tuple[object, ...]:
        return (works[step].tool, works[step].project) if step in works else (id(step),)

    stages: dict[Step, int] = {}
    together: dict[tuple[object, ...], list[Step]] = defaultdict(list)
    for step in steps:
        earlier = (one for one in step.after if one in stages)
        stages[step] = max(
            (stages[one] + (one in dates and project(one) != project(step)) for one in earlier), default=0
        )
        if step in works:
            together[stages[step], project(step)].append(step)
    # What failed is run again with all that follows it, and one backfill makes a whole DAG's runs.
    covered = {works[step].project[0] for step in works if step.has_failed and works[step].runs_by_date}
    planned = []
    for some in sorted(together.values(), key=lambda some: stages[some[0]]):
        own = [works[step] for step in some]
        if not (own[0].runs_by_date and all(step.is_late for step in some)):
            refresh = any(step.full_refresh and works[step].can_refresh for step in some)
            earlier_works = _earlier_works(sight, some) if own[0].runs_by_date else []
            failed = [works[step] for step in some if step.has_failed]
            planned += [PlannedCommand(one, some) for one in commands_for(own + earlier_works, failed, refresh=refresh)]
        elif own[0].project[0] not in covered:
            covered.add(own[0].project[0])
            planned += [PlannedCommand(one, some) for one in backfill_for(own[0], sight.moment.now)]
    obstacles = {
        step: (works[step].obstacle if step in works else "") or _BY_HAND
        for step in due
        if step.full_refresh and not (step in works and works[step].can_refresh)
    }
    shown = {
        step: some
        for step, some in dates.items()
        if not step.is_late and (step not in works or works[step].runs_by_date)
    }
    return Commands(planned, shown, obstacles)


def _earlier_works(sight: Sight, steps: list[Step]) -> list[Work]:
    """Those of their other runs. Of very many, the first ones give the start of a range."""
    in_order = (sorted(step.runs, key=lambda run: run.nominal_start or 0) for step in steps)
    runs = [run for some in in_order for run in (*some[:_MOST_RUNS], some[-1])]
    works = _works(sight, runs)
    return [works[run.row] for run in runs if run.row in works]


def _works(sight: Sight, runs: list[RunFact]) -> dict[int, Work]:
    """By row, that of each run, or else of what started it, such as the task that submitted a Spark job."""
    sight.history.runs_by_id(run.parent_run_id for run in runs if run.parent_run_id)
    lines = {run.row: [run, *ancestors_of(sight.history, run)] for run in runs}
    works: dict[int, Work] = {}
    while nearest := {row: line.pop(0) for row, line in lines.items() if line and row not in works}:
        for some in chunks(nearest.items(), _READ_AT_ONCE):
            facets_of = run_facets(sight.history, (run.row for _, run in some))
            for row, run in some:
                if facets := facets_of.get(run.row):
                    outputs = (found for (writes, _), found in facets.dataset.items() if writes)
                    if work := work_of(run.job.name, facets.run, facets.job, outputs):
                        works[row] = work
    return works
