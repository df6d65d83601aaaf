"""The parameters that choose a picture's format, and the reply in it."""

from zoneinfo import ZoneInfo

from django.http import HttpResponse
from django.utils.text import slugify
from rest_framework import serializers

from graphapp.queries.params import TextField, WordField
from graphapp.queries.zones import zone_named
from graphapp.render.formats import FORMATS, Look
from graphapp.render.formats.svg_style import THEMES
from graphapp.render.picture import Picture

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
