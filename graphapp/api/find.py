"""Search by any part of a name."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.lineage.catalog.search import KINDS, MATCHED, Found, search
from graphapp.queries.shapes.common import Error
from graphapp.util.times import format_time


class FindParameters(serializers.Serializer):
    q = serializers.CharField(
        allow_blank=True, max_length=1000, help_text="Words that must all occur, in any order. None is a wildcard."
    )
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100)


class HitSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(KINDS)
    nodeId = serializers.CharField(source="node_id", help_text="What to open. For a column, its dataset.")
    text = serializers.CharField(help_text="Its name, id or label")
    highlights = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField(), min_length=2, max_length=2),
        help_text="The matching parts of `text`, each as a start and an end in Unicode code points",
    )
    where = serializers.CharField(source="context", help_text="Its namespace, dataset or job, for display")
    matched = serializers.ChoiceField(MATCHED, help_text="What of it matched")
    excerpt = serializers.CharField(
        allow_null=True, help_text="The tag or owner, or the part of a description or of SQL, that matched"
    )


class FoundLabelSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(["tag", "owner"])
    name = serializers.CharField()


class FoundSerializer(serializers.Serializer):
    results = HitSerializer(source="hits", many=True, help_text="Best match first")
    truncated = serializers.BooleanField()
    labels = FoundLabelSerializer(many=True, help_text="The first few tags and owners that match")
    readAs = serializers.CharField(
        source="read_as",
        allow_null=True,
        help_text="What was searched for instead, if the text had a typo or was a path or message that holds a name",
    )
    horizon = serializers.SerializerMethodField(
        help_text="In a long history, runs and versions from before this time are found only by their whole id or label"
    )

    def get_horizon(self, found: Found) -> str | None:
        return None if found.horizon is None else format_time(found.horizon)


class Find(ReadView):
    @extend_schema(
        operation_id="find",
        summary="Search datasets, jobs, columns, run ids, version labels, tags, owners, descriptions and SQL",
        parameters=[FindParameters],
        responses={200: FoundSerializer, 400: Error, 503: Error},
        tags=["search"],
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, FindParameters) as (history, parameters):
            found = search(history, parameters.validated_data["q"], parameters.validated_data["limit"])
        return Response(FoundSerializer(found).data)
