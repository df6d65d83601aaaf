"""Query parameters."""

import re
from typing import Any

from django.http import QueryDict
from drf_spectacular.utils import extend_schema_field
from msgspec import Struct, structs
from rest_framework import serializers

from graphapp.lineage.catalog.summaries import Page
from graphapp.lineage.columns.field_ids import FIELD_PREFIX, column_of, resolve_field
from graphapp.lineage.errors import NotFound
from graphapp.lineage.graph.build import build_graph, build_marquez_graph
from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES, LineageGraph, Question
from graphapp.lineage.node_ids import Focus, find_named, resolve
from graphapp.store.history import History
from graphapp.util.text import quoted, storable
from graphapp.util.times import parse_time

MOST_NODES = 100_000
MOST_ROWS = 100_000
_INT32_MAX = 2**31 - 1
_OFFSET_WITH_LOST_PLUS = re.compile(r"([T ][0-9]{2}:[0-9:.]+) ([0-9]{2}(?::?[0-9]{2})?)$")


@extend_schema_field(str)
class TextField(serializers.Field):
    """Text exactly as sent. DRF's CharField would trim a name's spaces and refuse its NUL."""

    def to_internal_value(self, data: Any) -> str:
        return storable(str(data))


@extend_schema_field({"type": "string", "format": "date-time"})
class TimeField(serializers.Field):
    """Microseconds since the epoch, from any form that an event's time may have."""

    def to_internal_value(self, data: Any) -> int:
        # An offset's `+` arrives as a space unless it was percent-encoded.
        time = parse_time(_OFFSET_WITH_LOST_PLUS.sub(r"\1+\2", str(data)))
        if time is None:
            raise serializers.ValidationError(f"{quoted(data)} is not a time. Write it as 2026-03-14T02:06:00Z.")
        return time


class WordField(serializers.ChoiceField):
    """One of a few words, in any letter case."""

    def to_internal_value(self, data: Any) -> Any:
        word = next((choice for choice in self.choices if str(choice).lower() == str(data).lower()), None)
        if word is None:
            raise serializers.ValidationError(f"{quoted(data)} is none of {', '.join(map(str, self.choices))}.")
        return word


class NoQuery(serializers.Serializer):
    pass


class PageQuery(serializers.Serializer):
    limit = serializers.IntegerField(default=100, min_value=0, max_value=_INT32_MAX)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=_INT32_MAX)

    def page(self) -> Page:
        """Marquez's clients ask for everything with a huge limit. One row too many shows that it does not fit."""
        return Page(min(self.validated_data["limit"], MOST_ROWS + 1), self.validated_data["offset"])

    def overflowed(self, reply: Struct) -> bool:
        lists = (value for value in structs.astuple(reply) if isinstance(value, list))
        return any(len(rows) > MOST_ROWS for rows in lists)


class NodeQuery(serializers.Serializer):
    nodeId = TextField(
        required=False,
        help_text="`dataset:{namespace}:{name}` or `job:{namespace}:{name}`, either with an optional `@{version}`, "
        "or `run:{id}`. Required unless `namespace` and `name` are given.",
    )
    namespace = TextField(required=False, help_text="With `name`: says how to split `nodeId`, or stands in for it")
    name = TextField(required=False)
    type = WordField(["dataset", "job"], required=False, help_text="Without `nodeId`. By default a dataset, else a job")
    version = TextField(required=False, help_text="Without `nodeId`: a UUID, its first 8 digits, a label or `latest`")

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(_as_meant(data) if isinstance(data, QueryDict) else data)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.get("nodeId") and not (attrs.get("namespace") and attrs.get("name")):
            raise serializers.ValidationError({"nodeId": "This parameter is required."})
        return attrs

    def focus(self, history: History) -> Focus:
        given = self.validated_data
        namespace, name, at = given.get("namespace"), given.get("name"), given.get("at")
        if node_id := given.get("nodeId"):
            if "version" in given:
                node_id += f"@{given['version']}"
            return resolve(history, node_id, namespace=namespace, name=name, at=at)
        kind = given.get("type", "dataset")
        if "type" not in given:
            try:
                find_named(history, kind, namespace, name)
            except NotFound:
                kind = "job"
        return find_named(history, kind, namespace, name, given.get("version"), at)


def _as_meant(query: QueryDict) -> QueryDict:
    """Marquez's run-level proposal prints its URLs as `?nodeId=nodeId=dataset:{ns}:{name}&@{version}`."""
    node_id = query.get("nodeId")
    stray = next((key for key in query if key.startswith(("@", "#"))), "")
    if not (node_id and (stray or node_id.startswith("nodeId="))):
        return query
    repaired = query.copy()
    padding = f"={query[stray]}" if stray and query[stray] else ""
    repaired["nodeId"] = node_id.removeprefix("nodeId=") + stray + padding
    return repaired


class RangeQuery(serializers.Serializer):
    to = TimeField(required=False, help_text="The end of a range, inclusive")

    def get_fields(self) -> dict[str, serializers.Field]:
        # `from` cannot be an attribute's name.
        return {**super().get_fields(), "from": TimeField(required=False, help_text="The start of a range, inclusive")}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "from" in attrs and "to" in attrs and attrs["from"] > attrs["to"]:
            raise serializers.ValidationError({"from": "It must not be later than `to`."})
        return super().validate(attrs)


class FieldQuery(NodeQuery):
    field = TextField(required=False, help_text="A column of the dataset, which a `datasetField:` id also gives")

    def focus_and_field(self, history: History) -> tuple[Focus, str | None]:
        given = self.validated_data
        field, at = given.get("field"), given.get("at")
        if given.get("nodeId", "").startswith(FIELD_PREFIX):
            names = {part: given.get(part) for part in ("namespace", "name", "field")}
            version = f"@{given['version']}" if "version" in given else ""
            return resolve_field(history, given["nodeId"] + version, **names, at=at)
        focus = self.focus(history)
        return (focus, None) if field is None else column_of(history, focus, field, at)


class WalkQuery(serializers.Serializer):
    direction = WordField(["upstream", "downstream", "both"], required=False, help_text="By default both")
    depth = serializers.IntegerField(
        default=DEFAULT_DEPTH,
        min_value=0,
        max_value=_INT32_MAX,
        help_text="How many runs, jobs or column edges to cross",
    )
    maxNodes = serializers.IntegerField(default=DEFAULT_MAX_NODES, min_value=1, max_value=MOST_NODES)
    at = TimeField(required=False, help_text="Answer as of this time")


class LoadsQuery(serializers.Serializer):
    loads = serializers.ListField(
        child=TextField(),
        default=list,
        help_text="Also walk back through the earlier loads that a version holds: `all`, or a dataset's plain id",
    )


class LineageQuery(RangeQuery, WalkQuery, NodeQuery, LoadsQuery):
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "at" in attrs and ("from" in attrs or "to" in attrs):
            raise serializers.ValidationError({"at": "Ask for a time with `at` or for a range with `from` and `to`."})
        return super().validate(attrs)

    def graph(self, history: History) -> LineageGraph:
        """A plain id with no direction and no time is what Marquez's clients ask, and gets Marquez's walk."""
        focus = self.focus(history)
        as_marquez = focus.is_plain and not self.validated_data.keys() & {"direction", "at", "from", "to"}
        return (build_marquez_graph if as_marquez else build_graph)(history, focus, self.question())

    def question(self) -> Question:
        given = self.validated_data
        return Question(
            direction=given.get("direction", "both"),
            depth=given["depth"],
            max_nodes=given["maxNodes"],
            at=given.get("at"),
            loads=frozenset(given["loads"]),
            start=given.get("from"),
            end=given.get("to"),
        )
