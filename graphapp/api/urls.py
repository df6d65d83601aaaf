from django.urls import URLPattern, path

from graphapp.api.find import Find

urlpatterns: list[URLPattern] = [
    path("find", Find.as_view()),
]
