"""Follows the files under a folder. It polls, because network and container mounts send no notifications."""

import logging
import os
import stat
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from graphapp.events.files.options import DEFAULT_OPTIONS, ReadOptions
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.records import Item
from graphapp.ingest.report import Report
from graphapp.models.bookmarks import WatchedFile
from graphapp.models.db import sql
from graphapp.operations.imports.growing_file import GrowingFile
from graphapp.operations.imports.resumable import import_and_save_place
from graphapp.util.ids import content_key
from graphapp.util.text import path_text

logger = logging.getLogger(__name__)

FILES_PER_SAVE = 500
# Nothing shows that an archive or a table is complete, other than that it has stopped changing.
SETTLE_SECONDS = 2
STALLED_SECONDS = 60


class Look(NamedTuple):
    """What changes when a file does."""

    inode: str
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Look":
        return cls(str(status.st_ino), status.st_size, status.st_mtime_ns)


class Place(NamedTuple):
    look: Look
    read_bytes: int
    read_lines: int
    fingerprint: int

    def columns(self) -> dict[str, Any]:
        columns = self._asdict()
        return columns.pop("look")._asdict() | columns


class Watch:
    def __init__(
        self, folder: Path, on_report: Callable[[Report], None], options: ReadOptions = DEFAULT_OPTIONS
    ) -> None:
        self._options = options
        self.folder = folder.absolute()
        self.listing_seconds = 0.0
        self._on_report = on_report
        self._folder_key = content_key(os.fsencode(self.folder))
        self._places: dict[int, Place] | None = None
        self._waiting: dict[str, tuple[Look, float]] = {}
        self._warned: set[str] = set()
        self._troubles: set[str] = set()

    def poll(self) -> None:
        """Import what is new. After a database error, nothing is lost: the next call goes on."""
        places = self._places = self._load_places() if self._places is None else self._places
        self._troubles = set()
        started = time.monotonic()
        files = {self._key(path): (path, look) for path, look in self._list(str(self.folder), frozenset())}
        changed = sorted(path for key, (path, look) in files.items() if key not in places or places[key].look != look)
        self.listing_seconds = time.monotonic() - started

        # A rotated file has a new name, and may have got its last lines since it was last read.
        by_inode = {place.look.inode: place for place in places.values()} if changed else {}
        for paths in sql.chunks(changed, FILES_PER_SAVE):
            self._import(paths, places, by_inode)
        if files and not self._troubles:  # an empty folder may be a disk that is not mounted yet
            for gone in sql.chunks(places.keys() - files.keys(), FILES_PER_SAVE):
                WatchedFile.objects.filter(id__in=gone).delete()
                for key in gone:
                    del places[key]
        self._note_unfinished(files, places)
        for trouble in sorted(self._troubles - self._warned):
            logger.warning("%s", trouble)
        self._warned = self._troubles

    def _import(self, paths: list[str], places: dict[int, Place], by_inode: dict[str, Place]) -> None:
        reached: dict[int, Place] = {}

        def save_places() -> None:
            WatchedFile.objects.filter(id__in=reached).delete()
            WatchedFile.objects.bulk_create(
                WatchedFile(id=key, folder_key=self._folder_key, **place.columns()) for key, place in reached.items()
            )

        items = (item for path in paths for item in self._read(path, places, by_inode, reached))
        first = next(items, None)
        if first is not None or reached:
            sender = f"watch {path_text(self.folder)}"
            report = import_and_save_place(chain([first] if first else [], items), sender, save_places, Report())
            places.update(reached)
            self._on_report(report)

    def _read(
        self, path: str, places: dict[int, Place], by_inode: dict[str, Place], reached: dict[int, Place]
    ) -> Iterator[Item]:
        key = self._key(path)
        try:
            with open(path, "rb") as stream:
                look = Look.of(os.fstat(stream.fileno()))
                file = GrowingFile(stream, path_text(path), look.size, settings.LINEAGE_LIMITS, self._options.encoding)
                start, lines = _resume_at(file, look, by_inode.get(look.inode), places.get(key))
                if file.reads_in_parts:
                    end = file.finished_end(start)
                    items = file.items_between(start, end, lines)
                elif start == look.size or self._unchanged_seconds(path, look) >= SETTLE_SECONDS:
                    end = look.size
                    items = file.all_items() if start < end else iter(())
                else:
                    return
                # Taken first, so that a file which is rewritten during the read does not pass for read.
                fingerprint = file.fingerprint(end)
                yield from with_job_namespace(items, self._options.job_namespace)
                reached[key] = Place(look, end, file.lines_read, fingerprint)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._troubles.add(f"Cannot read {path_text(path)!r}: {error.strerror}")

    def _list(self, path: str, ancestors: frozenset[tuple[int, int]]) -> Iterator[tuple[str, Look]]:
        """Hidden files are passed over: they are the drafts of editors and of copying tools."""
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino)
            if stat.S_ISREG(status.st_mode):
                if not path.startswith(str(settings.DATABASES["default"]["NAME"])):
                    yield path, Look.of(status)
            elif stat.S_ISDIR(status.st_mode) and identity not in ancestors:
                if ancestors and os.path.samefile(path, settings.DATA_DIR):
                    return
                ancestors |= {identity}
                for name in os.listdir(path):
                    if not name.startswith("."):
                        yield from self._list(f"{path}/{name}", ancestors)
        except OSError as error:
            if not (ancestors and isinstance(error, FileNotFoundError)):
                self._troubles.add(f"Cannot read {path_text(path)!r}: {error.strerror}")

    def _note_unfinished(self, files: dict[int, tuple[str, Look]], places: dict[int, Place]) -> None:
        unfinished = set()
        for key, (path, look) in files.items():
            place = places.get(key)
            if place is None or place.look != look:
                unfinished.add(path)
            elif place.read_bytes < look.size:
                unfinished.add(path)
                if self._unchanged_seconds(path, look) >= STALLED_SECONDS:
                    self._troubles.add(
                        f"Still waiting for the rest of {path_text(path)!r}, line {place.read_lines + 1}"
                    )
        self._waiting = {path: since for path, since in self._waiting.items() if path in unfinished}

    def _unchanged_seconds(self, path: str, look: Look) -> float:
        """By our own clock, as the writer's may differ."""
        if path not in self._waiting or self._waiting[path][0] != look:
            self._waiting[path] = look, time.monotonic()
        return time.monotonic() - self._waiting[path][1]

    def _key(self, path: str) -> int:
        return content_key(b"%d %s" % (self._folder_key, os.fsencode(path)))

    def _load_places(self) -> dict[int, Place]:
        rows = WatchedFile.objects.filter(folder_key=self._folder_key).values_list(
            "id", *Look._fields, *Place._fields[1:]
        )
        return {row[0]: Place(Look(*row[1:4]), *row[4:]) for row in rows}


def _resume_at(file: GrowingFile, look: Look, *candidates: Place | None) -> tuple[int, int]:
    """The bytes and lines to pass over: those of an earlier read, if the file still starts with them."""
    for place in filter(None, candidates):
        if place.read_bytes <= look.size and file.fingerprint(place.read_bytes) == place.fingerprint:
            return place.read_bytes, place.read_lines
    return 0, 0
