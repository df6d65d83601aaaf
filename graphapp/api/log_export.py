"""GET /export: the event log as JSON Lines, a page at a time."""

from contextlib import nullcontext

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.api.base import ReadView
from graphapp.operations.export.log_export import LogPosition, as_line, next_page
from graphapp.operations.imports.marquez_client import WITHHELD_HEADER
from graphapp.queries.log_selection import NEXT_HEADER, SelectionQuery
from graphapp.queries.shapes.common import Error
from graphapp.store.security.event_filter import MaskingFilter, as_sent

_LINES = "application/x-ndjson"


class LogExportQuery(SelectionQuery):
    after = serializers.RegexField(
        r"\A-?[0-9]{1,18}_([0-9a-f]{2})+\Z", required=False, help_text=f"The last page's `{NEXT_HEADER}` header"
    )
    reveal = serializers.BooleanField(
        default=False,
        help_text="An admin of all namespaces gets each event exactly as sent, and a page with secrets is audited. "
        f"Any other reply has the header `{WITHHELD_HEADER}`",
    )

    def validate_after(self, text: str) -> LogPosition:
        time, _, digest = text.partition("_")
        return LogPosition(int(time), bytes.fromhex(digest))


class LogExportView(ReadView):
    @extend_schema(
        operation_id="exportEvents",
        summary="Events of every kind as JSON Lines, oldest first, a page at a time",
        parameters=[LogExportQuery],
        responses={(200, _LINES): str, **dict.fromkeys((400, 503), Error)},
        tags=["events"],
    )
    def get(self, request: Request) -> HttpResponse:
        caller = current_caller()
        with self.reading(request, LogExportQuery) as (_, query):
            reveals = query.validated_data["reveal"] and caller.may(Role.ADMIN)
            with as_sent() if reveals else nullcontext():
                events, last = next_page(query.selection(), query.validated_data.get("after"))
        headers = {NEXT_HEADER: f"{last.time}_{last.digest.hex()}"} if last else {}
        if not reveals:
            headers[WITHHELD_HEADER] = "secrets, names" if caller.is_limited else "secrets"
        elif count := sum(MaskingFilter().event(event) != event for event in events):
            audit.record("reveal events", f"{count:,} with secrets, in an export")
        return HttpResponse(map(as_line, events), content_type=_LINES, headers={**headers, "Cache-Control": "no-store"})
