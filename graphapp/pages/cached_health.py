"""Attention and staleness across the whole store. Each reads every dataset, so the last answer is kept."""

import time
from threading import Lock

from cachetools import LRUCache, cached

from graphapp.lineage.catalog.summaries import all_datasets
from graphapp.lineage.quality.attention import Attention, needs_attention
from graphapp.lineage.quality.freshness import Staleness, stale_datasets
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History


# The minute is in the key, since a dataset becomes overdue with no event to mark it.
@cached(LRUCache(1), key=lambda history: (history.cache_key, int(time.time()) // 60), lock=Lock())
def current_attention(history: History) -> Attention:
    return needs_attention(history)


@cached(LRUCache(1), key=lambda history: history.cache_key, lock=Lock())
def all_stale(history: History) -> dict[DatasetRef, Staleness]:
    return stale_datasets(history, all_datasets(history))
