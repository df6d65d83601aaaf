"""An HTTP client that takes little of the cores that it shares with the server."""

import http.client
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import msgspec

from tests.support.server import Server

EVENTS_ROUTE = "/api/v1/lineage"
BATCH_ROUTE = "/api/v1/lineage/batch"
_MOST_TURNS_A_REPEAT = 5
_ENOUGH_MILLISECONDS = 600

Headers = Mapping[str, str] | None


class Reply(NamedTuple):
    status: int
    body: bytes
    milliseconds: float


class Client:
    """One kept-alive connection."""

    def __init__(self, url: str, headers: Headers = None) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._headers = {"Content-Type": "application/json", **(headers or {})}

    def request(self, method: str, path: str, body: bytes | None = None) -> Reply:
        started = time.perf_counter()
        self._connection.request(method, path, body, self._headers)
        response = self._connection.getresponse()
        content = response.read()
        return Reply(response.status, content, 1000 * (time.perf_counter() - started))

    def demand(self, method: str, path: str, body: bytes | None = None) -> Reply:
        reply = self.request(method, path, body)
        if reply.status not in (200, 201):
            raise SystemExit(f"{method} {path} gave {reply.status}: {reply.body[:500].decode(errors='replace')}")
        return reply

    def get(self, path: str, query: Mapping[str, object] | None = None) -> Reply:
        return self.demand("GET", f"{path}?{urlencode(query or {})}")

    def post_batch(self, events: Iterable[bytes]) -> Reply:
        return self.demand("POST", BATCH_ROUTE, b"[%s]" % b",".join(events))


class ColdClient(Client):
    """Moves the store's revision before each question, which voids every cache of answers."""

    def __init__(self, server: Server, stored_event: bytes, headers: Headers = None, writer: Headers = None) -> None:
        super().__init__(server.url, headers)
        self._stored_event, self._writer = stored_event, Client(server.url, writer)

    def ask(self, path: str, query: Mapping[str, object] | None = None) -> Reply:
        before = self._revision()
        self._writer.demand("POST", EVENTS_ROUTE, self._stored_event)
        if self._revision() == before:
            raise SystemExit("Sending a stored event again no longer moves the revision, so caches would stay warm.")
        return self.get(path, query)

    def _revision(self) -> object:
        return msgspec.json.decode(self._writer.get("/api/v1/revision").body)["revision"]


def medians_in_turns(clients: list[ColdClient], path: str, query: Mapping[str, object], repeats: int) -> list[float]:
    """Milliseconds for each server. Turns spread the machine's noise over all, and a quick question takes more."""
    for client in clients:
        client.ask(path, query)  # loads the code
    taken: list[list[float]] = [[] for _ in clients]
    for turn in range(_MOST_TURNS_A_REPEAT * repeats):
        if turn >= repeats and sum(taken[0]) > _ENOUGH_MILLISECONDS:
            break
        for client, times in zip(clients, taken, strict=True):
            times.append(client.ask(path, query).milliseconds)
    return [median(times) for times in taken]


def first_line(file: Path) -> bytes:
    with file.open("rb") as lines:
        return lines.readline()
