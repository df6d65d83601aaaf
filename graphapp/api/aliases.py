"""Rules that make two names one dataset or job, fold dated paths, or part two names."""

import uuid
from typing import Annotated, Literal, cast

from drf_spectacular.utils import extend_schema
from msgspec import Meta
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp import models, tasks
from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.curation.aliases import declaring
from graphapp.curation.aliases.preview import Outcome, preview
from graphapp.curation.aliases.suggestions import suggest
from graphapp.ingest.aliases import rule_changes
from graphapp.ingest.aliases.rules import Rule
from graphapp.queries.params import NoQuery, TextField, WordField
from graphapp.queries.shapes.common import Error, Id, Shape, Time, Uuid
from graphapp.util.times import format_time

_ERRORS = dict.fromkeys((400, 403, 404, 503), Error)
_Kind = Literal["dataset", "namespace", "pattern", "cut", "job"]
_Applied = Annotated[bool, Meta(description="False while a worker is still applying changed rules to the history")]


class _Part(TextField):
    def to_internal_value(self, data: object) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("This must be a string.")
        return super().to_internal_value(data)


class NewAliasSerializer(serializers.Serializer):
    kind = WordField(models.Alias.Kind.values)
    namespace = _Part(help_text="The side that is shown")
    name = _Part(required=False, allow_null=True, help_text="A dataset's or job's name, or the pattern")
    otherNamespace = _Part(required=False, allow_null=True, help_text="For all kinds but `pattern`")
    otherName = _Part(required=False, allow_null=True, help_text="For `dataset`, `job` and `cut`")

    def rule(self) -> Rule:
        return declaring.make_rule(*(self.validated_data.get(field) or "" for field in self.fields))


class AliasRule(Shape):
    kind: _Kind
    namespace: str
    name: str | None
    other_namespace: str | None
    other_name: str | None

    @classmethod
    def of(cls, rule: Rule) -> "AliasRule":
        return cls(
            kind=cast(_Kind, rule.kind),
            namespace=rule.namespace,
            name=rule.name or None,
            other_namespace=rule.other_namespace or None,
            other_name=rule.other_name or None,
        )


class Alias(Shape):
    id: Uuid
    rule: AliasRule
    created_at: Time
    created_by: str

    @classmethod
    def of(cls, alias: models.Alias) -> "Alias":
        rule = AliasRule.of(declaring.rule_of(alias))
        return cls(id=str(alias.id), rule=rule, created_at=format_time(alias.created_at), created_by=alias.created_by)


class Aliases(Shape):
    aliases: list[Alias]
    applied: _Applied


class AliasReply(Shape):
    alias: Alias
    applied: _Applied


class AliasMember(Id):
    partition: str | None


class AliasOutcome(Id):
    names: Annotated[list[AliasMember], Meta(description="The first few")]
    name_count: int

    @classmethod
    def of_outcome(cls, outcome: Outcome) -> "AliasOutcome":
        names = [AliasMember(name.namespace, name.name, partition) for name, partition in outcome.members]
        return cls(outcome.shown.namespace, outcome.shown.name, names, outcome.total)


class AliasPreview(Shape):
    datasets_before: Annotated[int, Meta(description="For a `job` rule, this and the next two are about jobs")]
    datasets_after: int
    datasets: Annotated[list[AliasOutcome], Meta(description="The first 20, as they would be")]
    warnings: list[str]


class AliasSuggestion(Shape):
    rule: AliasRule
    evidence: list[str]
    doubts: list[str]


class AliasSuggestions(Shape):
    suggestions: list[AliasSuggestion]
    truncated: bool


class AliasList(ReadView):
    parser_classes = [JSONParser]

    @reads("listAliases", "The rules about names", Aliases, NoQuery, "aliases")
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery):
            return Response(Aliases([Alias.of(alias) for alias in declaring.list_aliases()], rule_changes.is_done()))

    @extend_schema(
        operation_id="createAlias",
        summary="Declare a rule. It holds for all history, and for events to come",
        request=NewAliasSerializer,
        responses={200: AliasReply, 201: AliasReply, **_ERRORS},
        tags=["aliases"],
    )
    def post(self, request: Request) -> Response:
        body = NewAliasSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        alias, new = declaring.declare(body.rule())
        return Response(AliasReply(Alias.of(alias), tasks.start_applying_rules()), status=201 if new else 200)


class AliasDetail(ReadView):
    @reads("getAlias", "One rule", AliasReply, NoQuery, "aliases")
    def get(self, request: Request, id: uuid.UUID) -> Response:
        with self.reading(request, NoQuery):
            return Response(AliasReply(Alias.of(declaring.find_alias(id)), rule_changes.is_done()))

    @extend_schema(
        operation_id="deleteAlias", summary="Undo a rule", responses={200: AliasReply, **_ERRORS}, tags=["aliases"]
    )
    def delete(self, request: Request, id: uuid.UUID) -> Response:
        return Response(AliasReply(Alias.of(declaring.undo(id)), tasks.start_applying_rules()))


class AliasPreviewView(ReadView):
    @extend_schema(
        operation_id="previewAlias",
        summary="What a rule would merge or part",
        parameters=[NewAliasSerializer],
        responses={200: AliasPreview, **_ERRORS},
        tags=["aliases"],
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, NewAliasSerializer) as (history, query):
            found = preview(history, query.rule())
        outcomes = [AliasOutcome.of_outcome(outcome) for outcome in found.outcomes]
        return Response(AliasPreview(found.before, found.after, outcomes, found.warnings))


class AliasSuggestionList(ReadView):
    @reads("suggestAliases", "Likely rules that the caller may declare", AliasSuggestions, NoQuery, "aliases")
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            found, truncated = suggest(history)
        suggestions = [AliasSuggestion(AliasRule.of(one.rule), one.evidence, one.doubts) for one in found]
        return Response(AliasSuggestions(suggestions, truncated))
