from django.urls import include, path

from graphapp.api.traces import TracesView
from lineage_viewer.server.monitoring import health, metrics

urlpatterns = [
    path("api/v1/", include("graphapp.api.urls")),
    path("healthz", health, name="healthz"),
    path("metrics", metrics),
    # Exporters use a configured endpoint as it is written, and drop their spans after a 404.
    *(path(route, TracesView.as_view()) for route in ("v1/traces", "v1/traces/")),
    path("", include("graphapp.pages.access.urls")),
    path("", include("graphapp.pages.urls")),
]

handler400 = "graphapp.pages.errors.bad_request"
handler403 = "graphapp.pages.errors.forbidden"
handler404 = "graphapp.pages.errors.not_found"
handler500 = "graphapp.pages.errors.server_error"
