"""Our side: a store, and the real command line on it."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from benchmarks.processes import MemoryWatch, finish, running, wait_until_idle
from tests.support.server import Process, Server

_EVENTS_WORTH_SAVING = 5000  # as in graphapp.operations.health_upkeep

Settings = dict[str, str] | None


class Import(NamedTuple):
    seconds: float  # from the start of the command to its end
    peak_megabytes: float


def postgres_bytes(url: str) -> int:
    """Tables and indexes, without the system's catalogues or the write-ahead log."""
    with psycopg.connect(url) as connection:
        size = "SELECT SUM(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables"
        return connection.execute(size).fetchall()[0][0]


def analyze(url: str) -> None:
    """What PostgreSQL would do by itself a minute after an import."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


@dataclass
class Store:
    folder: Path
    url: str | None = None  # PostgreSQL's

    def start(self, *arguments: object, kind: type[Process] = Process, env: Settings = None, **options: Any) -> Any:
        settings = {"LINEAGE_DATABASE_URL": self.url or "", **(env or {})}
        return kind(*arguments, data_dir=self.folder, env=settings, **options)

    def create(self) -> None:
        finish(self.start("rebuild"))

    def ingest(self, file: Path, events: int) -> Import:
        started = time.perf_counter()
        command = self.start("ingest", file)
        with MemoryWatch(command.process.pid) as memory:
            output = finish(command)
            seconds = time.perf_counter() - started
        if f"{events:,} new, 0 duplicate, 0 rejected" not in output:
            raise SystemExit(f"The import of {events:,} events said: {output}")
        return Import(seconds, memory.peak)

    @contextmanager
    def serving(self, env: Settings = None) -> Iterator[Server]:
        with running(self.start("serve", "--port", 0, kind=Server, env=env)) as server:
            wait_until_idle(server.process.pid)
            yield server

    def await_saved_health(self) -> float:
        """Serve until the worker has judged the store's health and saved it. Returns the seconds that took."""
        if not self._is_health_due():
            return 0
        self.execute("DELETE FROM graphapp_lease")  # or the worker would first rest for two minutes
        started = time.perf_counter()
        with self.serving():
            while self._is_health_due():
                time.sleep(0.2)
            return time.perf_counter() - started

    def _is_health_due(self) -> bool:
        saved = "SELECT COALESCE(MAX(last_event), 0) FROM graphapp_savedhealth"
        return self.fetch(f"SELECT COALESCE(MAX(id), 0) - ({saved}) FROM graphapp_event")[0][0] >= _EVENTS_WORTH_SAVING

    def _connect(self) -> Any:
        if self.url:
            return psycopg.connect(self.url, autocommit=True)
        return closing(sqlite3.connect(self._file, isolation_level=None))

    @contextmanager
    def connected(self) -> Iterator[Callable[[str], list[Any]]]:
        """Gives a `fetch` that keeps its connection."""
        with self._connect() as connection:
            yield lambda query: connection.execute(query).fetchall()

    def fetch(self, query: str) -> list[Any]:
        with self.connected() as fetch:
            return fetch(query)

    def execute(self, statement: str) -> None:
        with self._connect() as connection:
            connection.execute(statement)

    def count_events(self) -> int:
        return self.fetch("SELECT COUNT(*) FROM graphapp_event")[0][0]

    def disk_bytes(self) -> int:
        if self.url:
            return postgres_bytes(self.url)
        return sum(file.stat().st_size for file in self.folder.glob(f"{self._file.name}*"))

    @property
    def _file(self) -> Path:
        return self.folder / "lineage.sqlite3"
