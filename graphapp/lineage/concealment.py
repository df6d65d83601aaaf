"""Where a path leaves what a limited reader may see. It learns that something lies there, and nothing more."""

from collections.abc import Collection, Iterable

from graphapp.access.veil import reader, rows_of, veil
from graphapp.lineage.graph import SIDES, DatasetNode, JobNode, Node, RunNode, Side
from graphapp.lineage.history import History
from graphapp.models import JobEdge, sql

_READS = f"t.role = {JobEdge.Role.READS:d}"
_WRITES = f"t.role = {JobEdge.Role.WRITES:d}"


def _found(keys: Iterable[int], query: str) -> set[int]:
    asked = list(set(keys))
    with veil(lifted=True):
        answers = sql.probe_values("wanted", [(key,) for key in asked], f"SELECT 1 FROM {query} LIMIT 1")
    return {key for key, answer in zip(asked, answers, strict=True) if answer}


def _datasets(keys: Iterable[int], side: Side) -> set[int]:
    """Those that a hidden job has ever written, or read."""
    edges = "graphapp_dataset d CROSS JOIN graphapp_jobedge t WHERE d.shown_as_id = p.wanted AND t.name_id = d.id"
    role = _WRITES if side == "upstream" else _READS
    return _found(keys, f"{edges} AND {role} AND NOT {rows_of(reader()).job('t.job_id')}")


def _jobs(keys: Iterable[int], side: Side) -> set[int]:
    hidden = f"NOT {rows_of(reader()).dataset_named('t.name_id')}"
    role = _READS if side == "upstream" else _WRITES
    return _found(keys, f"graphapp_jobedge t WHERE t.job_id = p.wanted AND {role} AND {hidden}")


def _runs(rows: Iterable[int], side: Side) -> set[int]:
    hidden = f"NOT {rows_of(reader()).dataset('t.dataset_id')}"
    role = "NOT t.writes" if side == "upstream" else "t.writes"
    return _found(rows, f"graphapp_access t WHERE t.run_id = p.wanted AND {role} AND {hidden}")


def _versions_of_hidden_runs(rows: Iterable[int]) -> set[int]:
    hidden = f"t.run_id IS NOT NULL AND NOT {rows_of(reader()).run('t.run_id')}"
    return _found(rows, f"graphapp_version t WHERE t.id = p.wanted AND {hidden}")


def hidden_sides(nodes: Collection[Node], sides: Collection[Side], *, versioned: bool) -> dict[str, list[Side]]:
    """By node id. A run or job is drawn with both its sides, and a dataset only with those that were asked for."""
    marks: dict[str, list[Side]] = {}
    if not reader().is_limited:
        return marks
    datasets = {node.id: node.dataset.key for node in nodes if isinstance(node, DatasetNode)}
    versions = {node.id: node.version.row for node in nodes if isinstance(node, DatasetNode) and node.version}
    jobs = {node.id: node.job.key for node in nodes if isinstance(node, JobNode)}
    runs = [(node.id, run.row) for node in nodes if isinstance(node, RunNode) for run in node.runs]
    for side in SIDES:
        groups = [(list(jobs.items()), _jobs(jobs.values(), side)), (runs, _runs((row for _, row in runs), side))]
        if side in sides and versioned and side == "upstream":
            groups.append((list(versions.items()), _versions_of_hidden_runs(versions.values())))
        elif side in sides:
            groups.append((list(datasets.items()), _datasets(datasets.values(), side)))
        for node_id in {node_id for keyed, found in groups for node_id, key in keyed if key in found}:
            marks.setdefault(node_id, []).append(side)
    return marks


def has_hidden_maker(version_row: int) -> bool:
    return reader().is_limited and bool(_versions_of_hidden_runs([version_row]))


def borders_hidden(dataset_keys: Collection[int], job_keys: Collection[int], sides: Iterable[Side]) -> bool:
    """Whether anything hidden has ever lain next to these."""
    return reader().is_limited and any(_datasets(dataset_keys, side) or _jobs(job_keys, side) for side in sides)


def has_met_hidden(history: History, sides: Iterable[Side]) -> bool:
    """As borders_hidden, for all that has been loaded to answer a question."""
    return history.screen.cut_a_mapping or borders_hidden(*history.loaded_keys(), sides)
