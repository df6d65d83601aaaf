"""Produce values in a child process while this one uses them."""

import fcntl
import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import IO, Literal, TypeVar

Value = TypeVar("Value")
_PIPE_BYTES = 2**20


class ChildDied(Exception):
    """The child ended without saying that it was done, as when the system kills it."""


@contextmanager
def produced_in_child(
    produce: Callable[[], Iterable[Value]], start_method: Literal["fork", "forkserver"]
) -> Iterator[Iterator[Value]]:
    """The child keeps one value ahead, and its exceptions are raised here. It must not use the database.

    With "fork" this process must have no other thread. With "forkserver", `produce` is pickled.
    """
    context = multiprocessing.get_context(start_method)
    reading, writing = context.Pipe(duplex=False)
    with suppress(AttributeError, OSError):  # only Linux has it
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    # As a file, since Connection.recv() copies a large value several times over.
    with reading, open(reading.fileno(), "rb", closefd=False) as pipe:
        with writing:
            child = context.Process(target=_send, args=(produce, reading, writing))  # type: ignore[attr-defined]
            child.start()
        try:
            yield _received(pipe)
        finally:
            child.terminate()
            child.join()


def _send(produce: Callable[[], Iterable[Value]], reading: Connection, writing: Connection) -> None:
    reading.close()  # so that sending fails once the parent has died
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the parent, which ends this
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # which lets a progress bar give the cursor back
    failure = None
    try:
        for value in produce():
            _write(writing, (True, value))
            del value  # or two would be in memory at once
    except Exception as error:
        error.add_note(traceback.format_exc())
        failure = error
    with suppress(BrokenPipeError):
        _write(writing, (False, failure))


def _write(writing: Connection, message: object) -> None:
    """It is pickled whole first, while the parent is still busy with the last."""
    with open(writing.fileno(), "wb", closefd=False) as pipe:
        pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))


def _received(pipe: IO[bytes]) -> Iterator[Value]:
    while True:
        try:
            is_value, content = pickle.load(pipe)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildDied from None
        if not is_value:
            break
        yield content
        del content
    if content:
        raise content
