"""The Changes tab: what differs upstream between the subject and a baseline."""

import json
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest
from django.utils.functional import cached_property

from graphapp.lineage.catalog.listings import namespace_names
from graphapp.lineage.diff import Change, Diff, DiffQuestion, Line, Point, default_baseline
from graphapp.lineage.diff.by_column import columns_in_words
from graphapp.lineage.diff.excerpts import changed_lines, narrowed
from graphapp.lineage.errors import LineageError
from graphapp.lineage.incidents.last_good import changes_since_good
from graphapp.lineage.node_ids import resolve
from graphapp.pages.details.listing import Context, Listing, Tab, time_parameter
from graphapp.pages.details.subject import Subject
from graphapp.queries.links import impact_url
from graphapp.render.short_names import short_titles
from graphapp.util.text import storable
from graphapp.util.times import format_time, parse_time

_LINE_WIDTH = 500
_MOST_LINES = 120
_MOST_SOURCES = 10
_TITLE_WIDTH, _TITLE_SIZE = 320, 13
_MARKS = {"same": " ", "removed": "-", "added": "+"}
_OF_THE_JOB = {
    "producer_changed": "new producer",
    "sql_changed": "SQL changed",
    "code_changed": "code changed",
    "input_added": "new input",
    "input_removed": "input removed",
    "input_not_refreshed": "input not refreshed",
}
_OF_THE_DATASET = {
    "column_added": "new column",
    "column_removed": "column removed",
    "column_retyped": "column retyped",
    "column_mapping_changed": "column mapping",
    "volume_changed": "row count",
    "nulls_changed": "nulls",
    "test_failed": "test failed",
    "bad_data_upstream": "bad data",
}
_BASELINES = {
    "given": "",
    "previous": "the one before",
    "same_logical_date": "the last for the same logical date",
    "earlier_logical_date": "the one for the logical date before",
    "last_completed": "the last run that completed",
    "last_good": "the last good one",
}

ShownLine = tuple[str, str]  # its class and its text


class ShownChange(NamedTuple):
    change: Change
    title: str
    label: str
    furthest: bool
    lines: list[ShownLine]
    cut: bool
    cards: str  # their ids, as JSON
    impact_url: str

    @property
    def columns(self) -> str:
        return columns_in_words(self.change.columns) if self.change.kind == "sql_changed" else ""


class Changes:
    def __init__(self, subject: Subject, request: HttpRequest) -> None:
        """The request's `compare` is a node id, a time or "previous", which is also the default."""
        self.subject = subject
        self.parameters = {name: text for name in ("compare", "compareAt") if (text := request.GET.get(name))}
        self.field = storable(request.GET.get("field", "")) or None if subject.kind == "dataset" else None
        compare = self.parameters.get("compare", "previous")
        time = parse_time(compare)
        self.baseline_id = compare if time is None and compare != "previous" else None
        self.baseline_at = time_parameter(request, "compareAt") if time is None else time

    def tab(self) -> Tab:
        parameters = self.parameters | ({"field": self.field} if self.field else {})
        return Tab("changes", "Changes", self._load, counted_later=True, parameters=parameters)

    @property
    def count(self) -> str:
        diff = self._answer
        if not isinstance(diff, Diff):
            return ""
        return "?" if diff.gaps and not diff.changes else f"{len(diff.changes):,}"

    @cached_property
    def _answer(self) -> Diff | LineageError:
        history, focus, baseline = self.subject.history, self.subject.focus, None
        try:
            if self.baseline_id:
                baseline = Point(resolve(history, self.baseline_id, at=self.baseline_at), self.baseline_at)
            elif self.baseline_at is not None:
                baseline = Point(focus.plain(), self.baseline_at)
            return changes_since_good(history, DiffQuestion(Point(focus, self.subject.at), baseline, field=self.field))
        except LineageError as error:
            return error

    def _load(self, listing: Listing) -> Context:
        diff = self._answer
        if not isinstance(diff, Diff):
            return {"no_answer": str(diff)}
        context = listing.cut(diff.changes)
        distances = {change.distance for change in diff.changes}
        furthest = max(distances) if len(distances) > 1 else None
        titles = self._titles({_owners(change)[0] for change in context["rows"]})
        rows = [self._shown(change, titles, change.distance == furthest) for change in context["rows"]]
        when = {} if self.baseline_at is None else {"compareAt": format_time(self.baseline_at)}
        return context | {
            "rows": rows,
            "diff": diff,
            "field": self.field,
            "baseline": diff.before.focus,
            "why": _BASELINES[diff.reason],
            "previous": default_baseline(self.subject.history, *diff.after) if diff.reason == "last_good" else None,
            "compare_query": urlencode({"compare": self.baseline_id or "previous"} | when),
        }

    def _titles(self, plain_ids: set[str]) -> dict[str, str]:
        """As short as cards have them."""
        titles: dict[str, str] = {}
        for kind in ("dataset", "job"):
            names = {one: self._name(one) for one in sorted(plain_ids) if one.startswith(kind)}
            short = short_titles(list(names.values()), _TITLE_WIDTH, _TITLE_SIZE, are_jobs=kind == "job")
            titles |= {one: short[name] for one, name in names.items()}
        return titles

    def _shown(self, change: Change, titles: dict[str, str], furthest: bool) -> ShownChange:
        owners = _owners(change)
        lines = _hunks(change.lines) if change.lines else self._sides(change)
        return ShownChange(
            change,
            titles[owners[0]],
            (_OF_THE_JOB | _OF_THE_DATASET)[change.kind],
            furthest,
            lines[:_MOST_LINES],
            len(lines) > _MOST_LINES,
            json.dumps([*owners, *filter(None, [change.input_id])]),
            impact_url(change.node_id),
        )

    def _sides(self, change: Change) -> list[ShownLine]:
        """Before and after, as the lines of a diff."""
        # Green would read as good news.
        if unit := {"volume_changed": "rows", "nulls_changed": "nulls"}.get(change.kind):
            return [("retyped", f"{change.before:,} → {change.after:,} {unit}")]
        if change.kind == "test_failed":
            test = change.after
            measures = "".join(f", {part} {test[part]}" for part in ("expected", "actual") if test[part] is not None)
            return [("removed", f"{'passed' if change.before else 'not run'} → failed{measures}")]
        old, new = (self._in_words(change, value) for value in (change.before, change.after))
        return _marked([Line("removed", text) for text in old] + [Line("added", text) for text in new])

    def _in_words(self, change: Change, value: Any) -> list[str]:
        if value is None:
            return []
        match change.kind:
            case "column_added" | "column_removed" | "column_retyped":
                return [f"{value['name']}  {value['type'] or ''}"]
            case "column_mapping_changed":
                sources = [
                    f"{self._name(one['datasetId'])}.{one['field']}  {', '.join(one['transformations']).lower()}"
                    for one in value
                ]
                rest = len(sources) - _MOST_SOURCES
                return sources[:_MOST_SOURCES] + ([f"and {rest:,} more"] if rest > 0 else [])
        if isinstance(value, dict):
            return [f"{part}: {text}" for part, text in sorted(value.items())]
        return [self._name(value)]

    @cached_property
    def _namespaces(self) -> list[str]:
        return sorted(namespace_names(self.subject.history), key=len, reverse=True)

    def _name(self, node_id: str) -> str:
        """The id less its kind and its namespace, which may itself hold colons."""
        rest = node_id.partition(":")[2]
        return next((rest[len(known) + 1 :] for known in self._namespaces if rest.startswith(f"{known}:")), rest)


def _owners(change: Change) -> list[str]:
    """The job, or else the datasets, that changed."""
    if change.job_id and (change.kind in _OF_THE_JOB or not change.dataset_ids):
        return [change.job_id]
    return list(change.dataset_ids)


def _marked(lines: Sequence[Line]) -> list[ShownLine]:
    return [("kept" if op == "same" else op, f"{_MARKS[op]} {text}") for op, text in lines]


def _hunks(lines: Sequence[Line]) -> list[ShownLine]:
    """The changed lines with their neighbours, and a mark for each stretch that is left out."""
    shown = islice(narrowed(changed_lines(lines), _LINE_WIDTH), _MOST_LINES + 1)
    return [("gap", "⋯") if line.op == "skipped" else _marked([line])[0] for line in shown]
