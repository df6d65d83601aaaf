"""The upload page. Its script does the work, through /api/v1/uploads."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.pages.producers import producers_context


@require_safe
def upload_page(request: HttpRequest) -> HttpResponse:
    return render(request, "upload.html", producers_context(request))
