"""Where the walk of a diff begins."""

from graphapp.lineage.diff.baseline import Point
from graphapp.lineage.diff.pairs import Pair, Step
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.version_view import VersionTopology
from graphapp.store.datasets.versions import versions_made
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import family_of


def run_pairs(history: History, points: tuple[Point, Point], most: int) -> tuple[list[Pair], bool]:
    """The runs in focus and their common outputs, and whether a family was too large to take whole.

    Runs that name no dataset, such as a DAG's, also stand for their descendants, which are paired by job.
    """
    before, after = (_runs_of(history, point) for point in points)
    matched = _by_job(before, after) or [(before[0], after[0])]
    cut = False
    if not any(run.names_data for run in (*before, *after)):
        families = [family_of(history, runs[0], most + 1) for runs in (before, after)]
        cut = any(len(family) > most for family in families)
        # A child with nothing but SQL is compared as part of its parent.
        matched += _by_job(*([run for run in family if run.names_data or not run.sql_key] for family in families))
    olds, news = (
        _steps(history, [runs[side] for runs in matched], point.at, most) for side, point in enumerate(points)
    )
    pairs = []
    for (old, old_outputs), (new, new_outputs) in zip(olds, news, strict=True):
        pairs.append(Pair(old, new, is_dataset=False))
        pairs += [Pair(old_outputs[dataset], step) for dataset, step in new_outputs.items() if dataset in old_outputs]
    return pairs, cut


def _runs_of(history: History, point: Point) -> list[RunFact]:
    version = point.focus.version
    runs = list(history.runs([version.run_row]).values() if version else point.focus.runs)
    if not runs:
        raise BadQuestion("A version with no known run cannot be compared with a run.")
    return runs


def _by_job(before: list[RunFact], after: list[RunFact]) -> list[tuple[RunFact, RunFact]]:
    """Pair the runs of each job. Of a task's several tries, the last counts."""
    old, new = ({run.job: run for run in sorted(runs, key=lambda r: (r.start, r.run_id))} for runs in (before, after))
    return [(old[job], new[job]) for job in sorted(old.keys() & new.keys(), key=lambda job: (job.id, job.key))]


def _steps(
    history: History, runs: list[RunFact], at: int | None, most: int
) -> list[tuple[Step, dict[DatasetRef, Step]]]:
    accesses = history.accesses(run.row for run in runs)
    made = versions_made(history, [run.row for run in runs if not run.streaming])
    steps = []
    for run, run_path in zip(runs, VersionTopology(history, at, most).as_focus(runs), strict=True):
        versions: dict[DatasetRef, VersionFact] = {version.dataset: version for version in made.get(run.row, ())}
        outputs = {}
        for write in accesses[run.row]:
            if write.writes:
                version = versions.get(write.dataset)
                node_id = version.id if version else run.id
                outputs[write.dataset] = Step(node_id, [write.dataset], at, version, run, write=write)
        node_id = next((version.id for version in versions.values()), run.id)
        steps.append((Step(node_id, list(outputs), at, run=run, run_path=run_path), outputs))
    return steps
