"""Routes and their views, for graphapp.api.urls."""

from graphapp.api.marquez import events

ROUTES = [
    ("events", events.ClientEventList.as_view()),
    ("events/lineage", events.EventList.as_view()),
]
# The longest first, for when names may hold slashes.
ROUTES_WITH_NAMES = [
    ("events/<name:namespace>", events.NamespaceEventList.as_view()),
]
