"""Whether a reader's limits or a prune kept a diff from comparing something."""

from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.diff.baseline import Point
from graphapp.lineage.diff.pairs import Pair
from graphapp.lineage.graph.hidden_marks import has_met_hidden
from graphapp.models import Prune
from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import family_of
from graphapp.store.runs.logical_dates import RunExtras
from graphapp.store.security.event_filter import WITHHELD
from graphapp.store.security.hidden_edges import runs_with_hidden_children
from graphapp.util.ids import run_key


def something_is_hidden(history: History, pairs: list[Pair], extras: RunExtras) -> bool:
    """A dataset or job upstream, a compared run's SQL or code, or a child that the run stands for."""
    if not history.event_filter.may_withhold:
        return False
    runs = [run for pair in pairs for run in pair.runs or ()]
    texts = [found.query for some in sql_of(history, runs).values() for found in some]
    texts += history.contents(extras.code_keys[run.row] for run in runs).values()
    parents = {run_key(run.run_id) for run in runs if not run.names_data or run.sql_key is None}
    return WITHHELD in texts or bool(runs_with_hidden_children(parents)) or has_met_hidden(history, ["upstream"])


def something_is_pruned(history: History, pairs: list[Pair], points: tuple[Point, Point], most: int) -> bool:
    """A compared run is a stub, or a run that stands for its descendants may have lost some."""
    if any(run.pruned for pair in pairs for run in pair.runs or ()):
        return True
    focuses = [point.focus.runs for point in points]
    if not all(focuses) or any(run.names_data for runs in focuses for run in runs):
        return False
    jobs = [{child.job for child in family_of(history, runs[0], most)} for runs in focuses]
    return any(jobs[1 - side] - jobs[side] and _is_before_cut(runs[0]) for side, runs in enumerate(focuses))


def may_stand_in_for_pruned(found: Point, asked_time: int | None) -> bool:
    """For the version or run that was found as the last before a time: whether a later one may have been pruned."""
    version = found.focus.version
    if version is None:
        return _is_before_cut(found.focus.runs[0])
    # A prune keeps the version that stood at its cut.
    return asked_time is not None and asked_time < _latest_cut()


def _is_before_cut(run: RunFact) -> bool:
    return run.start < _latest_cut()


def _latest_cut() -> int:
    return Prune.objects.values_list("latest_cut", flat=True).first() or sql.BEFORE_ALL
