"""GET /graph: the laid-out graph, as JSON for the viewer or as a file."""

from django.http import HttpResponse
from rest_framework.request import Request

from graphapp.api.base import ReadView
from graphapp.api.exports import draws
from graphapp.queries.graph import TREE, PictureQuery
from graphapp.render.picture import Picture


class PictureView(ReadView):
    @draws("getGraph", "The graph around a node, laid out for drawing", Picture, PictureQuery, "lineage")
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, PictureQuery) as (history, query):
            if query.validated_data["format"] == TREE:
                return HttpResponse(query.text(history), content_type="text/plain; charset=utf-8")
            picture = query.picture(history)
        title = next((card.title for card in picture.cards if card.focus), "")
        return query.reply(picture, f"lineage {title}")
