"""Derive columns in child processes with limits on time and memory, and remember the answers."""

import atexit
import os
import selectors
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b

import msgspec
from cachetools import LRUCache

from graphapp.events.sql.columns.messages import Derivation, Request
from graphapp.util.deadline_check import check_deadline

MOST_SECONDS = 10  # of CPU for one script. Sound SQL of the greatest length takes a fraction of it.
MOST_MEMORY = 512 * 2**20
_MOST_WORKERS = 2
_REMEMBERED_BYTES = 32 * 2**20  # as JSON
_SECONDS_BETWEEN_CHECKS = 0.1
_TOO_COSTLY = msgspec.json.encode(Derivation(unread="its SQL is too complex"))

_decode = msgspec.json.Decoder(Derivation).decode
_lock = threading.Lock()
_answers: LRUCache[bytes, bytes] = LRUCache(_REMEMBERED_BYTES, getsizeof=lambda answer: len(answer) + 100)
_slots = threading.BoundedSemaphore(_MOST_WORKERS)
_idle: list["_Worker"] = []


def derive(request: Request) -> Derivation:
    question = msgspec.json.encode(request)
    key = blake2b(question, digest_size=16).digest()
    if (answer := _remembered(key)) is None:
        with _slot():
            # Another thread may have asked the same meanwhile.
            answer = _remembered(key) or _ask(question)
            with _lock:
                _answers[key] = answer
    return _decode(answer)


def _remembered(key: bytes) -> bytes | None:
    with _lock:
        return _answers.get(key)


@contextmanager
def _slot() -> Iterator[None]:
    check_deadline()
    while not _slots.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
        check_deadline()
    try:
        yield
    finally:
        _slots.release()


def _ask(question: bytes) -> bytes:
    with _lock:
        worker = _idle.pop() if _idle else None
    if worker and not worker.is_usable():
        worker.end()
        worker = None
    worker = worker or _Worker()
    try:
        answer = worker.ask(question)
    except BaseException:
        worker.end()
        raise
    if answer is None:
        # Any other end is no property of the script, and must not be remembered as one.
        if (status := worker.end()) not in (-signal.SIGPROF, -signal.SIGSEGV, -signal.SIGABRT):
            raise ChildProcessError(f"The process that reads SQL ended with status {status}.")
        return _TOO_COSTLY
    with _lock:
        _idle.append(worker)
    return answer


class _Worker:
    def __init__(self) -> None:
        self._limits = MOST_SECONDS, MOST_MEMORY
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", *map(str, self._limits)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def is_usable(self) -> bool:
        return self._process.poll() is None and self._limits == (MOST_SECONDS, MOST_MEMORY)

    def ask(self, question: bytes) -> bytes | None:
        """None if the process ended."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with suppress(BrokenPipeError):
            requests.write(question + b"\n")
            requests.flush()
        with selectors.DefaultSelector() as selector:
            selector.register(answers, selectors.EVENT_READ)
            while not selector.select(_SECONDS_BETWEEN_CHECKS):
                check_deadline()
        line = answers.readline()
        if line.endswith(b"\n"):
            return line
        self._process.wait()
        return None

    def end(self) -> int:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
        return self._process.wait()


os.register_at_fork(after_in_child=_idle.clear)  # two processes cannot share a pipe


@atexit.register
def _end_workers() -> None:
    while _idle:
        _idle.pop().end()
