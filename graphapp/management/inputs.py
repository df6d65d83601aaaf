"""Reads the files that a command was given, under a progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.conf import settings
from rich.progress import DownloadColumn, Progress, TaskID

from graphapp.events.files import list_files, read_path, read_stream
from graphapp.events.records import Item
from graphapp.management.terminal import progress_bar

STANDARD_INPUT = "-"
SENDER = "command line"


@contextmanager
def reading(names: list[str]) -> Iterator[Iterator[Item]]:
    with progress_bar(DownloadColumn()) as progress:
        total = None if STANDARD_INPUT in names or progress.disable else _total_size(names)
        yield _items(names, progress, progress.add_task("Importing", total=total))


def _total_size(names: list[str]) -> int:
    return sum(file.stat().st_size for name in names for file in list_files(Path(name)) if file.is_file())


def _items(names: list[str], progress: Progress, task: TaskID) -> Iterator[Item]:
    for name in names:
        if name == STANDARD_INPUT:
            yield from read_stream(sys.stdin.buffer, "standard input", settings.LINEAGE_LIMITS)
        else:
            yield from read_path(Path(name), settings.LINEAGE_LIMITS, partial(progress.advance, task))
