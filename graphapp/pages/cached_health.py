"""Attention and staleness across the whole store. Each reads every dataset, so the last answer is kept."""

from threading import Lock

from cachetools import LRUCache, cached

from graphapp.lineage.catalog.summaries import all_datasets
from graphapp.lineage.quality.freshness import Staleness, stale_datasets
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History


@cached(LRUCache(1), key=lambda history: history.cache_key, lock=Lock())
def all_stale(history: History) -> dict[DatasetRef, Staleness]:
    return stale_datasets(history, all_datasets(history))
