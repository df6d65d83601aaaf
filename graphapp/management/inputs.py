"""Reads the files that a command was given, under a progress bar."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.conf import settings
from rich.progress import DownloadColumn, Progress, TaskID

from graphapp.events.files import list_files, read_path, read_stream
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE
from graphapp.events.records import Item
from graphapp.events.text import storable
from graphapp.management.terminal import progress_bar

STANDARD_INPUT = "-"
SENDER = "command line"


def add_job_namespace_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--job-namespace",
        type=_namespace,
        default=DEFAULT_JOB_NAMESPACE,
        metavar="NAMESPACE",
        help="for flat rows: the namespace of their jobs, and of datasets with no instance (default: %(default)s)",
    )


def _namespace(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("a namespace cannot be empty")
    return storable(text)


@contextmanager
def reading(names: list[str], job_namespace: str = DEFAULT_JOB_NAMESPACE) -> Iterator[Iterator[Item]]:
    with progress_bar(DownloadColumn()) as progress:
        total = None if STANDARD_INPUT in names or progress.disable else total_size(names)
        yield with_job_namespace(_items(names, progress, progress.add_task("Importing", total=total)), job_namespace)


def total_size(names: list[str]) -> int:
    return sum(file.stat().st_size for name in names for file in list_files(Path(name)) if file.is_file())


def _items(names: list[str], progress: Progress, task: TaskID) -> Iterator[Item]:
    for name in names:
        if name == STANDARD_INPUT:
            yield from read_stream(sys.stdin.buffer, "standard input", settings.LINEAGE_LIMITS)
        else:
            yield from read_path(Path(name), settings.LINEAGE_LIMITS, partial(progress.advance, task))
