"""Opens the place that a command writes its result to."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from django.core.management import CommandError

from graphapp.operations.store_files import refuse_any_store, refuse_own_store
from graphapp.util.atomic_files import drafting
from graphapp.util.text import printable

STANDARD_OUTPUT = "-"


@contextmanager
def writing(name: str) -> Iterator[BinaryIO]:
    """A file appears whole or not at all. When a pipe's reader leaves, the command ends quietly, as `cat` does."""
    try:
        if name == STANDARD_OUTPUT or _is_standard_output(name):
            refuse_own_store(Path("/dev/stdout" if name == STANDARD_OUTPUT else name))
            # Not sys.stdout, whose buffer Python would try to flush again as it exits.
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                yield stream
        elif os.path.exists(name) and not os.path.isfile(name):  # a device or a named pipe cannot be replaced
            refuse_own_store(Path(name))
            with open(name, "wb") as stream:
                yield stream
        else:
            refuse_any_store(Path(name))
            with cleaning_up_on_sigterm(), drafting(Path(name)) as draft, draft.open("wb") as stream:
                yield stream
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        place = "standard output" if name == STANDARD_OUTPUT else printable(name)
        raise CommandError(f"Cannot write to {place}: {error.strerror or error}") from None


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """End by an exception, so that an unfinished file is deleted."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _is_standard_output(name: str) -> bool:
    """Such as /dev/stdout. To replace the file behind it would lose what the shell was told to append to."""
    with suppress(OSError):
        return os.path.samestat(os.stat(name), os.fstat(sys.stdout.fileno()))
    return False
