"""Read a file or a folder of files."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from graphapp.events.files.empty_inputs import WHOLE_FILE, Outcome, judge_collection, settle
from graphapp.events.files.streams import read_outcomes
from graphapp.events.limits import Limits
from graphapp.events.records import Item, Unreadable
from graphapp.util.text import path_text

OnBytes = Callable[[int], object]


def list_files(path: Path) -> list[Path]:
    """The file itself, or all files under a folder in sorted order.

    A folder that cannot be listed stands for itself, so that reading it reports the cause.
    """
    return list(_walk(path, frozenset())) if os.path.isdir(path) else [path]


def read_path(path: Path, limits: Limits, on_bytes: OnBytes | None = None, encoding: str = "") -> Iterator[Item]:
    """The items of a file or folder. A folder's stray files are skipped, unless it has nothing else.

    `on_bytes` gets each further number of bytes read. They add up to the sizes of `list_files(path)`.
    """
    outcomes = (outcome for file in list_files(path) for outcome in _read_file(file, limits, on_bytes, encoding))
    if os.path.isdir(path):
        return settle(judge_collection(outcomes, path_text(path), "a folder"), stray_ok=False)
    return settle(outcomes, stray_ok=False)


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for entry in entries:
        if os.path.isdir(entry):
            yield from _walk(entry, ancestors | {real})
        elif os.path.isfile(entry):
            yield entry


def _read_file(path: Path, limits: Limits, on_bytes: OnBytes | None, encoding: str) -> Iterator[Outcome]:
    name = path_text(path)
    try:
        with _ReportingFile(path, on_bytes) as file, io.BufferedReader(file) as stream:
            yield from read_outcomes(stream, name, limits, encoding)
            file.report(file.size)
    except OSError as error:
        yield Unreadable(name, WHOLE_FILE, f"it cannot be read: {error.strerror or error}")


class _ReportingFile(io.FileIO):
    def __init__(self, path: Path, on_bytes: OnBytes | None) -> None:
        super().__init__(path)
        self.size = os.fstat(self.fileno()).st_size
        self._unreported = self.size
        self._on_bytes = on_bytes

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.report(count)
        return count

    def report(self, count: int) -> None:
        count = min(count, self._unreported)  # Parts of a zip are read twice.
        self._unreported -= count
        if count and self._on_bytes:
            self._on_bytes(count)
