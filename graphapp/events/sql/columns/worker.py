"""The child process that parses SQL. It answers one request a line, and ends when its parent closes the pipe."""

import gc
import logging
import resource
import signal
import sys
from contextlib import suppress

import msgspec

from graphapp.events.sql.columns.messages import Derivation, Request
from graphapp.events.sql.columns.script import derive

_MOST_RECURSION = 20_000  # a union of 1,000 queries is a tree of that depth
_LARGEST_ANSWER = 16 * 2**20


def serve(seconds: float, memory: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()  # sqlglot quotes the statements that it does not know
    gc.freeze()
    gc.set_threshold(100_000)  # a tree is many small objects that all stay in use
    sys.setrecursionlimit(_MOST_RECURSION)
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    for line in sys.stdin.buffer:
        signal.setitimer(signal.ITIMER_PROF, seconds)  # it counts CPU time, and its signal ends the process
        answer = msgspec.json.encode(_answer(msgspec.json.decode(line, type=Request)))
        if len(answer) > _LARGEST_ANSWER:
            answer = msgspec.json.encode(Derivation(unread="its SQL is too complex"))
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()


def _answer(request: Request) -> Derivation:
    try:
        return derive(request)
    except (MemoryError, RecursionError):
        return Derivation(unread="its SQL is too complex")
    except Exception as error:  # sqlglot gives trees of many shapes for text that no database would take
        return Derivation(unread=f"its SQL has a form that cannot be followed ({type(error).__name__})")


if __name__ == "__main__":
    serve(float(sys.argv[1]), int(sys.argv[2]))
