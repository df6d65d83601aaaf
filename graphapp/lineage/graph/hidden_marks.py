"""Mark where a path leaves what a limited reader may see. It learns that something lies there, and nothing more."""

from collections.abc import Collection, Iterable

from graphapp.lineage.graph.model import SIDES, DatasetNode, JobNode, Node, RunNode, Side
from graphapp.store.history import History
from graphapp.store.security import hidden_edges


def _datasets(keys: Iterable[int], side: Side) -> set[int]:
    return hidden_edges.datasets_of_hidden_jobs(keys, writes=side == "upstream")


def _jobs(keys: Iterable[int], side: Side) -> set[int]:
    return hidden_edges.jobs_with_hidden_datasets(keys, writes=side == "downstream")


def hidden_sides(nodes: Collection[Node], sides: Collection[Side], *, versioned: bool) -> dict[str, list[Side]]:
    """By node id. A run or job is drawn with both its sides, and a dataset only with those that were asked for."""
    marks: dict[str, list[Side]] = {}
    for side in SIDES:
        runs = hidden_edges.runs_with_hidden_datasets(
            (run.row for node in nodes if isinstance(node, RunNode) for run in node.runs), writes=side == "downstream"
        )
        jobs = _jobs((node.job.key for node in nodes if isinstance(node, JobNode)), side)
        asked = (node for node in nodes if isinstance(node, DatasetNode) and side in sides)
        if versioned and side == "upstream":
            versions = hidden_edges.versions_of_hidden_runs(node.version.row for node in asked if node.version)
            datasets: set[int] = set()
        else:
            versions, datasets = set(), _datasets((node.dataset.key for node in asked), side)
        for node in nodes if runs or jobs or versions or datasets else ():
            if isinstance(node, DatasetNode):
                is_marked = node.dataset.key in datasets or bool(node.version and node.version.row in versions)
            elif isinstance(node, RunNode):
                is_marked = any(run.row in runs for run in node.runs)
            else:
                is_marked = node.job.key in jobs
            if is_marked:
                marks.setdefault(node.id, []).append(side)
    return marks


def borders_hidden(dataset_keys: Collection[int], job_keys: Collection[int], sides: Iterable[Side]) -> bool:
    """Whether anything hidden has ever lain next to these."""
    return any(_datasets(dataset_keys, side) or _jobs(job_keys, side) for side in sides)


def has_met_hidden(history: History, sides: Iterable[Side]) -> bool:
    """As borders_hidden, for all that has been loaded to answer a question."""
    return history.event_filter.cut_a_mapping or borders_hidden(*history.loaded_keys(), sides)
