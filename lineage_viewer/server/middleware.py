"""What every request passes through before it is routed."""

import string
from collections.abc import Callable
from urllib.parse import quote

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponseBase

from lineage_viewer.server.replies import refusal

Handler = Callable[[HttpRequest], HttpResponseBase]

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def check_host(get_response: Handler) -> Handler:
    """Django checks the Host header only when asked. Unchecked, a web page could reach us by DNS rebinding."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()
        except DisallowedHost:
            host = request.headers.get("Host", "")
            return refusal(400, f"This server does not answer to {host!r}. Add the name to LINEAGE_ALLOWED_HOSTS.")
        return get_response(request)

    return middleware


def route_on_raw_path(get_response: Handler) -> Handler:
    """Keep the path percent-encoded, so that %2F in a name is no separator. URL converters decode each name once."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if isinstance(request, ASGIRequest) and (raw_path := request.scope.get("raw_path")):
            request.path_info = quote(raw_path, safe=string.punctuation).removeprefix(request.META["SCRIPT_NAME"])
        else:
            # WSGI has decoded the path already. Only a slash within a name cannot be restored.
            request.path_info = quote(request.path_info, safe="/:@!$&'()*+,;=")
        return get_response(request)

    return middleware


def refuse_foreign_pages(get_response: Handler) -> Handler:
    """Another site's page may link to ours, and no more.

    Producers may send no token and any Content-Type, so only the browser's own headers tell such a page from them.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if _is_from_foreign_page(request):
            page = request.META.get("HTTP_ORIGIN", "another site")
            return refusal(403, f"A web page at {page} may not use this server.")
        return get_response(request)

    return middleware


def _is_from_foreign_page(request: HttpRequest) -> bool:
    # Sec-Fetch-Site holds even where a proxy has rewritten the Host header. Browsers send it over TLS and loopback.
    site, origin = request.META.get("HTTP_SEC_FETCH_SITE"), request.META.get("HTTP_ORIGIN")
    if site == "same-origin":
        return False
    if site in ("same-site", "cross-site"):
        return request.method not in SAFE_METHODS or request.META.get("HTTP_SEC_FETCH_DEST") != "document"
    if origin is None or origin == settings.LINEAGE_PUBLIC_URL.origin:
        return False
    return bool(origin.partition("://")[2].lower() != request.get_host().lower())
