"""HTTP requests to another lineage server, tried again while it is busy or away."""

import time
import urllib.request
from collections.abc import Callable, Iterable
from http.client import HTTPException, HTTPResponse
from urllib.parse import quote, urlsplit

import msgspec

from graphapp.events.otlp.replies import PROTOBUF, message_of_status

TIMEOUT_SECONDS = 120


class GaveUp(Exception):
    """The message is the last attempt's trouble."""


def server_root(url: str, route: str) -> str | None:
    """A server's address, given that or the address of `route` or of a part of it. None if it is no HTTP address."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        valid = False
    if not valid:
        return None
    prefix = parts.path.rstrip("/")
    for segment in reversed(route.removeprefix("/api/v1/").split("/")):
        prefix = prefix.removesuffix(f"/{segment}")
    return f"{parts.scheme}://{parts.netloc}{quote(prefix.removesuffix('/api/v1'), safe='/%')}"


def request_with_retries(
    request: urllib.request.Request,
    retried_statuses: tuple[int, ...],
    retry_seconds: Iterable[float],
    on_retry: Callable[[str], None],
) -> tuple[HTTPResponse, bytes]:
    """No redirect is followed: it would hand a token to another host, and turn a POST into a GET."""
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
        opener.add_handler(handler)
    delays = iter(retry_seconds)
    while True:
        try:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                body = response.read()
            if response.status not in retried_statuses:
                return response, body
            trouble, asked = describe(response, body), response.headers.get("Retry-After", "")
        except (OSError, HTTPException) as error:
            trouble, asked = str(getattr(error, "reason", error)), ""
        delay = next(delays, None)
        if delay is None:
            raise GaveUp(trouble)
        delay = max(delay, min(int(asked), TIMEOUT_SECONDS) if asked.isdecimal() else 0)
        on_retry(f"{trouble}; trying again in {delay:g} s")
        time.sleep(delay)


def describe(response: HTTPResponse, body: bytes) -> str:
    try:
        error = msgspec.json.decode(body, type=dict)
    except (msgspec.DecodeError, UnicodeDecodeError):
        error = {"message": message_of_status(body)} if response.headers.get("Content-Type") == PROTOBUF else {}
    return f"the server answered {response.status}: {error.get('message') or error.get('errors') or response.reason}"
