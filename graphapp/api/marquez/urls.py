"""Routes and their views, for graphapp.api.urls."""

from graphapp.api.marquez import events, runs, search, sources, stats, tags

_DATASET = "namespaces/<name:namespace>/datasets/<name:name>"

ROUTES = [
    ("events", events.ClientEventList.as_view()),
    ("events/lineage", events.EventList.as_view()),
    ("events/<name:id>/reveal", events.RevealedEvent.as_view()),
    ("runlineage/upstream", runs.UpstreamView.as_view()),
    ("search", search.SearchView.as_view()),
    ("sources", sources.SourceList.as_view()),
    ("stats/lineage-events", stats.EventStats.as_view()),
    *((f"stats/{things}", stats.totals_of(things).as_view()) for things in ("jobs", "datasets", "sources")),
    ("tags", tags.TagList.as_view()),
]
# The longest first, for when names may hold slashes.
ROUTES_WITH_NAMES = [
    (f"{_DATASET}/fields/<name:field>/tags/<name:tag>", tags.FieldTag.as_view()),
    (f"{_DATASET}/tags/<name:tag>", tags.DatasetTag.as_view()),
    ("namespaces/<name:namespace>/jobs/<name:name>/tags/<name:tag>", tags.JobTag.as_view()),
    *(
        (f"jobs/runs/<name:id>/{action}", runs.transition(action).as_view())
        for action in ("start", "complete", "fail", "abort")
    ),
    ("events/<name:namespace>", events.NamespaceEventList.as_view()),
    ("sources/<name:name>", sources.SourceDetail.as_view()),
    ("tags/<name:name>", tags.TagDetail.as_view()),
]
