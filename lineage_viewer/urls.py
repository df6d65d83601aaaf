from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("graphapp.api.urls")),
    path("", include("graphapp.pages.urls")),
]
