"""The parameters that choose a part of the log."""

from typing import Any

from rest_framework import serializers

from graphapp.operations.export.log_export import LogSelection
from graphapp.queries.params import TextField, TimeField
from graphapp.util.secrets.url_credentials import without_credentials

NEXT_HEADER = "Lineage-Next"


class SelectionQuery(serializers.Serializer):
    namespace = serializers.ListField(
        child=TextField(allow_null=True),
        required=False,
        help_text="Only what has its job or some dataset in one of these",
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {
            "from": TimeField(required=False, help_text="Only events, or runs that ended, at or after this time"),
            "to": TimeField(required=False, help_text="Only events, or runs that ended, at or before this time"),
        }

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "from" in attrs and "to" in attrs and attrs["from"] > attrs["to"]:
            raise serializers.ValidationError({"from": "It is later than `to`."})
        return attrs

    def selection(self) -> LogSelection:
        given = self.validated_data
        namespaces = map(without_credentials, filter(None, given.get("namespace", ())))
        return LogSelection(given.get("from"), given.get("to"), tuple(namespaces))
