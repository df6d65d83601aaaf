"""Whether datasets have the same columns: evidence for or against their being one."""

from collections.abc import Iterable

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.store.history import History

Columns = frozenset[str]


def columns_of(history: History, name_keys: Iterable[int]) -> dict[int, Columns]:
    """By name key, the dataset's present columns. Producers spell types and letter case their own ways."""
    datasets = history.datasets(name_keys)
    distinct = list(set(datasets.values()))
    described = describe(history, dataset_nodes(history, distinct), as_datasets=True)
    columns = {
        dataset: frozenset(field["name"].casefold() for field in description.fields)
        for dataset, description in zip(distinct, described, strict=True)
    }
    return {key: columns[dataset] for key, dataset in datasets.items()}


def agree(first: Columns, second: Columns) -> bool | None:
    """None if one has no schema."""
    return first == second if first and second else None
