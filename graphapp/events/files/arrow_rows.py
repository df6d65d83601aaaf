"""Flat rows in Parquet and in Arrow IPC, which a child process decodes."""

import multiprocessing
import re
import tempfile
from collections.abc import Iterator
from functools import partial

from graphapp.events.files.arrow_reader import ARROW_FILE, ARROW_STREAM, PARQUET, decode_rows, too_large
from graphapp.events.files.empty_inputs import WHOLE_FILE, Outcome
from graphapp.events.files.window import Damaged, Window
from graphapp.events.limits import Limits
from graphapp.events.records import Unreadable
from graphapp.util.child_process import ChildDied, produced_in_child

_MAGIC = {
    PARQUET: re.compile(rb"PAR1"),
    ARROW_FILE: re.compile(rb"ARROW1"),
    ARROW_STREAM: re.compile(rb"\xff\xff\xff\xff...\0.\0\0\0", re.DOTALL),
}


def columnar_kind(head: bytes) -> str | None:
    return next((kind for kind, magic in _MAGIC.items() if magic.match(head)), None)


def read_arrow_rows(window: Window, kind: str, name: str, limits: Limits) -> Iterator[Outcome]:
    # The child needs a file of its own: the bytes may come from an archive, a pipe or the database.
    with tempfile.NamedTemporaryFile(prefix="lineage-rows-") as copy:
        try:
            for chunk in window.rest():
                copy.write(chunk)
            copy.flush()
            multiprocessing.set_forkserver_preload([f"{__package__}.arrow_preload"])
            with produced_in_child(partial(decode_rows, copy.name, kind, name, limits), "forkserver") as decoded:
                for outcomes in decoded:
                    yield from outcomes
        except Damaged as damage:
            yield Unreadable(name, WHOLE_FILE, str(damage))
        except ChildDied:
            yield Unreadable(name, WHOLE_FILE, f"the process that read it died: it is corrupt, or {too_large(limits)}")
