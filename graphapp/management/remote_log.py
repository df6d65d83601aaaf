"""Reads another server's log, for `export --url`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import count
from urllib.parse import quote

from graphapp.events.flat.rows import FlatRow
from graphapp.operations.export.log_export import LogSelection
from graphapp.operations.imports.marquez_client import WITHHELD_HEADER
from graphapp.queries.log_selection import NEXT_HEADER
from graphapp.util.times import format_time
from lineage_viewer.client.errors import NotFound
from lineage_viewer.client.server import Server

PAGE_ROWS = 20_000


class RemoteLog:
    def __init__(self, server: Server, selection: LogSelection, warn: Callable[[str], None]) -> None:
        self._server, self._namespaces, self._warn = server, selection.namespaces, warn
        times = {"from": selection.since, "to": selection.until}
        self._asked = {name: format_time(time) for name, time in times.items() if time is not None}

    def opened(self) -> AbstractContextManager[None]:
        return nullcontext()

    def known_namespaces(self) -> set[str]:
        known = set()
        for namespace in self._namespaces:
            with suppress(NotFound):
                self._server.get(f"/namespaces/{quote(namespace, safe='')}")
                known.add(namespace)
        return known

    def lines(self) -> Iterator[bytes]:
        after = None
        while True:
            page = self._server.get(
                "/export", {**self._asked, "namespace": self._namespaces, "after": after, "reveal": True}
            )
            if page.headers.get_content_type() != "application/x-ndjson":
                raise page.not_ours("it is not JSON Lines")
            if after is None and (withheld := page.headers.get(WITHHELD_HEADER)):
                what = withheld.replace(",", " and")
                self._warn(f"the server withholds {what}: only an admin of all namespaces gets events as sent")
            yield page.body
            if (after := page.headers.get(NEXT_HEADER)) is None:
                return

    def rows(self) -> Iterator[FlatRow]:
        for offset in count(0, PAGE_ROWS):
            asked = {**self._asked, "namespace": self._namespaces, "offset": offset, "limit": PAGE_ROWS}
            page = self._server.get("/lineage/rows", asked).decoded(dict[str, list[FlatRow]])["rows"]
            yield from page
            if len(page) < PAGE_ROWS:
                return
