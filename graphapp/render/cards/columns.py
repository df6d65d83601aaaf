"""Looks up the columns of unfolded cards."""

from dataclasses import dataclass, field

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.lineage.columns.schemas import add_derived_columns
from graphapp.lineage.graph.model import DatasetNode
from graphapp.render.cards.contents import Contents, Topology
from graphapp.render.cards.notes import Notes, Unfolded
from graphapp.render.cards.options import Extras
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History

PAGE_SIZE = 12
_SMALLEST_PAGE = 4
_SPARE_LINES = 2  # an older version may have had more columns than the newest


@dataclass
class Outline:
    """What all the stops of one slider share."""

    topology: Topology
    datasets: list[DatasetRef]
    page_sizes: dict[str, int] = field(default_factory=dict)  # filled as cards are unfolded


def unfold_columns(history: History, contents: Contents, outline: Outline, extras: Extras, notes: Notes) -> None:
    notes.page_sizes = _page_sizes(history, outline, extras)
    windows = {card: window for card in contents.datasets if (window := extras.window(card)) is not None}
    for card, types in column_types(history, contents, list(windows)).items():
        notes.unfolded[card] = Unfolded(types, windows[card])
        notes.page_sizes.setdefault(card, PAGE_SIZE)


def _page_sizes(history: History, outline: Outline, extras: Extras) -> dict[str, int]:
    """A narrow table keeps no room for a whole page."""
    unfolded = [dataset for dataset in outline.datasets if extras.window(dataset.id) is not None]
    unknown = dataset_nodes(history, [dataset for dataset in unfolded if dataset.id not in outline.page_sizes])
    descriptions = describe(history, unknown, as_datasets=True)
    add_derived_columns(history, unknown, descriptions)
    for node, described in zip(unknown, descriptions, strict=True):
        outline.page_sizes[node.dataset.id] = max(_SMALLEST_PAGE, min(PAGE_SIZE, len(described.fields) + _SPARE_LINES))
    return {dataset.id: outline.page_sizes[dataset.id] for dataset in unfolded}


def column_types(history: History, contents: Contents, cards: list[str]) -> dict[str, dict[str, str]]:
    nodes = [DatasetNode(card, contents.datasets[card], contents.main_entry(card).version) for card in cards]
    descriptions = describe(history, nodes, as_datasets=contents.view != "version", at=contents.at)
    add_derived_columns(history, nodes, descriptions)
    return {
        card: {column["name"]: column["type"] or "" for column in described.fields}
        for card, described in zip(cards, descriptions, strict=True)
    }
