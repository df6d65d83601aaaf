"""What the routes that reply with a picture share."""

from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.utils.text import slugify
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from graphapp.api.params import TextField, WordField
from graphapp.api.schema import ShapeExtension
from graphapp.api.shapes.common import Error
from graphapp.api.zones import zone_named
from graphapp.drawing.formats import FORMATS, Look
from graphapp.drawing.formats.svg_style import THEMES
from graphapp.drawing.picture import Picture, Wire

_FILE_NAME_LENGTH = 60


class ExportQuery(serializers.Serializer):
    format = WordField(list(FORMATS), default="json")
    theme = WordField(THEMES, default="light", help_text="For SVG")
    timeZone = TextField(default="UTC", help_text="For SVG: an IANA zone, such as Europe/London")

    def validate_timeZone(self, name: str) -> ZoneInfo:
        return zone_named(name)

    def written(self, picture: Picture) -> str:
        given = self.validated_data
        return FORMATS[given["format"]].write(picture, Look(given["theme"], given["timeZone"]))

    def reply(self, picture: Picture, title: str) -> HttpResponse:
        form = FORMATS[self.validated_data["format"]]
        if form.extension == "json":
            return HttpResponse(self.written(picture), content_type=form.media_type)
        file_name = slugify(title.replace(".", " "))[:_FILE_NAME_LENGTH]
        return HttpResponse(
            self.written(picture),
            content_type=f"{form.media_type}; charset=utf-8",
            headers={"Content-Disposition": f'inline; filename="{file_name}.{form.extension}"'},
        )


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
