"""Attention and staleness across the whole store. Each reads every dataset, so the last answer is kept."""

import time
from collections.abc import Hashable
from functools import lru_cache

from graphapp.lineage.attention import Attention, needs_attention
from graphapp.lineage.catalog import all_datasets
from graphapp.lineage.facts import DatasetRef
from graphapp.lineage.freshness import Staleness, stale_datasets
from graphapp.lineage.history import History


def current_attention(history: History) -> Attention:
    # A dataset becomes overdue with no event to mark it.
    slot = _attention_slot(history.cache_key, int(time.time()) // 60)
    if not slot:
        slot.append(needs_attention(history))
    return slot[0]


def all_stale(history: History) -> dict[DatasetRef, Staleness]:
    slot = _stale_slot(history.cache_key)
    if not slot:
        slot.append(stale_datasets(history, all_datasets(history)))
    return slot[0]


# The callers fill these, so that no snapshot is kept.
@lru_cache(maxsize=1)
def _attention_slot(facts: Hashable, minute: int) -> list[Attention]:
    return []


@lru_cache(maxsize=1)
def _stale_slot(facts: Hashable) -> list[dict[DatasetRef, Staleness]]:
    return []
