"""Gives each request an id, and counts and logs it once it is answered."""

import logging
import random
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from lineage_viewer.config import logs
from lineage_viewer.server import metrics

Message = dict[str, Any]

logger = logging.getLogger("lineage_viewer.requests")

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_ROUTINE = frozenset({"static", "/healthz", "/metrics"})
_USABLE_ID = re.compile(rb"[\w.:=-]{1,64}")
_CONVERTER = re.compile(r"(?<=<)\w+:")
_CLIENT_LEFT = 499  # as nginx logs it


class Observed:
    """One request, for the length of a `with` block. Send its reply through `send`."""

    def __init__(self, scope: Message, send: Callable[[Message], Awaitable[None]]) -> None:
        self._request: HttpRequest | None = None  # unless it is answered before Django sees it
        self._scope = scope
        self._send = send
        self._status = _CLIENT_LEFT
        offered = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
        self._id = offered if _USABLE_ID.fullmatch(offered) else b"%016x" % random.getrandbits(64)

    def __enter__(self) -> "Observed":
        self._started = time.perf_counter()
        self._token = logs.request_id.set(self._id.decode())
        return self

    def begin_on_thread(self, request: HttpRequest) -> None:
        """Whatever this pool thread logs from now on carries the id."""
        self._request = request
        logs.request_id.set(self._id.decode())

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._status = message["status"]
            message["headers"].append((b"X-Request-ID", self._id))
        await self._send(message)

    def __exit__(self, error_type: type[BaseException] | None, *error: object) -> None:
        seconds, route = time.perf_counter() - self._started, self._route()
        status = 500 if error_type and self._status == _CLIENT_LEFT else self._status
        method = self._scope["method"] if self._scope["method"] in _METHODS else "other"
        metrics.count_request(method, route, status, seconds)
        level = logging.DEBUG if route in _ROUTINE and status < 400 else logging.INFO
        if logger.isEnabledFor(level):
            caller = getattr(getattr(self._request, "caller", None), "name", "stranger")
            fields = {"method": method, "route": route, "status": status, "duration_ms": round(seconds * 1000, 1)}
            fields["caller"] = caller
            logger.log(level, "%s %s %s %s ms %r", *fields.values(), extra={"fields": fields})
        logs.request_id.reset(self._token)
        self._request = None  # it refers back to this, and the collector of cycles runs rarely

    def _route(self) -> str:
        """The pattern, since the path itself holds names."""
        match, path = self._request and self._request.resolver_match, self._scope["path"]
        if not match:
            if path.startswith(str(settings.STATIC_URL)):
                return "static"
            try:
                match = resolve(path.removeprefix(self._scope.get("root_path", "")))  # it was refused before routing
            except Resolver404:
                return "unknown"
        return "/" + _CONVERTER.sub("", match.route)
