"""What the routes that change something share."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from graphapp.events.decoding import InvalidEvent, check_limits, decode
from graphapp.queries.shapes.common import Error, Shape

Body = TypeVar("Body", bound=Shape)
Text = Annotated[str, msgspec.Meta(pattern=r"\S")]


class Unprocessable(exceptions.ValidationError):
    status_code = 422


def writes(
    operation_id: str,
    summary: str,
    reply: type[Shape],
    tag: str,
    *,
    body: type[Shape] | None = None,
    query: type[Serializer] | None = None,
    status: int = 200,
    deprecated: bool = False,
) -> Callable[..., Any]:
    return extend_schema(
        operation_id=operation_id,
        summary=summary,
        request=body and {"application/json": body},
        parameters=[query] if query else [],
        responses={status: reply, **dict.fromkeys((400, 403, 404, *([422] if body else []), 503), Error)},
        tags=[tag],
        deprecated=deprecated,
    )


def read_body(request: Request, shape: type[Body]) -> Body:
    """As JSON, whatever its Content-Type. Unknown keys are ignored, and `type` may be in any letter case."""
    # DRF's own stream is empty unless there is a Content-Length, which a chunked body lacks.
    data = request._request.body.strip() or b"{}"
    try:
        check_limits(data, settings.LINEAGE_LIMITS)
        document = decode(data)[0]
    except InvalidEvent as error:
        raise exceptions.ValidationError(f"The body cannot be read: {error}") from None
    if isinstance(document, dict) and isinstance(document.get("type"), str):
        document["type"] = document["type"].upper()
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        refusal = exceptions.ValidationError if "Invalid enum value" in str(error) else Unprocessable
        raise refusal(f"The body is not valid: {error}") from None
