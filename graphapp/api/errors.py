"""Every error is `{code, message}`. One about the request's fields also has `errors`, as Marquez's have."""

import logging
from collections.abc import Iterator
from typing import Any

from django.db import connection
from rest_framework import exceptions, views
from rest_framework.response import Response

from graphapp.access.caller import Forbidden
from graphapp.access.deadline import why_stopped
from graphapp.lineage.errors import LineageError
from graphapp.models.db.errors import is_outage, store_trouble
from graphapp.queries.refusals import refusal_of

logger = logging.getLogger(__name__)


def error_reply(status: int, message: str, **more: Any) -> Response:
    return Response({"code": status, "message": message, **more}, status=status)


def try_again_reply(message: str) -> Response:
    response = error_reply(503, message)
    response["Retry-After"] = "1"
    return response


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, LineageError):
        refusal = refusal_of(error)
        return Response(refusal, status=refusal["code"])
    if isinstance(error, Forbidden):
        return error_reply(403, str(error))
    if isinstance(error, exceptions.ValidationError):
        problems = list(_problems(error.detail))
        return error_reply(error.status_code, " ".join(problems), errors=problems)
    if stop := why_stopped(error):
        return error_reply(stop.status, str(stop))
    if is_outage(error):
        return _unavailable(error)
    response = views.exception_handler(error, context)
    if response is not None:
        response.data = {"code": response.status_code, "message": " ".join(_problems(response.data))}
    return response


def _unavailable(error: Exception) -> Response:
    logger.warning("The database is unavailable: %s", error)
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()
    return try_again_reply(f"{store_trouble(error)} Send the request again.")


def _problems(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            named = isinstance(key, str) and key not in ("detail", "non_field_errors")
            yield from _problems(value, key if named else field)
    elif isinstance(detail, list):
        for value in detail:
            yield from _problems(value, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)
