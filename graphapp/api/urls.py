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
    jobs,
    lineage,
    namespaces,
    timeline,
    upkeep,
)
from graphapp.api.converters import NameConverter, SlashedNameConverter
from graphapp.api.diff import DiffView
from graphapp.api.find import Find
from graphapp.api.marquez import urls as marquez
from graphapp.api.picture import PictureView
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

urlpatterns: list[URLPattern] = [
    # A redirect from the trailing slash would lose the event.
    *(path(route, lineage.LineageView.as_view()) for route in ("lineage", "lineage/")),
    *(path(route, BatchView.as_view()) for route in ("lineage/batch", "lineage/batch/")),
    path("lineage/rows", RowsView.as_view()),
    path("column-lineage", columns.ColumnLineageView.as_view()),
    path("graph", PictureView.as_view()),
    path("services/graph", ServicesPictureView.as_view()),
    path("services/timeline", ServicesTimelineView.as_view()),
    path("diff", DiffView.as_view()),
    path("timeline", timeline.TimelineView.as_view()),
    path("timeline/stop", timeline.StopView.as_view()),
    path("timeline/nearest", timeline.NearestView.as_view()),
    path("revision", timeline.RevisionView.as_view()),
    path("neighbours", lineage.NeighboursView.as_view()),
    path("impact", impact.ImpactView.as_view()),
    path("stale", attention.StaleView.as_view()),
    path("attention", attention.AttentionView.as_view()),
    path("namespaces", namespaces.NamespaceList.as_view()),
    path("jobs", jobs.AllJobs.as_view()),
    path("entities", entities.EntityList.as_view()),
    path("relationships", entities.RelationshipList.as_view()),
    path("relationships/declared", declared.DeclaredEdgeList.as_view()),
    path("relationships/declared/<str:id>", declared.DeclaredEdgeDetail.as_view()),
    path("declarations", declared.DeclarationList.as_view()),
    path("find", Find.as_view()),
    path("aliases", aliases.AliasList.as_view()),
    path("aliases/preview", aliases.AliasPreviewView.as_view()),
    path("aliases/suggestions", aliases.AliasSuggestionList.as_view()),
    path("aliases/<uuid:id>", aliases.AliasDetail.as_view()),
    path("pins", upkeep.PinList.as_view()),
    path("erasures", upkeep.ErasureList.as_view()),
    path("uploads", UploadList.as_view()),
    path("uploads/<uuid:id>", UploadDetail.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    *(path(route, view) for route, view in (*marquez.ROUTES, *_ROUTES_WITH_NAMES)),
    *(path(route.replace("<name:", "<slashed:"), view) for route, view in _ROUTES_WITH_NAMES),
]
