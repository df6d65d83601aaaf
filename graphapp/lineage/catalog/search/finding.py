"""Put the kinds of search together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.lineage.catalog.search.guesses import names_within, without_typos
from graphapp.lineage.catalog.search.hits import OF_PART_OF_ID, Hit
from graphapp.lineage.catalog.search.ids import find_node, find_runs, find_versions
from graphapp.lineage.catalog.search.names import find_columns, find_names
from graphapp.lineage.catalog.search.texts import find_described, find_labelled
from graphapp.models.db import sql
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.text_matching import Fit, Query
from graphapp.util.text import storable

# No index finds a part of an id, so parts of run ids and labels are sought only this far back.
RECENT_RUNS = 20_000
_MOST_LABELS = 3


class FoundLabel(NamedTuple):
    kind: str  # tag or owner
    name: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit] = field(default_factory=list)
    truncated: bool = False
    horizon: int | None = None  # runs and versions from before this time were found only by their whole id or label
    labels: list[FoundLabel] = field(default_factory=list)
    read_as: str | None = None  # what was searched for in place of a text that matched nothing


def search(history: History, text: str, limit: int) -> Found:
    query, most = Query(storable(text)), limit + 1
    if not query.words:
        return Found()
    runs = reader_scope().runs_with_start(5 * RECENT_RUNS)
    older = runs.order_by("-start").values_list("start", flat=True)[RECENT_RUNS - 1 : RECENT_RUNS + 1]
    horizon = older[0] if len(older) == 2 else None
    since, read_as = sql.or_before_all(horizon), None
    hits = set(find_node(history, query.text))
    labelled = set() if hits else find_labelled(history, query, most)
    if not hits:
        hits = find_names(history, query, most) | find_columns(history, query, since, most) | labelled
        has_room = len({(hit.node_id, hit.text) for hit in hits if hit.rank < OF_PART_OF_ID}) < most
        parts_since = since if has_room else None
        hits |= {*find_versions(history, query, parts_since, most), *find_runs(runs, query, parts_since, most)}
        hits |= find_described(history, query, most) if has_room else set()
    if not any(hit.matched != "sql" for hit in hits):
        read_as, guessed = _guess(history, query, since, most, may_be_typo=not hits)
        hits |= guessed
    best = _best_of_each(hits)
    labels = dict.fromkeys(FoundLabel(hit.matched, hit.excerpt or "") for hit in sorted(labelled))
    return Found(best[:limit], len(best) > limit, horizon, list(labels)[:_MOST_LABELS], read_as)


def _guess(history: History, query: Query, since: int, most: int, *, may_be_typo: bool) -> tuple[str | None, set[Hit]]:
    for text in names_within(query.text):
        named = find_names(history, Query(text), most) | find_columns(history, Query(text), since, most)
        if whole := {hit for hit in named if hit.rank <= Fit.LAST_SEGMENT}:
            return text, whole
    if may_be_typo and (corrected := without_typos(history, query, since)):
        query = Query(corrected)
        if hits := find_names(history, query, most) | find_columns(history, query, since, most):
            return corrected, hits
    return None, set()


def _best_of_each(hits: Iterable[Hit]) -> list[Hit]:
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits):
        best.setdefault((hit.node_id, hit.text if hit.kind == "column" else ""), hit)
    return list(best.values())
