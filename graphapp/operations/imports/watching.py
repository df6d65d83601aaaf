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
from graphapp.ingest.receiving.report import Report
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


class FileStatus(NamedTuple):
    """What changes when a file does."""

    inode: str
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStatus":
        return cls(str(status.st_ino), status.st_size, status.st_mtime_ns)


class Bookmark(NamedTuple):
    file_status: FileStatus
    read_bytes: int
    read_lines: int
    fingerprint: int

    def columns(self) -> dict[str, Any]:
        columns = self._asdict()
        return columns.pop("file_status")._asdict() | columns


class Watch:
    def __init__(
        self, folder: Path, on_report: Callable[[Report], None], options: ReadOptions = DEFAULT_OPTIONS
    ) -> None:
        self._options = options
        self.folder = folder.absolute()
        self.listing_seconds = 0.0
        self._on_report = on_report
        self._folder_key = content_key(os.fsencode(self.folder))
        self._bookmarks: dict[int, Bookmark] | None = None
        self._waiting: dict[str, tuple[FileStatus, float]] = {}
        self._warned: set[str] = set()
        self._troubles: set[str] = set()

    def poll(self) -> None:
        """Import what is new. After a database error, nothing is lost: the next call goes on."""
        bookmarks = self._bookmarks = self._load_bookmarks() if self._bookmarks is None else self._bookmarks
        self._troubles = set()
        started = time.monotonic()
        files = {
            self._key(path): (path, file_status) for path, file_status in self._list(str(self.folder), frozenset())
        }
        changed = sorted(
            path
            for key, (path, file_status) in files.items()
            if key not in bookmarks or bookmarks[key].file_status != file_status
        )
        self.listing_seconds = time.monotonic() - started

        # A rotated file has a new name, and may have got its last lines since it was last read.
        by_inode = {bookmark.file_status.inode: bookmark for bookmark in bookmarks.values()} if changed else {}
        for paths in sql.chunks(changed, FILES_PER_SAVE):
            self._import(paths, bookmarks, by_inode)
        if files and not self._troubles:  # an empty folder may be a disk that is not mounted yet
            for gone in sql.chunks(bookmarks.keys() - files.keys(), FILES_PER_SAVE):
                WatchedFile.objects.filter(id__in=gone).delete()
                for key in gone:
                    del bookmarks[key]
        self._note_unfinished(files, bookmarks)
        for trouble in sorted(self._troubles - self._warned):
            logger.warning("%s", trouble)
        self._warned = self._troubles

    def _import(self, paths: list[str], bookmarks: dict[int, Bookmark], by_inode: dict[str, Bookmark]) -> None:
        reached: dict[int, Bookmark] = {}

        def save_places() -> None:
            WatchedFile.objects.filter(id__in=reached).delete()
            WatchedFile.objects.bulk_create(
                WatchedFile(id=key, folder_key=self._folder_key, **bookmark.columns())
                for key, bookmark in reached.items()
            )

        items = (item for path in paths for item in self._read(path, bookmarks, by_inode, reached))
        first = next(items, None)
        if first is not None or reached:
            sender = f"watch {path_text(self.folder)}"
            report = import_and_save_place(chain([first] if first else [], items), sender, save_places, Report())
            bookmarks.update(reached)
            self._on_report(report)

    def _read(
        self, path: str, bookmarks: dict[int, Bookmark], by_inode: dict[str, Bookmark], reached: dict[int, Bookmark]
    ) -> Iterator[Item]:
        key = self._key(path)
        try:
            with open(path, "rb") as stream:
                file_status = FileStatus.of(os.fstat(stream.fileno()))
                file = GrowingFile(
                    stream, path_text(path), file_status.size, settings.LINEAGE_LIMITS, self._options.encoding
                )
                start, lines = _resume_at(file, file_status, by_inode.get(file_status.inode), bookmarks.get(key))
                if file.reads_in_parts:
                    end = file.finished_end(start)
                    items = file.items_between(start, end, lines)
                elif start == file_status.size or self._unchanged_seconds(path, file_status) >= SETTLE_SECONDS:
                    end = file_status.size
                    items = file.all_items() if start < end else iter(())
                else:
                    return
                # Taken first, so that a file which is rewritten during the read does not pass for read.
                fingerprint = file.fingerprint(end)
                yield from with_job_namespace(items, self._options.job_namespace)
                reached[key] = Bookmark(file_status, end, file.lines_read, fingerprint)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._troubles.add(f"Cannot read {path_text(path)!r}: {error.strerror}")

    def _list(self, path: str, ancestors: frozenset[tuple[int, int]]) -> Iterator[tuple[str, FileStatus]]:
        """Hidden files are passed over: they are the drafts of editors and of copying tools."""
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino)
            if stat.S_ISREG(status.st_mode):
                if not path.startswith(str(settings.DATABASES["default"]["NAME"])):
                    yield path, FileStatus.of(status)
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

    def _note_unfinished(self, files: dict[int, tuple[str, FileStatus]], bookmarks: dict[int, Bookmark]) -> None:
        unfinished = set()
        for key, (path, file_status) in files.items():
            bookmark = bookmarks.get(key)
            if bookmark is None or bookmark.file_status != file_status:
                unfinished.add(path)
            elif bookmark.read_bytes < file_status.size:
                unfinished.add(path)
                if self._unchanged_seconds(path, file_status) >= STALLED_SECONDS:
                    self._troubles.add(
                        f"Still waiting for the rest of {path_text(path)!r}, line {bookmark.read_lines + 1}"
                    )
        self._waiting = {path: since for path, since in self._waiting.items() if path in unfinished}

    def _unchanged_seconds(self, path: str, file_status: FileStatus) -> float:
        """By our own clock, as the writer's may differ."""
        if path not in self._waiting or self._waiting[path][0] != file_status:
            self._waiting[path] = file_status, time.monotonic()
        return time.monotonic() - self._waiting[path][1]

    def _key(self, path: str) -> int:
        return content_key(b"%d %s" % (self._folder_key, os.fsencode(path)))

    def _load_bookmarks(self) -> dict[int, Bookmark]:
        return {
            row.id: Bookmark(
                FileStatus(row.inode, row.size, row.modified_ns), row.read_bytes, row.read_lines, row.fingerprint
            )
            for row in WatchedFile.objects.filter(folder_key=self._folder_key)
        }


def _resume_at(file: GrowingFile, file_status: FileStatus, *candidates: Bookmark | None) -> tuple[int, int]:
    """The bytes and lines to pass over: those of an earlier read, if the file still starts with them."""
    for bookmark in filter(None, candidates):
        if bookmark.read_bytes <= file_status.size and file.fingerprint(bookmark.read_bytes) == bookmark.fingerprint:
            return bookmark.read_bytes, bookmark.read_lines
    return 0, 0
