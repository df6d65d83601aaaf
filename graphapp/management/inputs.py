"""Reads the files that a command was given, under a progress bar."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from rich.progress import DownloadColumn, Progress, TaskID

from graphapp.events.files import list_files, read_path, read_stream
from graphapp.events.files.encoding import checked_encoding
from graphapp.events.files.options import DEFAULT_OPTIONS, ReadOptions
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE
from graphapp.events.records import Item
from graphapp.management.terminal import progress_bar
from graphapp.util.text import storable

STANDARD_INPUT = "-"
SENDER = "command line"


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--job-namespace",
        type=_namespace,
        default=DEFAULT_JOB_NAMESPACE,
        metavar="NAMESPACE",
        help="for flat rows: the namespace of their jobs, and of datasets with no instance (default: %(default)s)",
    )
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="the encoding of text that is not Unicode, such as windows-1250; without it, such text is refused",
    )


def read_options(arguments: dict[str, Any]) -> ReadOptions:
    return ReadOptions(arguments["job_namespace"], arguments["encoding"] or "")


def _encoding(name: str) -> str:
    try:
        return checked_encoding(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _namespace(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("a namespace cannot be empty")
    return storable(text)


@contextmanager
def reading(names: list[str], options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Iterator[Item]]:
    with progress_bar(DownloadColumn()) as progress:
        total = None if STANDARD_INPUT in names or progress.disable else total_size(names)
        items = _items(names, options.encoding, progress, progress.add_task("Importing", total=total))
        yield with_job_namespace(items, options.job_namespace)


def total_size(names: list[str]) -> int:
    return sum(file.stat().st_size for name in names for file in list_files(Path(name)) if file.is_file())


def _items(names: list[str], encoding: str, progress: Progress, task: TaskID) -> Iterator[Item]:
    for name in names:
        if name == STANDARD_INPUT:
            yield from read_stream(sys.stdin.buffer, "standard input", settings.LINEAGE_LIMITS, encoding=encoding)
        else:
            yield from read_path(Path(name), settings.LINEAGE_LIMITS, partial(progress.advance, task), encoding)
