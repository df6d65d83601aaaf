from django.urls import URLPattern, path

from graphapp.pages.viewer import viewer

urlpatterns: list[URLPattern] = [
    path("graph", viewer),
]
