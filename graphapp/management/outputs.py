"""Opens the place that a command writes its result to."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from django.core.management import CommandError

from graphapp.exchange.whole_file import drafting
from graphapp.management.terminal import printable

STANDARD_OUTPUT = "-"


@contextmanager
def writing(name: str) -> Iterator[BinaryIO]:
    """A file appears whole or not at all. When a pipe's reader leaves, the command ends quietly, as `cat` does."""
    try:
        if name == STANDARD_OUTPUT:
            # Not sys.stdout, whose buffer Python would try to flush again as it exits.
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                yield stream
        elif os.path.exists(name) and not os.path.isfile(name):  # a device or a named pipe cannot be replaced
            with open(name, "wb") as stream:
                yield stream
        else:
            with drafting(Path(name)) as draft, draft.open("wb") as stream:
                yield stream
    except BrokenPipeError:
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        place = "standard output" if name == STANDARD_OUTPUT else printable(name)
        raise CommandError(f"Cannot write to {place}: {error.strerror or error}") from None
