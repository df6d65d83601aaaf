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
    select = TextField(required=False, help_text="The id of a card to mark as selected")
    row = TextField(required=False, help_text="The id of its row to mark")

    def validate_timeZone(self, name: str) -> ZoneInfo:
        return zone_named(name)

    def written(self, picture: Picture) -> str:
        given = self.validated_data
        for card in (card for card in picture.cards if card.id == given.get("select")):
            card.marks += ("selected",)
            for row in card.rows:
                row.marks += ("selected",) * (row.id == given.get("row", row.id))
        return FORMATS[given["format"]].write(picture, Look(given["theme"], given["timeZone"]))

    def reply(self, picture: Picture, title: str) -> HttpResponse:
        form = FORMATS[self.validated_data["format"]]
        if form.extension == "json":
            return HttpResponse(self.written(picture), content_type=form.media_type)
        moment = picture.moment.replace(" UTC", "Z").replace(":", "")
        file_name = slugify(f"{title.replace('.', ' ')[:_FILE_NAME_LENGTH]} {moment}")
        return HttpResponse(
            self.written(picture),
            content_type=f"{form.media_type}; charset=utf-8",
            headers={"Content-Disposition": f'inline; filename="{file_name}.{form.extension}"'},
        )
