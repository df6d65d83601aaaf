"""What the parts of a run share: its options, PostgreSQL, and the files and stores that are kept between runs."""

import argparse
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import TypeVar

import msgspec

from benchmarks import workload
from benchmarks.stores import Import, Store, analyze
from benchmarks.table import note
from tests.support.postgres import Postgres
from tests.support.server import ROOT

Work = TypeVar("Work")

DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}
_ROOM_FOR_AN_EVENT = 6000  # bytes, in its file and in a store


def events_in(days: range) -> int:
    return len(days) * workload.EVENTS_PER_DAY


def _fingerprint(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


class Bench(ExitStack):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self.options = options
        self.repeats = range(options.repeats)
        self.read_repeats = range(options.read_repeats)
        self.load_at_start = os.getloadavg()[0]
        self.home: Path = options.home.absolute()
        self.home.mkdir(parents=True, exist_ok=True)
        self.days = range(options.days)
        self.large_days = range(ceil(options.large / workload.EVENTS_PER_DAY))
        # The small history is the end of the large one, so that a question about recent days has one answer on both.
        self.small_days = self.large_days[-ceil(options.small / workload.EVENTS_PER_DAY) :]
        self._on_postgres: dict[range, Store] = {}

    @cached_property
    def postgres(self) -> Postgres:
        server = Postgres(durable=True)
        self.callback(server.close)
        return server

    @cached_property
    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="scratch-", dir=self.home)))

    def chosen(self, works: dict[str, Work]) -> list[tuple[str, Work]]:
        """Those whose title `--only` picks."""
        return [(title, work) for title, work in works.items() if self.options.only.lower() in title.lower()]

    def _name(self, days: range) -> str:
        return f"days-{days.start}-{days.stop}{'-random' * self.options.random_run_ids}"

    def _place(self, kind: str, days: range, fingerprint: str) -> Path:
        """Where a file or store is kept. One that other code made is deleted."""
        place = self.home / kind / f"{self._name(days)}.{fingerprint}"
        place.parent.mkdir(exist_ok=True)
        for outdated in set(place.parent.glob(f"{self._name(days)}.*")) - {place}:
            shutil.rmtree(outdated) if outdated.is_dir() else outdated.unlink()
        return place

    def file(self, days: range) -> Path:
        """The workload as JSON Lines."""
        file = self._place("events", days, _fingerprint(Path(workload.__file__)) + ".jsonl")
        if not file.exists():
            if shutil.disk_usage(self.home).free < (needed := events_in(days) * _ROOM_FOR_AN_EVENT):
                raise SystemExit(f"{events_in(days):,} events need {needed / 10**9:.1f} GB free in {self.home}.")
            note(f"writing {events_in(days):,} events")
            draft = file.with_suffix(".draft")
            with draft.open("wb") as lines:
                events = workload.generate_events(days, random_run_ids=self.options.random_run_ids)
                lines.writelines(msgspec.json.encode(event) + b"\n" for event in events)
            draft.rename(file)
        return file

    @contextmanager
    def empty_store(self, database: str | None = None) -> Iterator[Store]:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.home) as folder:
            on_postgres = (database or self.options.database) == "postgres"
            store = Store(Path(folder), self.postgres.create_database() if on_postgres else None)
            if on_postgres:
                store.create()
            else:
                shutil.copytree(self._blank_store.folder, folder, dirs_exist_ok=True)
            yield store

    @cached_property
    def _blank_store(self) -> Store:
        store = Store(Path(self.enter_context(tempfile.TemporaryDirectory(prefix="scratch-", dir=self.home))))
        store.create()
        return store

    def _kept_folder(self, days: range) -> Path:
        migrations = sorted(ROOT.glob("graphapp/migrations/0*.py"))
        return self._place("stores", days, _fingerprint(Path(workload.__file__), *migrations))

    def fill_store(self, days: range) -> Import:
        """Import afresh the store that `store` gives."""
        file = self.file(days)
        note(f"importing {events_in(days):,} events")
        if self.options.database == "postgres":
            store = self._on_postgres[days] = self.enter_context(self.empty_store())
            measured = store.ingest(file, events_in(days))
            analyze(store.url)
            return measured
        folder = self._kept_folder(days)
        shutil.rmtree(folder, ignore_errors=True)
        draft = Store(folder.with_suffix(".draft"))
        shutil.copytree(self._blank_store.folder, draft.folder)
        measured = draft.ingest(file, events_in(days))
        draft.folder.rename(folder)
        return measured

    def store(self, days: range) -> Store:
        """A store of those days, which must not be changed. On SQLite it is kept for later runs."""
        if self.options.database == "postgres":
            if days not in self._on_postgres:
                self.fill_store(days)
            return self._on_postgres[days]
        if not self._kept_folder(days).exists():
            self.fill_store(days)
        return Store(self._kept_folder(days))
