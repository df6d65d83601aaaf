"""What the routes that reply with a picture share."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema

from graphapp.api.schema import ShapeExtension
from graphapp.queries.exports import ExportQuery
from graphapp.queries.shapes.common import Error
from graphapp.render.formats import FORMATS
from graphapp.render.picture import Picture, Wire


class WireExtension(ShapeExtension):
    target_class = Wire  # type: ignore[assignment]


def draws(
    operation_id: str, summary: str, reply: type[Picture], query: type[ExportQuery], tag: str
) -> Callable[..., Any]:
    return extend_schema(
        operation_id=operation_id,
        summary=summary,
        parameters=[query],
        responses={
            **{(200, form.media_type): reply if name == "json" else str for name, form in FORMATS.items()},
            **dict.fromkeys((400, 404, 503), Error),
        },
        tags=[tag],
    )
