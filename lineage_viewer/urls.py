from django.urls import include, path

from graphapp.api.traces import TracesView
from lineage_viewer.monitoring import health, metrics

urlpatterns = [
    path("healthz", health, name="healthz"),
    path("metrics", metrics),
    path("v1/traces", TracesView.as_view()),
    path("api/v1/", include("graphapp.api.urls")),
    path("", include("graphapp.pages.access.urls")),
    path("", include("graphapp.pages.urls")),
]

handler400 = "graphapp.pages.errors.bad_request"
handler403 = "graphapp.pages.errors.forbidden"
handler404 = "graphapp.pages.errors.not_found"
handler500 = "graphapp.pages.errors.server_error"
