"""The signals of jobs: runs that failed, and runs that were lost."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from graphapp.lineage.quality.signals import Kind, Occurrence, Signal, signal_id
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.facts import RunFact
from graphapp.store.health.troubled_runs import (
    datasets_failing_tests,
    last_successes,
    troubled_children,
    troubled_runs_from,
)
from graphapp.store.history import History
from graphapp.store.runs.siblings import made_up_for_at
from graphapp.store.runs.unfinished_runs import silence_deadlines


def signals_of_runs(history: History, since: Mapping[int, int]) -> Iterator[Signal]:
    """Those of each job from its time on. A job that keeps failing is one signal."""
    runs = [run for some in troubled_runs_from(history, since).values() for run in some if "skipped" not in run.details]
    deadlines = silence_deadlines(history, runs)
    runs = [run for run in runs if run.row in deadlines or any(state == "FAILED" for state, _, _ in run.attempts)]
    mended, echoes = made_up_for_at(history, runs), _echoes(history, runs, deadlines)
    going_on: dict[tuple[object, ...], Signal] = {}
    added: dict[str, list[Occurrence]] = {}
    for run, good_at, made_up_at in zip(runs, last_successes(runs), mended, strict=True):
        for kind, occurrence, until in _troubles(run, deadlines.get(run.row), made_up_at):
            if until < since[run.job.key] or until <= occurrence.time:
                continue
            # Runs for other logical dates are mended by other runs.
            key = (run.job.key, kind, run.instance, until, echoes.get(run.row))
            if key not in going_on:
                identity = signal_id(kind, run.job.key, run.run_id.partition("~")[0], occurrence.start)
                about = (run.instance or "",)
                going_on[key] = Signal(
                    identity, kind, run.job.key, about, (), good_at, until, echo_of=key[-1], of_job=True
                )
            added.setdefault(going_on[key].id, []).append(occurrence)
    for signal in going_on.values():
        yield replace(signal, occurrences=tuple(sorted(added[signal.id], key=lambda one: (one.time, one.start))))


def _troubles(run: RunFact, deadline: int | None, made_up_at: int) -> Iterator[tuple[Kind, Occurrence, int]]:
    """Each with when it was mended, by another run or by a later attempt of this one."""
    for place, (state, start, end) in enumerate(run.attempts):
        if state == "FAILED":
            retries = (
                began if run.streaming else ended or AFTER_ALL
                for outcome, began, ended in run.attempts[place + 1 :]
                if outcome == "COMPLETED" or run.streaming
            )
            yield "run_failed", Occurrence(end or start, start, run_row=run.row), min([made_up_at, *retries])
    if deadline is not None:
        yield "run_lost", Occurrence(deadline, run.start, run_row=run.row), made_up_at


def _echoes(history: History, runs: list[RunFact], deadlines: Mapping[int, int]) -> dict[int, int | None]:
    """By row. A DAG fails or falls silent with its task, and a test's run fails with its test."""
    echoes: dict[int, int | None] = {}
    for is_lost, states in ((True, ("NEW", "RUNNING")), (False, ("FAILED",))):
        parents = [run for run in runs if (run.row in deadlines) == is_lost and not run.names_data]
        for parent, children in zip(parents, troubled_children(history, parents, states), strict=True):
            own = ((child.start, child.job.key) for child in children if "skipped" not in child.details)
            echoes[parent.row] = min(own, default=(0, None))[1]
    testers = [run for run in runs if run.has_inputs and not run.has_outputs and run.row not in deadlines]
    return echoes | dict(zip((run.row for run in testers), datasets_failing_tests(testers), strict=True))
