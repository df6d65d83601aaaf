"""The columns of datasets and versions, as their schemas and their SQL give them."""

from collections.abc import Iterable, Sequence

from graphapp.lineage.catalog.descriptions import Description, add_notes_and_tags, describe
from graphapp.lineage.columns.derived import version_columns
from graphapp.lineage.graph.model import DatasetNode
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.column_names import Spellings

Table = tuple[DatasetRef, VersionFact | None]


def column_types(history: History, tables: Iterable[Table], at: int | None) -> dict[Table, dict[str, str | None]]:
    """All are versions, or none is."""
    schemas: dict[Table, dict[str, str | None]] = {table: {} for table in tables}
    described = list(schemas)
    plain = not any(version for _, version in described)
    current = current_versions(history, [dataset for dataset, _ in described], at) if plain else {}
    nodes = [DatasetNode("", dataset, version or current.get(dataset.key)) for dataset, version in described]
    descriptions = describe(history, nodes, as_datasets=plain, at=at if plain else None)
    add_derived_columns(history, nodes, descriptions)
    for table, found in zip(described, descriptions, strict=True):
        schemas[table] = {column["name"]: column["type"] for column in found.fields}
    return schemas


def add_derived_columns(history: History, nodes: Sequence[DatasetNode], descriptions: Sequence[Description]) -> None:
    """Where no whole schema was reported, list the columns that the SQL gives too. Each has `derived`.

    It may have to parse SQL, so it is for the few datasets whose columns are looked at, and not for lists or graphs.
    """
    lacking = [
        (node.version, description)
        for node, description in zip(nodes, descriptions, strict=True)
        if node.version and node.version.run_row and not node.version.dropped
        if not description.fields or description.fields[0].get("partial")
    ]
    derived = version_columns(history, (version for version, _ in lacking))
    for version, description in lacking:
        reported = {column["name"].lower(): column for column in description.fields}
        columns = [
            reported.pop(name.lower(), {"name": name, "description": None, "derived": True}) | {"type": kind}
            for name, kind in derived[version].types
        ]
        description.fields = [*columns, *reported.values()]
        description.has_derived_columns = True
        add_notes_and_tags(description)


def has_both_cases(history: History, table: Table, at: int | None, column: str) -> bool:
    """Whether its schema has columns that differ from this in letter case alone. Ask only where two spellings meet."""
    known = history.memo("column spellings", at)
    if table not in known:
        known[table] = Spellings(column_types(history, [table], at)[table])
    return known[table].has_several(column)
