"""Which of the things that a reader sees lie next to something that it may not see. It learns nothing more."""

from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.security.row_security import reader, row_filter, rows_of
from graphapp.store.security.visible_rows import VisibleRows


def _having(keys: Iterable[int], rows: str, is_visible: Callable[[VisibleRows], str]) -> set[int]:
    """The keys `p.wanted` for which one of these rows is hidden."""
    if not reader().is_limited:
        return set()
    asked, select = list(set(keys)), f"SELECT 1 FROM {rows} AND NOT {is_visible(rows_of(reader()))} LIMIT 1"
    with row_filter(lifted=True):
        answers = sql.probe_values("wanted", [(key,) for key in asked], select)
    return {key for key, answer in zip(asked, answers, strict=True) if answer}


def _role(writes: bool) -> str:
    return f"t.role = {JobEdge.Role.WRITES if writes else JobEdge.Role.READS:d}"


def datasets_of_hidden_jobs(keys: Iterable[int], *, writes: bool) -> set[int]:
    """Those that a hidden job has ever written, or read."""
    edges = "graphapp_dataset d CROSS JOIN graphapp_jobedge t WHERE d.shown_as_id = p.wanted AND t.name_id = d.id"
    return _having(keys, f"{edges} AND {_role(writes)}", lambda visible: visible.job("t.job_id"))


def jobs_with_hidden_datasets(keys: Iterable[int], *, writes: bool) -> set[int]:
    edges = f"graphapp_jobedge t WHERE t.job_id = p.wanted AND {_role(writes)}"
    return _having(keys, edges, lambda visible: visible.dataset_named("t.name_id"))


def runs_with_hidden_datasets(rows: Iterable[int], *, writes: bool) -> set[int]:
    accesses = f"graphapp_access t WHERE t.run_id = p.wanted AND {'' if writes else 'NOT '}t.writes"
    return _having(rows, accesses, lambda visible: visible.report("t"))


def runs_with_hidden_children(run_keys: Iterable[int]) -> set[int]:
    return _having(run_keys, "graphapp_run t WHERE t.parent_key = p.wanted", lambda visible: visible.job("t.job_id"))


def versions_of_hidden_runs(rows: Iterable[int]) -> set[int]:
    versions = "graphapp_version t WHERE t.id = p.wanted AND t.run_id IS NOT NULL"
    return _having(rows, versions, lambda visible: visible.run("t.run_id"))


def has_hidden_maker(version_row: int) -> bool:
    return bool(versions_of_hidden_runs([version_row]))


class HiddenKeys(NamedTuple):
    datasets: Set[int] = frozenset()
    jobs: Set[int] = frozenset()
    names: Set[int] = frozenset()  # of datasets, under which something was reported
    runs: Set[int] = frozenset()


def hidden_among(known: dict[str, dict[int, bool]], keys: Callable[[], HiddenKeys]) -> HiddenKeys:
    """Which of the keys in an answer that was worked out for all readers must be kept from this one.

    `known` keeps what has been looked up, for as long as one snapshot lasts.
    """
    if not reader().is_limited:
        return HiddenKeys()

    def hidden(rule: Callable[[VisibleRows, str], str], asked: Set[int]) -> set[int]:
        is_hidden = known.setdefault(rule.__name__, {})
        if missing := {key for key in asked if key not in is_hidden}:
            found = _having(missing, "(SELECT 1) t WHERE TRUE", lambda visible: rule(visible, "p.wanted"))
            is_hidden |= {key: key in found for key in missing}
        return {key for key in asked if is_hidden[key]}

    rules = (VisibleRows.dataset, VisibleRows.job, VisibleRows.dataset_named, VisibleRows.run)
    return HiddenKeys(*map(hidden, rules, keys()))
