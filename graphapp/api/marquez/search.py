"""GET /search. /find is our own, and finds more."""

from typing import Any, Literal

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.lineage.catalog.listings import Match, datasets_like, jobs_like
from graphapp.models.db import sql
from graphapp.queries.params import TextField, TimeField, WordField
from graphapp.queries.shapes.common import Shape, Time
from graphapp.store.text_matching import LikePattern
from graphapp.util.times import format_time

_FINDERS = {"dataset": datasets_like, "job": jobs_like}


class SearchQuery(serializers.Serializer):
    q = TextField(help_text="Part of a name, in any letter case. `%` stands for any text, and `_` for one character")
    filter = WordField(list(_FINDERS), required=False)
    sort = WordField(["name", "update_at", "updated_at"], default="name", help_text="By name, or last updated first")
    limit = serializers.IntegerField(default=10, min_value=0)
    namespace = TextField(required=False)
    before = TimeField(required=False, help_text="Last updated before this date or time")
    after = TimeField(required=False, help_text="Last updated at or after this date or time")

    def validate_q(self, text: str) -> str:
        if not text.strip():
            raise serializers.ValidationError("It must not be blank.")
        return text


class SearchResult(Shape):
    type: Literal["DATASET", "JOB"]
    name: str
    updated_at: Time
    namespace: str
    node_id: str

    @classmethod
    def of(cls, match: Match) -> "SearchResult":
        return cls(
            type="DATASET" if match.kind == "dataset" else "JOB",
            name=match.name,
            updated_at=format_time(match.updated_at),
            namespace=match.namespace,
            node_id=f"{match.kind}:{match.namespace}:{match.name}",
        )


class SearchResults(Shape):
    """`totalCount` is the number of results in this reply."""

    total_count: int
    results: list[SearchResult]


class SearchView(ReadView):
    @reads("search", "Datasets and jobs, by part of their name", SearchResults, SearchQuery, "search")
    def get(self, request: Request) -> Response:
        with self.reading(request, SearchQuery) as (history, query):
            given: dict[str, Any] = query.validated_data
            matches = sorted(
                match
                for kind, find in _FINDERS.items()
                if given.get("filter", kind) == kind
                for match in find(history, LikePattern(given["q"]), given.get("namespace"))
                if given.get("after", sql.BEFORE_ALL) <= match.updated_at < given.get("before", sql.AFTER_ALL)
            )
        if given["sort"] != "name":
            matches.sort(key=lambda match: -match.updated_at)
        results = [SearchResult.of(match) for match in matches[: given["limit"]]]
        return Response(SearchResults(total_count=len(results), results=results))
