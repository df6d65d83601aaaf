"""Which datasets have ever been mapped from which. It narrows a search to the writes worth asking about."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from graphapp.models.db import sql
from graphapp.models.names import NOT_FOLDED
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.ids import initial_version_id, name_of, uuid_text


class Feed(NamedTuple):
    target: DatasetRef
    job_key: int | None  # None for a dataset event


def feeds(history: History, datasets: Iterable[DatasetRef], end: Literal["source", "target"]) -> dict[int, set[Feed]]:
    """By dataset key, the feeds that have it at this end, under any of its names."""
    keys = {dataset.key for dataset in datasets}
    groups = {key: key for key in keys}
    groups |= {known.name.key: key for key, names in history.names(history.datasets(keys)).items() for known in names}
    select = f"SELECT {end}_id, target_id, job_id FROM graphapp_columnfeed WHERE {end}_id IN ({{keys}})"
    rows = sql.fetch_in(f"{select} AND {NOT_FOLDED}", groups)
    targets = history.datasets(target for _, target, _ in rows)
    found: dict[int, set[Feed]] = defaultdict(set)
    for name, target, job in rows:
        found[groups[name]].add(Feed(targets[target], job))
    return found


def only_version(dataset: DatasetRef) -> VersionFact:
    """The initial version of a dataset that only mappings name. Its id holds if events name the dataset later."""
    name = name_of(dataset.namespace, dataset.name)
    return VersionFact(dataset, uuid_text(initial_version_id(name)), name_key=name.key)
