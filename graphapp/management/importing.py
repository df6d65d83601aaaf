"""Imports the files that a command was given."""

import gc
import os
import threading
from collections.abc import Generator
from contextlib import closing

from django.core.management import CommandError

from graphapp.events.files.options import ReadOptions
from graphapp.events.limits import MEGABYTE
from graphapp.ingest.receiving.importer import Batch, batches, import_batches
from graphapp.ingest.receiving.report import Report
from graphapp.management import inputs
from graphapp.models.db.whole_store import checkpoint_rarely
from graphapp.util.child_process import ChildDied, produced_in_child

_WORTH_A_SECOND_PROCESS = 8 * MEGABYTE


def import_files(names: list[str], options: ReadOptions) -> Report:
    """Parsing is half the work, so for a large input another process does it while this one writes."""

    def parsed() -> Generator[Batch, None, None]:
        with inputs.reading(names, options) as items:
            yield from batches(items)

    can_fork = (os.cpu_count() or 1) > 1 and threading.active_count() == 1
    is_large = inputs.STANDARD_INPUT not in names and inputs.total_size(names) > _WORTH_A_SECOND_PROCESS
    if is_large:
        checkpoint_rarely()
    if not (can_fork and is_large):
        with closing(parsed()) as in_turn:
            return import_batches(in_turn, inputs.SENDER, Report())
    gc.collect()  # or both processes would keep the garbage, which is 20 MB after migrating a new store
    try:
        with produced_in_child(lambda: map(Batch.pack, parsed()), "fork") as ahead:
            return import_batches(map(Batch.unpack, ahead), inputs.SENDER, Report())
    except ChildDied:
        raise CommandError("The process that reads the files was ended. Run the command again.") from None
