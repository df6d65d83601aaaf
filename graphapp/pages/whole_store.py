"""Attention and staleness across the whole store. Each reads every dataset, so the last answer is kept."""

import time

from graphapp.lineage.attention import Attention, needs_attention
from graphapp.lineage.catalog import all_datasets
from graphapp.lineage.facts import DatasetRef
from graphapp.lineage.freshness import Staleness, stale_datasets
from graphapp.lineage.history import History
from graphapp.lineage.kept import Kept

_attention: Kept[Attention] = Kept(1)
_stale: Kept[dict[DatasetRef, Staleness]] = Kept(1)


def current_attention(history: History) -> Attention:
    # A dataset becomes overdue with no event to mark it.
    return _attention.get((history.cache_key, int(time.time()) // 60), lambda: needs_attention(history))


def all_stale(history: History) -> dict[DatasetRef, Staleness]:
    return _stale.get(history.cache_key, lambda: stale_datasets(history, all_datasets(history)))
