"""The request that comes most often, one event from a program, and the shorter way that it takes."""

from functools import cache, partial
from typing import IO, Any

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from django.utils.module_loading import import_string

from lineage_viewer.middleware import Handler

EVENTS_PATH = "/api/v1/lineage"
SMALL_EVENT_BYTES = 64_000
# These serve files, guard cookies, or tell a browser what it may do with the reply.
_FOR_BROWSERS = (
    "django.middleware.security.SecurityMiddleware",
    "lineage_viewer.content_policy.set_content_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
)
_FROM_BROWSERS = (b"origin", b"cookie")


def is_small_event(scope: dict[str, Any], route: str, body: IO[bytes]) -> bool:
    """Neither compressed nor an array, so it cannot hold up the posts behind it."""
    size = body.tell()
    if scope["method"] != "POST" or route != EVENTS_PATH or size > SMALL_EVENT_BYTES:
        return False
    body.seek(0)
    first = body.read(1)
    body.seek(size)
    return first == b"{" and not any(name in _FROM_BROWSERS for name, _ in scope["headers"])


def stack_for_producers() -> Handler:
    """Every check that any other request passes, and then the view."""
    find_route = cache(partial(resolve, EVENTS_PATH))

    def call_view(request: HttpRequest) -> HttpResponseBase:
        request.resolver_match = route = find_route()
        response = route.func(request)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    chain: Any = convert_exception_to_response(call_view)
    for name in reversed(settings.MIDDLEWARE):
        if name not in _FOR_BROWSERS:
            chain = convert_exception_to_response(import_string(name)(chain))
    return chain
