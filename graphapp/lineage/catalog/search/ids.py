"""Find versions and runs by their ids and labels, and anything by its node id."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from graphapp.lineage.catalog.hidden import hidden_dataset_keys
from graphapp.lineage.catalog.search.hits import KINDS, OF_PART_OF_ID, Hit
from graphapp.lineage.columns.field_ids import FIELD_PREFIX, resolve_field
from graphapp.lineage.errors import Ambiguous, LineageError
from graphapp.lineage.node_ids import Focus, resolve
from graphapp.models import Version
from graphapp.models.db import sql
from graphapp.store.datasets.version_ids import uuid_bounds
from graphapp.store.former_ids import current_version_ids
from graphapp.store.history import History
from graphapp.store.text_matching import Fit, Query
from graphapp.util.ids import key_of, normal_run_id, run_key, uuid_bytes, uuid_text

_SHORTENED = re.compile(r"(\S{3,}?)(?:…|\.\.\.)(\S{3,})")


def find_node(history: History, text: str) -> Iterator[Hit]:
    if not text.startswith(("dataset:", "job:", "run:", FIELD_PREFIX)):
        return
    with suppress(LineageError):
        if text.startswith(FIELD_PREFIX):
            focus, field = resolve_field(history, text)
            yield _of_node("column", field, focus.plain(), f"{focus.subject.name} · {focus.subject.namespace}")
            return
        try:
            found = [resolve(history, text)]
        except Ambiguous as several:
            found = [resolve(history, one.node_id, namespace=one.namespace) for one in several.candidates]
        for focus in found:
            subject, of_subject = focus.subject, f"{focus.subject.name} · {focus.subject.namespace}"
            if focus.runs:
                yield _of_node("run", focus.runs[0].run_id, focus, of_subject)
            elif focus.version:
                yield _of_node("version", focus.version.label or focus.version.uuid, focus, of_subject)
            else:
                yield _of_node("dataset" if focus.dataset else "job", subject.name, focus, subject.namespace)


def _of_node(kind: str, text: str, focus: Focus, context: str) -> Hit:
    return Hit(-1, KINDS.index(kind), 0, text, focus.id, context, matched="id")


def _dated(kind: str, query: Query, fit: Fit, time: int, text: str, node_id: str, context: str) -> Hit:
    rank = fit if fit == Fit.WHOLE else fit + OF_PART_OF_ID
    return Hit(rank, KINDS.index(kind), -time, text, node_id, context, tuple(query.spans(text)), "id")


def find_versions(history: History, query: Query, since: int | None, most: int) -> Iterator[Hit]:
    """With no `since`, only by a whole label or the start of an id."""
    versions = Version.objects.filter(merged=False).exclude(dataset__in=hidden_dataset_keys())
    rows = versions.filter(label_key__isnull=False).order_by("-time", "uuid")
    rows = rows.values_list("time", "label", "uuid", "dataset")  # type: ignore[assignment]
    found = []
    if history.has.labelled_versions:
        found += _fitting(query, rows.filter(label_key=key_of(query.text))[:most], most)  # type: ignore[arg-type]
        if since is not None:
            found += _fitting(query, rows.filter(query.may_occur_in("label"), time__gte=since).iterator(), most)  # type: ignore[arg-type]
    if bounds := uuid_bounds(query.text.removeprefix("@")):
        is_meant = Q(uuid__range=bounds) | Q(uuid__in=list(map(uuid_bytes, current_version_ids(bounds))))
        by_id = Version.objects.filter(is_meant).order_by("uuid").values_list("time", "uuid", "dataset")
        found += [(Fit.WHOLE, time, uuid_text(bytes(uuid)), uuid, key) for time, uuid, key in by_id[:most]]
    shown = history.datasets(key for *_, key in found)
    for fit, time, text, uuid, key in found:
        context = f"{shown[key].name} · {shown[key].namespace}"
        yield _dated("version", query, fit, time, text, f"{shown[key].id}@{uuid_text(uuid)}", context)


def find_runs(runs: QuerySet[Any], query: Query, since: int | None, most: int) -> Iterator[Hit]:
    """With no `since`, only by a whole id, or by one that a list has shortened."""
    run_id = normal_run_id(query.text)
    runs = runs.order_by("-start", "run_id", "job_id").values_list("start", "run_id", "job__name", "job__namespace")
    found = _fitting(query, runs.filter(run_key=run_key(run_id), run_id=run_id), 1)
    if not found and (ends := _SHORTENED.fullmatch(query.text)):
        query = Query(" ".join(ends.groups()))
        shortened = runs.filter(run_id__startswith=ends[1], run_id__endswith=ends[2])
        rows = list(shortened.filter(start__gte=sql.or_after_all(since))[:most]) or shortened[:most]
        found = [(Fit.WHOLE, *row) for row in _first_of_each(rows)]
    elif since is not None:
        found += _fitting(
            query, _first_of_each(runs.filter(query.may_occur_in("run_id"), start__gte=since).iterator()), most
        )
    for fit, time, text, job, namespace in found:
        yield _dated("run", query, fit, time, text, f"run:{text}", f"{job} · {namespace}")


def _first_of_each(rows: Iterable[sql.Row]) -> Iterator[sql.Row]:
    """A run id that several jobs use is one node."""
    seen = set()
    for start, run_id, *job in rows:
        if run_id not in seen:
            seen.add(run_id)
            yield start, run_id, *job


def _fitting(query: Query, rows: Iterable[sql.Row], most: int) -> list[sql.Row]:
    """Of rows that start with a time and a text, the first whose text fits the query, each behind its fit."""
    fitting = ((fit, time, text, *rest) for time, text, *rest in rows if (fit := query.fit(text)) is not None)
    return list(islice(fitting, most))
