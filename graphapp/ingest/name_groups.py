"""Where the names of a batch stand. graphapp.ingest.regrouping decides that."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql


class Places(NamedTuple):
    """By name key."""

    groups: dict[int, int]  # the dataset that it belongs to
    folds: dict[int, tuple[int, str]]  # for a dated path that a pattern has folded, its base's key and its partition


def places_of(name_keys: Iterable[int]) -> Places:
    select = "SELECT id, shown_as_id, base_id, partition_text FROM graphapp_dataset WHERE id IN ({keys})"
    rows = sql.fetch_in(select, name_keys)
    return Places({row[0]: row[1] for row in rows}, {row[0]: row[2:] for row in rows if row[2] is not None})


def groups_of(name_keys: Iterable[int]) -> dict[int, int]:
    """The dataset that each name belongs to."""
    return places_of(name_keys).groups
