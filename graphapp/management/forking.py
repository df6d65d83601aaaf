"""Produce values in a child process, on another core, while this one uses them."""

import fcntl
import gc
import os
import pickle
import select
import signal
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import IO, NoReturn, TypeVar

from django.core.management import CommandError

Value = TypeVar("Value")
_PIPE_BYTES = 1024 * 1024


@contextmanager
def produced_in_child(produce: Callable[[], Iterable[Value]]) -> Iterator["Produced[Value]"]:
    """The child keeps one value ahead. It must not use the database, and this process must have no other thread."""
    reading, writing = os.pipe()
    with suppress(AttributeError, OSError):  # only Linux has it
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    gc.collect()  # or both would keep the garbage, which is 20 MB after migrating a new store
    child = os.fork()
    if not child:
        os.close(reading)
        _send(produce, writing)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            yield Produced(pipe)
    finally:
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)


def _leave(*signal_and_frame: object) -> NoReturn:
    raise SystemExit  # which lets a progress bar give the terminal its cursor back


def _send(produce: Callable[[], Iterable[Value]], descriptor: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the parent, which ends this
        signal.signal(signal.SIGTERM, _leave)
        with open(descriptor, "wb") as pipe:
            failure = None
            try:
                for value in produce():
                    pipe.writelines(_pickled((True, value)))
                    pipe.flush()
                    del value
            except Exception as error:
                error.add_note(traceback.format_exc())
                failure = error
            pickle.dump((False, failure), pipe)
    finally:
        os._exit(0)  # the parent's connections and exit handlers are not ours to run


def _pickled(value: object) -> list[bytes]:
    """Whole before it is written, since writing waits for the parent. In pieces, which fragment the heap less."""
    pieces: list[bytes] = []
    pickle.dump(value, SimpleNamespace(write=pieces.append), pickle.HIGHEST_PROTOCOL)
    return pieces


class Produced(Iterator[Value]):
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._has_ended = pipe, False

    def __next__(self) -> Value:
        if self._has_ended:
            raise StopIteration
        try:
            is_value, content = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            raise CommandError("The process that reads the files was ended. Run the command again.") from None
        if is_value:
            return content
        self._has_ended = True
        raise StopIteration if content is None else content

    def next_is_ready(self) -> bool:
        return bool(select.select([self._pipe], [], [], 0)[0])
