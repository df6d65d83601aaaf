"""Requests to one server's API, with its refusals raised as errors."""

import gzip
import os
import urllib.request
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from http.client import HTTPMessage
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlencode

import msgspec

from lineage_viewer.client.errors import Ambiguous, BadRequest, ClientError, NotAllowed, NotFound, Unavailable
from lineage_viewer.client.http_requests import GaveUp, describe, request_with_retries, server_root

API = "/api/v1"
URL_VARIABLE, TOKEN_VARIABLE = "LINEAGE_URL", "LINEAGE_TOKEN"
# Someone waits for an answer, while a sender would rather wait than lose its events.
ASKING_RETRY_SECONDS = (0.5, 1)
SENDING_RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15)
_RETRIED_STATUSES = (429, 502, 503, 504)
_ERRORS = {400: BadRequest, 401: NotAllowed, 403: NotAllowed, 404: NotFound, 413: BadRequest, 422: BadRequest}

Decoded = TypeVar("Decoded")


def configured_url(given: str | None) -> str | None:
    return os.environ.get(URL_VARIABLE, "").strip() or None if given is None else given


class Reply(NamedTuple):
    url: str
    headers: HTTPMessage
    body: bytes

    def decoded(self, shape: type[Decoded]) -> Decoded:
        try:
            return msgspec.json.decode(self.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.not_ours(str(error)) from None

    def json(self) -> dict[str, Any]:
        return self.decoded(dict)

    def not_ours(self, why: str) -> ClientError:
        return ClientError(f"{self.url} did not answer as this release of Lineage Viewer does: {why}")


class Server:
    def __init__(
        self, url: str | None = None, token: str | None = None, on_retry: Callable[[str], None] = lambda notice: None
    ) -> None:
        url = configured_url(url)
        if url is None:
            raise ClientError(f"Give the server's address, such as http://localhost:8000, or set {URL_VARIABLE}.")
        root = server_root(url, f"{API}/lineage/batch")
        if root is None:
            raise ClientError("The address must look like http://localhost:8000, with no user name or password.")
        self.url = root
        self.token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
        if not (self.token.isascii() and self.token.isprintable()):
            raise ClientError(
                f"{TOKEN_VARIABLE if token is None else 'The token'} holds a character that no token has."
            )
        self._on_retry = on_retry

    def link(self, path: str, parameters: dict[str, Any] | None = None) -> str:
        """Parameters that are None are left out, and a list is repeated."""
        pairs = [
            (name, _text(one))
            for name, value in (parameters or {}).items()
            for one in (value if isinstance(value, list | tuple) else [value])
            if one is not None
        ]
        return f"{self.url}{path}{'?' if pairs else ''}{urlencode(pairs, safe=':/@', errors='replace')}"

    def get(self, route: str, parameters: dict[str, Any] | None = None) -> Reply:
        return self._request(urllib.request.Request(self.link(API + route, parameters)), ASKING_RETRY_SECONDS)

    def ask(self, route: str, question: object) -> Reply:
        """A POST that stores nothing."""
        body, headers = msgspec.json.encode(question), {"Content-Type": "application/json"}
        return self._request(urllib.request.Request(self.url + API + route, body, headers), ASKING_RETRY_SECONDS)

    def send(self, path: str, content: bytes, content_type: str = "application/json") -> Reply:
        """Trying again is safe, because the server stores an event or a span once."""
        headers = {"Content-Type": content_type, "Content-Encoding": "gzip"}
        request = urllib.request.Request(self.url + path, gzip.compress(content, compresslevel=1), headers)
        return self._request(request, SENDING_RETRY_SECONDS)

    def _request(self, request: urllib.request.Request, retry_seconds: Iterable[float]) -> Reply:
        url = request.full_url.partition("?")[0]
        if self.token:
            request.add_header("Authorization", f"Bearer {self.token}")
        try:
            response, body = request_with_retries(
                request, _RETRIED_STATUSES, retry_seconds, lambda trouble: self._on_retry(f"{url}: {trouble}")
            )
        except GaveUp as trouble:
            raise Unavailable(f"Gave up on {url}: {trouble}") from None
        if 200 <= response.status < 300:
            return Reply(url, response.headers, body)
        if location := response.headers.get("Location"):
            message = f"{url} redirects to {location}. Nothing was sent there; give that address if it is right."
            raise ClientError(message, response.status)
        try:
            refusal = Reply(url, response.headers, body).json()
        except ClientError:
            refusal = {}
        kind = Ambiguous if "candidates" in refusal else _ERRORS.get(response.status, ClientError)
        message = refusal["message"] if "code" in refusal and "message" in refusal else ""
        raise kind(str(message) or f"{url}: {describe(response, body)}", response.status, refusal)


def _text(value: object) -> str:
    if isinstance(value, datetime):  # one with no zone means what its own class takes it to mean
        return datetime.fromtimestamp(value.timestamp(), UTC).isoformat()
    return (
        value.isoformat() if isinstance(value, date) else str(value).lower() if isinstance(value, bool) else str(value)
    )
