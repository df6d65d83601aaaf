from collections.abc import Callable

from django.http import HttpResponseBase
from django.urls import URLPattern, path, register_converter
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from graphapp.api import (
    aliases,
    attention,
    columns,
    datasets,
    declared,
    entities,
    impact,
    incidents,
    jobs,
    lineage,
    namespaces,
    retention,
    timeline,
    write_modes,
)
from graphapp.api.check import CheckView
from graphapp.api.converters import NameConverter, SlashedNameConverter
from graphapp.api.diff import DiffView
from graphapp.api.find import Find
from graphapp.api.graph import PictureView
from graphapp.api.log_export import LogExportView
from graphapp.api.map import MapTimelineView, MapView
from graphapp.api.marquez import urls as marquez
from graphapp.api.receiving import BatchView
from graphapp.api.rows import RowsView
from graphapp.api.services import ServicesPictureView, ServicesTimelineView
from graphapp.api.uploads import UploadDetail, UploadList

register_converter(NameConverter, "name")
register_converter(SlashedNameConverter, "slashed")

_DATASET = "namespaces/<name:namespace>/datasets/<name:name>"
_JOB = "namespaces/<name:namespace>/jobs/<name:name>"
# The longest first, for when names may hold slashes.
_ROUTES_WITH_NAMES = [
    *marquez.ROUTES_WITH_NAMES,
    (f"{_DATASET}/versions/<name:version>", datasets.DatasetVersionDetail.as_view()),
    (f"{_DATASET}/versions", datasets.DatasetVersionList.as_view()),
    (_DATASET, datasets.DatasetDetail.as_view()),
    (f"{_JOB}/versions/<name:version>", jobs.JobVersionDetail.as_view()),
    (f"{_JOB}/versions", jobs.JobVersionList.as_view()),
    (f"{_JOB}/runs", jobs.RunList.as_view()),
    (_JOB, jobs.JobDetail.as_view()),
    ("namespaces/<name:namespace>/datasets", datasets.DatasetList.as_view()),
    ("namespaces/<name:namespace>/jobs", jobs.JobList.as_view()),
    ("namespaces/<name:namespace>/lineage", lineage.NamespacedLineageView.as_view()),
    ("namespaces/<name:namespace>/column-lineage", columns.NamespacedColumnLineageView.as_view()),
    ("namespaces/<name:namespace>", namespaces.NamespaceDetail.as_view()),
    ("jobs/runs/<name:id>/facets", jobs.RunFacetsView.as_view()),
    ("jobs/runs/<name:id>", jobs.RunDetail.as_view()),
]

_ROUTES: list[tuple[str, Callable[..., HttpResponseBase]]] = [
    ("lineage", lineage.LineageView.as_view()),
    ("lineage/batch", BatchView.as_view()),
    ("lineage/rows", RowsView.as_view()),
    ("column-lineage", columns.ColumnLineageView.as_view()),
    ("tagged-columns", columns.TaggedColumnsView.as_view()),
    ("check", CheckView.as_view()),
    ("graph", PictureView.as_view()),
    ("map", MapView.as_view()),
    ("map/timeline", MapTimelineView.as_view()),
    ("services/graph", ServicesPictureView.as_view()),
    ("services/timeline", ServicesTimelineView.as_view()),
    ("diff", DiffView.as_view()),
    ("timeline", timeline.TimelineView.as_view()),
    ("timeline/stop", timeline.StopView.as_view()),
    ("timeline/nearest", timeline.NearestView.as_view()),
    ("timeline/marks", timeline.MarksView.as_view()),
    ("revision", timeline.RevisionView.as_view()),
    ("resolve", lineage.ResolveView.as_view()),
    ("export", LogExportView.as_view()),
    ("neighbours", lineage.NeighboursView.as_view()),
    ("impact", impact.ImpactView.as_view()),
    ("write-modes", write_modes.WriteModeList.as_view()),
    ("stale", attention.StaleView.as_view()),
    ("incidents", incidents.IncidentList.as_view()),
    ("incidents/<str:id>", incidents.IncidentView.as_view()),
    ("incidents/<str:id>/notes", incidents.NoteList.as_view()),
    ("verdicts", incidents.VerdictView.as_view()),
    ("attention", attention.AttentionView.as_view()),
    ("attention/dismissals", attention.DismissalView.as_view()),
    ("namespaces", namespaces.NamespaceList.as_view()),
    ("jobs", jobs.AllJobs.as_view()),
    ("entities", entities.EntityList.as_view()),
    ("relationships", entities.RelationshipList.as_view()),
    ("relationships/declared", declared.DeclaredEdgeList.as_view()),
    ("relationships/declared/<str:id>", declared.DeclaredEdgeDetail.as_view()),
    ("declarations", declared.DeclarationList.as_view()),
    ("find", Find.as_view()),
    ("aliases", aliases.AliasList.as_view()),
    ("aliases/preview", aliases.AliasPreviewView.as_view()),
    ("aliases/suggestions", aliases.AliasSuggestionList.as_view()),
    ("aliases/<uuid:id>", aliases.AliasDetail.as_view()),
    ("pins", retention.PinList.as_view()),
    ("erasures", retention.ErasureList.as_view()),
    ("uploads", UploadList.as_view()),
    ("uploads/<uuid:id>", UploadDetail.as_view()),
    *marquez.ROUTES,
    *_ROUTES_WITH_NAMES,
]

urlpatterns: list[URLPattern] = [
    *(path(route, view) for route, view in _ROUTES),
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    # As Marquez does, take a trailing slash. A redirect would lose the body of a post.
    *(path(f"{route}/", view) for route, view in _ROUTES),
    # After a name that may hold slashes, a trailing one is part of the name.
    *(
        path(route.replace("<name:", "<slashed:") + slash, view)
        for route, view in _ROUTES_WITH_NAMES
        for slash in ([""] if route.endswith(">") else ["", "/"])
    ),
]
