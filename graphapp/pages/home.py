"""The home page: what is there, or how to begin."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.history import open_history
from graphapp.lineage.overview import overview
from graphapp.pages.producers import producers_context


@require_safe
def home_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        found = overview(history)
    if found is None:
        return render(request, "welcome.html", producers_context(request))
    return render(request, "home.html", {"overview": found})
