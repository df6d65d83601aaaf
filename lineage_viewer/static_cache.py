"""Answers repeated requests for static files from memory, without a thread or Django.

The viewer loads some 90 modules while its first graph is being drawn, and both compete for the interpreter.
"""

from typing import Any

from django.conf import settings
from django.http import FileResponse, HttpResponse, HttpResponseBase, HttpResponseNotModified

from graphapp.events.limits import MEGABYTE

Scope = dict[str, Any]


class StaticCache:
    def __init__(self) -> None:
        self._replies: dict[str, HttpResponse] = {}

    def reply_to(self, scope: Scope) -> HttpResponse | None:
        kept = self._replies.get(scope["path"])
        if kept is None or scope["method"] != "GET":
            return None
        headers = dict(scope["headers"])
        if headers.get(b"if-none-match") == kept["ETag"].encode():
            return HttpResponseNotModified(headers={name: kept[name] for name in ("ETag", "Cache-Control")})
        return None if b"range" in headers else kept

    def keep(self, scope: Scope, response: HttpResponseBase) -> HttpResponse | None:
        """If this is the whole of a small static file, a copy of the reply to send in its place."""
        is_static = scope["path"].startswith(str(settings.STATIC_URL)) and scope["method"] == "GET"
        if not (is_static and isinstance(response, FileResponse) and response.status_code == 200):
            return None
        if getattr(settings, "WHITENOISE_AUTOREFRESH", False) or int(response["Content-Length"]) > MEGABYTE:
            return None
        self._replies[scope["path"]] = kept = HttpResponse(response.getvalue(), headers=response.headers)
        return kept
