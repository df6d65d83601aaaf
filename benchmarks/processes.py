"""What a process and its children cost, and how to end them."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from statistics import median
from typing import Self, TypeVar

import psutil

from tests.support.server import Process

MEGABYTE = 10**6
_SAMPLE_SECONDS = 0.1  # a sample takes a few milliseconds of a core
Started = TypeVar("Started", bound=Process)


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def resident_bytes(family: list[psutil.Process]) -> int:
    """Pages that a fork shares with its parent count once, where the system can tell."""
    total = 0
    for process in family:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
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
        self._sample()

    def _sample(self) -> None:
        self.peak = max(self.peak, resident_bytes(_family(self._pid)) / MEGABYTE)

    def _watch(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()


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


def medians_of_commands(starts: Sequence[Callable[[], Process]], repeats: int) -> list[float]:
    """Milliseconds for each, from its start to its end, in turns."""
    taken: list[list[float]] = [[] for _ in starts]
    for _ in range(repeats):
        for start, times in zip(starts, taken, strict=True):
            started = time.perf_counter()
            finish(start())
            times.append(1000 * (time.perf_counter() - started))
    return [median(times) for times in taken]
