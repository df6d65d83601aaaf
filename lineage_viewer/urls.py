from django.urls import include, path

from lineage_viewer.replies import health

urlpatterns = [
    path("healthz", health, name="healthz"),
    path("api/v1/", include("graphapp.api.urls")),
    path("", include("graphapp.pages.urls")),
]
