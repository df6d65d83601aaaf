"""/incidents, the notes on them, and /verdicts."""

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.curation.incident_notes import VERDICTS, add_note, give_verdict
from graphapp.lineage.incidents.incidents import Action
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.verdicts import incident_of_mark
from graphapp.queries.incidents import IncidentQuery, IncidentsQuery
from graphapp.queries.params import TextField, WordField
from graphapp.queries.post_mortem import post_mortem
from graphapp.queries.shapes.common import Error
from graphapp.queries.shapes.incidents import IncidentDetail, Incidents, VersionVerdict
from graphapp.store.history import open_history

_ERRORS = dict.fromkeys((400, 403, 404, 503), Error)


class NoteBody(serializers.Serializer):
    action = WordField(Action.values)
    text = serializers.CharField(default="", allow_blank=True, help_text="Needed to resolve and to comment")


class VersionQuery(serializers.Serializer):
    nodeId = TextField(help_text="A dataset's version")


class VerdictQuery(VersionQuery):
    verdict = WordField(VERDICTS, help_text="`bad` opens an incident. `normal` accepts its values as the new normal")
    reason = TextField(default="")


class IncidentList(ReadView):
    @reads(
        "listIncidents", "Incidents: the unresolved by reach, then the resolved", Incidents, IncidentsQuery, "incidents"
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, IncidentsQuery) as (history, query):
            return Response(query.reply(history))


class IncidentView(ReadView):
    @extend_schema(
        operation_id="getIncident",
        summary="An incident with its reach, its plan and its timeline",
        parameters=[IncidentQuery],
        responses={(200, "application/json"): IncidentDetail, (200, "text/markdown"): str, **_ERRORS},
        tags=["incidents"],
    )
    def get(self, request: Request, id: str) -> HttpResponseBase:
        with self.reading(request, IncidentQuery) as (history, query):
            reply = query.reply(history, id)
        if query.validated_data["format"] == "json":
            return Response(reply)
        headers = {"Content-Disposition": f'attachment; filename="incident-{reply.id}.md"'}
        return HttpResponse(post_mortem(reply), content_type="text/markdown; charset=utf-8", headers=headers)


class NoteList(ReadView):
    parser_classes = [JSONParser]

    @extend_schema(
        operation_id="addIncidentNote",
        summary="Acknowledge, resolve, reopen or comment on an incident",
        request=NoteBody,
        responses={200: IncidentDetail, **_ERRORS},
        tags=["incidents"],
    )
    def post(self, request: Request, id: str) -> Response:
        body = NoteBody(data=request.data)
        body.is_valid(raise_exception=True)
        incident_id = add_note(id, **body.validated_data)
        with self.reading(request, IncidentQuery) as (history, query):
            return Response(query.reply(history, incident_id))


class VerdictView(ReadView):
    @extend_schema(
        operation_id="giveVerdict",
        summary="Say that a version is bad, or that it is normal",
        parameters=[VerdictQuery],
        request=None,
        responses={200: VersionVerdict, **_ERRORS},
        tags=["incidents"],
    )
    def put(self, request: Request) -> Response:
        return _give(VerdictQuery(data=request.query_params))

    @extend_schema(
        operation_id="withdrawVerdict",
        summary="Take back a verdict on a version",
        parameters=[VersionQuery],
        responses={200: VersionVerdict, **_ERRORS},
        tags=["incidents"],
    )
    def delete(self, request: Request) -> Response:
        return _give(VersionQuery(data=request.query_params))


def _give(query: VersionQuery) -> Response:
    query.is_valid(raise_exception=True)
    given = query.validated_data
    node_id = give_verdict(given["nodeId"], given.get("verdict"), given.get("reason", ""))
    with open_history() as history:
        return Response(VersionVerdict(node_id, given.get("verdict"), incident_of_mark(Sight(history, None), node_id)))
