"""The columns of datasets and versions, as their schemas give them."""

from collections.abc import Iterable

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.graph.model import DatasetNode
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.column_names import Spellings

Table = tuple[DatasetRef, VersionFact | None]


def column_types(history: History, tables: Iterable[Table], at: int | None) -> dict[Table, dict[str, str | None]]:
    """All are versions, or none is."""
    schemas: dict[Table, dict[str, str | None]] = {table: {} for table in tables}
    known = history.datasets(dataset.key for dataset, _ in schemas)
    described = [(dataset, version) for dataset, version in schemas if dataset.key in known]
    plain = not any(version for _, version in described)
    current = current_versions(history, [dataset for dataset, _ in described], at) if plain else {}
    nodes = [DatasetNode("", dataset, version or current.get(dataset.key)) for dataset, version in described]
    descriptions = describe(history, nodes, as_datasets=plain, at=at if plain else None)
    for table, found in zip(described, descriptions, strict=True):
        schemas[table] = {column["name"]: column["type"] for column in found.fields}
    return schemas


def has_both_cases(history: History, table: Table, at: int | None, column: str) -> bool:
    """Whether its schema has columns that differ from this in letter case alone. Ask only where two spellings meet."""
    known = history.memo("column spellings", at)
    if table not in known:
        known[table] = Spellings(column_types(history, [table], at)[table])
    return known[table].has_several(column)
