"""The threads that a server runs for `--watch`."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import DatabaseError, InterfaceError, connection

from graphapp.events.files.options import ReadOptions
from graphapp.ingest.receiving.report import Report
from graphapp.operations.imports.watching import Watch

logger = logging.getLogger(__name__)
POLL_SECONDS = 0.5
# A large folder is listed less often, so that listing takes about a tenth of the time at most.
REST_PER_LISTING_SECOND = 9
STOP_SECONDS = 2


@contextmanager
def watching(folders: list[str], on_report: Callable[[Report], None], options: ReadOptions) -> Iterator[None]:
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_follow, args=(Watch(folder, on_report, options), stopping), name="watch", daemon=True)
        for folder in {Path(name).absolute() for name in folders}
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join(STOP_SECONDS)  # cutting an import short is safe: a place is saved only with its events


def _follow(watch: Watch, stopping: threading.Event) -> None:
    failing = False
    while not stopping.is_set():
        try:
            watch.poll()
            failing = False
        except Exception as error:
            if not failing:
                expected = isinstance(error, DatabaseError | InterfaceError)
                logger.warning(
                    "Cannot import from %s, and will keep trying: %s", watch.folder, error, exc_info=not expected
                )
            failing = True
            connection.close()
        stopping.wait(max(POLL_SECONDS, REST_PER_LISTING_SECOND * watch.listing_seconds))
    connection.close()
