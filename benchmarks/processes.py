"""What a process and its children cost, and how to end them."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self, TypeVar

import psutil

from tests.support.server import Process

MEGABYTE = 10**6
Started = TypeVar("Started", bound=Process)


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def resident_bytes(family: list[psutil.Process]) -> int:
    """Pages that the processes share count once for each."""
    total = 0
    for process in family:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


class MemoryWatch:
    """The resident memory of a process and its children, in MB: at first, and at its peak in a `with` block."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.first = self.peak = resident_bytes(_family(pid)) / MEGABYTE

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.is_set():
            # Listing children reads every process of the machine, so it is done less often.
            family = _family(self._pid)
            for _ in range(20):
                self._done.wait(0.02)
                self.peak = max(self.peak, resident_bytes(family) / MEGABYTE)


def wait_until_idle(pid: int) -> None:
    """A server's worker is still starting when the server first answers, and would take a core from it."""
    before = None
    for _ in range(100):
        used = 0.0
        for process in _family(pid):
            with suppress(psutil.Error):
                used += sum(process.cpu_times()[:2])
        if before is not None and used - before < 0.015:
            return
        before = used
        time.sleep(0.15)


@contextmanager
def running(process: Started) -> Iterator[Started]:
    try:
        yield process
    finally:
        process.stop(signal.SIGTERM)


def finish(process: Process) -> str:
    """Wait for a command that must succeed, and return its output."""
    with running(process):
        if process.process.wait():
            raise SystemExit(f"{' '.join(map(str, process.process.args))} failed:\n{process.output}")
    return process.output
