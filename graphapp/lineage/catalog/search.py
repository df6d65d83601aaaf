"""Search over datasets, jobs, columns, run ids and version labels."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from graphapp.lineage.catalog.hidden import hidden_dataset_keys
from graphapp.lineage.catalog.listings import dataset_names, job_names
from graphapp.lineage.catalog.summaries import listed_datasets
from graphapp.models import Dataset, Version
from graphapp.models.db import sql
from graphapp.store.datasets.schemas import datasets_by_last_schema
from graphapp.store.datasets.version_ids import uuid_bounds
from graphapp.store.former_ids import current_version_ids
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.text_matching import Fit, Query, Span
from graphapp.util.ids import key_of, normal_run_id, run_key, uuid_bytes, uuid_text
from graphapp.util.text import storable

KINDS = ("dataset", "job", "column", "version", "run")  # among equal matches, in this order
# No index finds a part of a text, so parts of run ids and labels are sought only this far back.
RECENT_RUNS = 20_000


@dataclass(frozen=True)
class Hit:
    kind: str
    node_id: str  # for a column, its dataset's
    text: str
    highlights: list[Span]
    context: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    truncated: bool
    horizon: int | None  # runs and versions from before this time were found only by their whole id or label


class _Candidate(NamedTuple):
    """These sort best first, and by nothing that depends on the order in which events arrived."""

    rank: int
    kind: int
    tiebreak: int  # a name's length, or how long ago a run or version was
    text: str
    node_id: str
    context: str


def search(history: History, text: str, limit: int) -> Found:
    query = Query(storable(text))
    if not query.words:
        return Found([], truncated=False, horizon=None)
    runs = reader_scope().runs_with_start(5 * RECENT_RUNS)
    older = runs.order_by("-start").values_list("start", flat=True)[RECENT_RUNS - 1 : RECENT_RUNS + 1]
    horizon = older[0] if len(older) == 2 else None
    since = sql.or_before_all(horizon)
    candidates = chain(
        _datasets(history, query),
        _jobs(history, query),
        _columns(history, query, since),
        _versions(history, query, since, limit + 1),
        _runs(runs, query, since, limit + 1),
    )
    best = heapq.nsmallest(limit + 1, set(candidates))
    hits = [Hit(KINDS[hit.kind], hit.node_id, hit.text, query.spans(hit.text), hit.context) for hit in best[:limit]]
    return Found(hits, len(best) > limit, horizon)


def _named(kind: str, rank: int, name: str, node_id: str, context: str) -> _Candidate:
    return _Candidate(rank, KINDS.index(kind), len(name), name, node_id, context)


def _dated(kind: str, fit: Fit, time: int, text: str, node_id: str, context: str) -> _Candidate:
    """Short words turn up in ids by chance, so only a whole id comes before names."""
    return _Candidate(fit if fit == Fit.WHOLE else fit + len(Fit), KINDS.index(kind), -time, text, node_id, context)


def _datasets(history: History, query: Query) -> Iterator[_Candidate]:
    matches = defaultdict(list)
    for key, namespace, name in dataset_names(history, query):
        if (fit := _name_fit(query, namespace, name)) is not None:
            matches[key].append((fit, namespace, name))
    for key, shown in history.datasets(matches).items():
        own_name = (shown.namespace, shown.name)
        fit, namespace, name = min(matches[key], key=lambda match: (match[0], match[1:] != own_name, match[1:]))
        context = namespace if (namespace, name) == own_name else f"{namespace} · another name of {shown.name}"
        yield _named("dataset", fit, name, shown.id, context)


def _jobs(history: History, query: Query) -> Iterator[_Candidate]:
    """Each job once. Its other names and its statements show only where its own name does not match."""
    matches = defaultdict(list)
    for job, namespace, name, part in job_names(history, query):
        if (fit := _name_fit(query, namespace, name)) is not None:
            matches[job].append((fit, (namespace, name) != (job.namespace, job.name), len(name), namespace, name, part))
    for job, found in matches.items():
        own = [match for match in found if not match[1]]
        fit, is_other, _, namespace, name, part = min(own or found, key=lambda match: match[:5])
        context = f"{namespace} · {'a statement' if part else 'another name'} of {job.name}" if is_other else namespace
        yield _named("job", fit, name, (part or job).id, context)


def _name_fit(query: Query, namespace: str, name: str) -> Fit | None:
    fit = query.fit(name, namespace)
    return Fit.ELSEWHERE if fit is None and query.occurs_in(namespace, name) else fit


def _columns(history: History, query: Query, since: int) -> Iterator[_Candidate]:
    """The columns in the last schema that a dataset's writers, its readers and its dataset events each reported."""
    with_schema = Dataset.objects.filter(schema_seen=True).exclude(shown_as__in=hidden_dataset_keys())
    datasets = list(with_schema.values_list("shown_as", flat=True).distinct())
    holders = datasets_by_last_schema(datasets, since)
    has_a_word = cache(query.touches)
    matches = {
        (dataset, column["name"])
        for schema, columns in history.contents(holders).items()
        for column in columns
        if has_a_word(column["name"])
        for dataset in holders[schema]
    }
    shown = history.datasets({key for key, _ in matches})
    for key, column in matches:
        context = f"{shown[key].name} · {shown[key].namespace}"
        if (fit := query.fit(column, context)) is not None:
            # One step down, or a column that many datasets have would hide the dataset of the same name.
            yield _named("column", fit + 1, column, shown[key].id, context)


def _versions(history: History, query: Query, since: int, limit: int) -> Iterator[_Candidate]:
    # Naming every dataset lets the database use the indexes that begin with one.
    versions = Version.objects.filter(dataset__in=listed_datasets(history).values("id"), merged=False)
    fields = ("time", "label", "uuid", "dataset")
    whole = versions.filter(label_key=key_of(query.text)).order_by("-time", "uuid").values_list(*fields)[:limit]
    recent = (
        versions.filter(query.may_occur_in("label"), time__gte=since).order_by("-time", "uuid").values_list(*fields)
    )
    found = []
    if history.has.labelled_versions:
        found += _fitting(query, whole, limit) + _fitting(query, recent.iterator(), limit)
    if bounds := uuid_bounds(query.text.removeprefix("@")):
        is_meant = Q(uuid__range=bounds) | Q(uuid__in=list(map(uuid_bytes, current_version_ids(bounds))))
        by_id = Version.objects.filter(is_meant).order_by("uuid").values_list("time", "uuid", "dataset")
        found += [(Fit.WHOLE, time, uuid_text(bytes(uuid)), uuid, key) for time, uuid, key in by_id[:limit]]
    shown = history.datasets(key for *_, key in found)
    for fit, time, text, uuid, key in found:
        context = f"{shown[key].name} · {shown[key].namespace}"
        yield _dated("version", fit, time, text, f"{shown[key].id}@{uuid_text(uuid)}", context)


def _runs(runs: QuerySet[Any], query: Query, since: int, limit: int) -> Iterator[_Candidate]:
    run_id = normal_run_id(query.text)
    runs = runs.order_by("-start", "run_id", "job_id").values_list("start", "run_id", "job__name", "job__namespace")
    whole = runs.filter(run_key=run_key(run_id), run_id=run_id)
    recent = runs.filter(query.may_occur_in("run_id"), start__gte=since)
    # A run id that several jobs use is one node.
    found = _fitting(query, _first_of_each(recent.iterator()), limit) + _fitting(query, whole, 1)
    for fit, time, text, job, namespace in found:
        yield _dated("run", fit, time, text, f"run:{text}", f"{job} · {namespace}")


def _first_of_each(rows: Iterable[sql.Row]) -> Iterator[sql.Row]:
    seen = set()
    for start, run_id, *job in rows:
        if run_id not in seen:
            seen.add(run_id)
            yield start, run_id, *job


def _fitting(query: Query, rows: Iterable[sql.Row], limit: int) -> list[sql.Row]:
    """Of rows that start with a time and a text, the first whose text fits the query, each behind its fit."""
    fitting = ((fit, time, text, *rest) for time, text, *rest in rows if (fit := query.fit(text)) is not None)
    return list(islice(fitting, limit))
