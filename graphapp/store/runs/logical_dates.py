"""Load the dates that runs were run for, and their source code. Few questions need them, so RunFact lacks them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.runs.run_identity import names_as_parent

# Enough for a Spark job, in an application, in a task, in a DAG.
_GENERATIONS = 4


def inherited(column: str, run: str, generations: int = _GENERATIONS) -> str:
    """SQL for a column of a run, else of its nearest ancestor that has it. Only the scheduler knows a logical date."""
    if not generations:
        return f"{run}.{column}"
    parent = f"parent{generations}"
    above = f"MAX({inherited(column, parent, generations - 1)}) FROM graphapp_run {parent}"
    is_parent = f"{parent}.run_key = {run}.parent_key AND {names_as_parent(run, f'{parent}.job_id')}"
    return f"COALESCE({run}.{column}, (SELECT {above} WHERE {is_parent}))"


class RunDates(NamedTuple):
    logical: int | None
    logical_end: int | None
    start: int


class RunExtras:
    """The dates and source code of runs, each loaded once."""

    def __init__(self) -> None:
        self.dates: dict[int, RunDates] = {}  # by run row
        self.code_keys: dict[int, int | None] = {}

    def load(self, runs: Iterable[RunFact]) -> "RunExtras":
        return self.load_rows({run.row for run in runs})

    def load_rows(self, rows: set[int]) -> "RunExtras":
        dates = f"{inherited('nominal_start', 't')}, {inherited('nominal_end', 't')}, t.started_at"
        select = f"SELECT t.id, t.code_id, {dates} FROM graphapp_run t WHERE t.id IN ({{keys}})"
        for row, code_key, *times in sql.fetch_in(select, rows - self.dates.keys()):
            self.dates[row], self.code_keys[row] = RunDates(*times), code_key
        return self


def with_logical_dates(runs: Collection[RunFact]) -> list[RunFact]:
    """To show them: a run that has no logical date of its own gets its nearest ancestor's."""
    dates = RunExtras().load(run for run in runs if run.nominal_start is None and run.parent_run_id).dates
    return [
        replace(run, nominal_start=found.logical, nominal_end=found.logical_end)
        if (found := dates.get(run.row))
        else run
        for run in runs
    ]
