"""Find the exposures of datasets: the dashboards, notebooks and applications that their producers say read them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.lineage.graph.model import DatasetNode, LineageGraph
from graphapp.store.datasets.recent_reads import details_of_recent_reads
from graphapp.store.datasets.reports import by_writers
from graphapp.store.history import History

# A source's exposures come with its reads, and not every reader knows of them.
_RECENT_READS = 5


class Exposure(NamedTuple):
    id: str
    name: str
    type: str | None
    url: str | None
    owners: list[str]
    nodes: list[DatasetNode]  # those asked about that it reads


def find_exposures(history: History, nodes: Sequence[DatasetNode], at: int | None = None) -> list[Exposure]:
    """By id. They are those that each node's writer reported, and its dataset's latest readers."""
    written = iter(by_writers(history, [node.version for node in nodes if node.version]))
    read = details_of_recent_reads({node.dataset.key for node in nodes}, history.as_of(at), _RECENT_READS)
    keys = [
        [*(one.details_key for one in (next(written) if node.version else ())), *read[node.dataset.key]]
        for node in nodes
    ]
    details = history.contents(key for some in keys for key in some)
    found: dict[str, Exposure] = {}
    for node, some in sorted(zip(nodes, keys, strict=True), key=lambda pair: pair[0].id):
        for sent in (one for key in some for one in details.get(key, {}).get("exposures", ())):
            new = Exposure(f"exposure:{sent['id']}", sent["name"], sent.get("type"), sent.get("url"), [], [])
            exposure = found.setdefault(new.id, new)
            _add_new(exposure.owners, sent.get("owners") or ())
            exposure.nodes.extend([node] if exposure.nodes[-1:] != [node] else [])
    return [found[exposure_id] for exposure_id in sorted(found)]


def _add_new(owners: list[str], more: Iterable[str]) -> None:
    owners[:] = dict.fromkeys([*owners, *more])


def exposures_in(history: History, graph: LineageGraph) -> list[Exposure]:
    """Those at the downstream end of a graph."""
    nodes = [node for node_id in graph.downstream if isinstance(node := graph.by_id.get(node_id), DatasetNode)]
    return find_exposures(history, nodes, graph.at)
