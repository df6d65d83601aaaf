"""Asks Marquez, or another Lineage Viewer, for the events in a stretch of time."""

import re
import urllib.request
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from graphapp.util.times import format_time
from lineage_viewer.client.http_requests import GaveUp, describe, request_with_retries, server_root

EVENTS_ROUTE = "/api/v1/events/lineage"
# With this, one of ours says that the token does not get events as they were sent.
WITHHELD_HEADER = "Lineage-Withheld"
RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15, 30)
# Marquez answers 500 while its database is away.
RETRIED_STATUSES = (408, 429, 500, 502, 503, 504)


class CopyFailed(Exception):
    """The server cannot be reached, refuses, or does not answer as Marquez does."""


class Stretch(NamedTuple):
    after: int  # included
    before: int  # excluded

    def __str__(self) -> str:
        return f"{format_time(self.after)} to {format_time(self.before)}"


class Page(NamedTuple):
    events: list[bytes]
    total_count: int  # Marquez counts the job and dataset events too, which it does not list


class _Reply(msgspec.Struct, rename="camel"):
    events: list[msgspec.Raw]
    total_count: int


def _parse_page(body: bytes) -> Page:
    """msgspec refuses a lone surrogate, so it reads a copy that has none, and events are cut from the original."""
    masked = re.sub(rb"\\u[dD]", rb"\\u0", body)
    reply = msgspec.json.decode(masked, type=_Reply)
    events, end = [], 0
    for event in reply.events:
        start = masked.index(bytes(event), end)
        end = start + len(event)
        events.append(body[start:end])
    return Page(events, reply.total_count)


class MarquezClient:
    def __init__(self, url: str, token: str, notify: Callable[[str], None]) -> None:
        root = server_root(url, EVENTS_ROUTE)
        if root is None:
            raise CopyFailed("--from-marquez must look like http://localhost:5000, with no user name or password.")
        if not re.fullmatch("[!-~]*", token):
            raise CopyFailed("The token has a space or a character that a header cannot hold.")
        self.url = root
        self._token = token
        self._notify = notify
        self._has_warned = False

    def count(self, stretch: Stretch) -> int:
        return self.page(stretch, limit=0).total_count

    def page(self, stretch: Stretch, limit: int, offset: int = 0) -> Page:
        query = {
            # Both ends are always given, because Marquez's defaults leave out what lies before 1970 or after 2029.
            "after": format_time(stretch.after),
            "before": format_time(stretch.before),
            "sortDirection": "asc",
            "limit": limit,
            "offset": offset,
            "kinds": "all",  # one of ours then lists job and dataset events too, and Marquez ignores it
            "reveal": "true",  # and gives an admin their secrets
        }
        headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {self._token}"} if self._token else {})
        request = urllib.request.Request(f"{self.url}{EVENTS_ROUTE}?{urlencode(query)}", headers=headers)
        try:
            response, body = request_with_retries(
                request, RETRIED_STATUSES, RETRY_SECONDS, lambda trouble: self._notify(self._message(trouble))
            )
        except GaveUp as trouble:
            raise CopyFailed(self._message(f"gave up on the events from {stretch}: {trouble}")) from None
        if location := response.headers.get("Location"):
            target = location.partition("?")[0]
            raise CopyFailed(self._message(f"it redirects to {target}, which was not asked. Give that if it is right."))
        if response.status != 200:
            hint = ". Check the token (--marquez-token)." if response.status in (401, 403) else ""
            raise CopyFailed(self._message(describe(response, body).rstrip(".") + hint))
        if (withheld := response.headers.get(WITHHELD_HEADER)) and not self._has_warned:
            self._has_warned = True
            self._warn_of_changes(is_limited="names" in withheld)
        try:
            return _parse_page(body)
        except (msgspec.DecodeError, RecursionError) as error:
            raise CopyFailed(self._message(f"{EVENTS_ROUTE} does not answer as Marquez's API does: {error}")) from None

    def _warn_of_changes(self, *, is_limited: bool) -> None:
        left_out = ", and whatever it may not read is left out" if is_limited else ""
        self._notify(
            f"warning: {self.url}: with this token, secrets in events arrive as ***{left_out}. "
            "For an exact copy, start again in an empty store with the token of an admin of all namespaces."
        )

    def _message(self, text: str) -> str:
        """A server may quote the token that it refuses."""
        return f"{self.url}: {text.replace(self._token, '[token]') if self._token else text}"
