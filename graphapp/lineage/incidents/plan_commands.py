"""Turn a plan's steps into commands to copy. Nothing here runs one."""

from collections import defaultdict
from typing import NamedTuple

from graphapp.events.producers.rerun_commands import Command, Work, backfill_for, commands_for, work_of
from graphapp.lineage.catalog.facets import run_facets
from graphapp.lineage.catalog.run_details import ancestors_of
from graphapp.lineage.incidents.plan import Step
from graphapp.lineage.incidents.sight import Sight
from graphapp.store.facts import RunFact
from graphapp.store.runs.logical_dates import RunExtras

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
    works = {step: work for step in due if step.runs and (work := _work(sight, step.runs[-1]))}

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
    planned = []
    for some in sorted(together.values(), key=lambda some: stages[some[0]]):
        own = [works[step] for step in some]
        last_date = max((date for step in some for date in dates[step]), default=None)
        if (
            all(step.action == "catch_up" for step in some)
            and last_date
            and (missed := backfill_for(own[0], last_date + 10**6, sight.moment.now // 10**6 * 10**6))
        ):
            commands = [missed]
        else:
            refresh = any(step.full_refresh and works[step].can_refresh for step in some)
            commands = commands_for(own, sorted({date for step in some for date in dates[step]}), refresh=refresh)
        planned += [PlannedCommand(command, some) for command in commands]
    obstacles = {
        step: (works[step].obstacle if step in works else "") or _BY_HAND
        for step in due
        if step.full_refresh and not (step in works and works[step].can_refresh)
    }
    once: dict[str, PlannedCommand] = {}
    for one in planned:
        # One backfill makes the whole DAG's runs.
        key = one.command.text if one.steps[0].action == "catch_up" else str(len(once))
        once[key] = PlannedCommand(one.command, [*once[key].steps, *one.steps]) if key in once else one
    return Commands(list(once.values()), dates, obstacles)


def _work(sight: Sight, run: RunFact) -> Work | None:
    """That of the run, or else of what started it, such as the task that submitted a Spark job."""
    for one in (run, *ancestors_of(sight.history, run)):
        if facets := run_facets(sight.history, [one.row]).get(one.row):
            outputs = (found for (writes, _), found in facets.dataset.items() if writes)
            if work := work_of(one.job.name, facets.run, facets.job, outputs):
                return work
    return None
