"""The request that comes most often, one event from a program, and the shorter way that it takes."""

from typing import IO, Any

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.utils.module_loading import import_string

from lineage_viewer.middleware import Handler

EVENTS_PATH = "/api/v1/lineage"
SMALL_EVENT_BYTES = 64_000
# These only serve files, or tell a browser what it may do with the reply.
_FOR_BROWSERS = (
    "django.middleware.security.SecurityMiddleware",
    "lineage_viewer.content_policy.set_content_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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


def middleware_for_producers(get_response: Handler) -> Handler:
    """Every check that any other request passes."""
    chain: Any = convert_exception_to_response(get_response)
    for name in reversed(settings.MIDDLEWARE):
        if name not in _FOR_BROWSERS:
            chain = convert_exception_to_response(import_string(name)(chain))
    return chain
