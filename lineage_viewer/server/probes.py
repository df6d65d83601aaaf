"""Asks the database a question, and waits only so long for the answer, even if the connection hangs."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from django.conf import settings
from django.db import Error, connection

Answer = TypeVar("Answer")


class Probe(Generic[Answer]):
    """Each try has a thread and a connection of its own, so one that never returns does not hold up the next."""

    def __init__(self, question: Callable[[], Answer]) -> None:
        self._question = question
        self._lock = threading.Lock()
        self._answer: Future[Answer | None] = Future()
        self._deadline = 0.0

    def ask(self) -> Answer | None:
        """None if the database fails or is silent. Those who ask at the same time share one try."""
        with self._lock:
            if self._answer.done() or time.monotonic() > self._deadline:
                self._answer, self._deadline = Future(), time.monotonic() + settings.LINEAGE_BUSY_SECONDS
                threading.Thread(target=self._try, args=(self._answer,), name="probe", daemon=True).start()
            answer, deadline = self._answer, self._deadline
        try:
            return answer.result(deadline - time.monotonic())
        except TimeoutError:
            return None

    def _try(self, answer: "Future[Answer | None]") -> None:
        try:
            answer.set_result(self._question())
        except Error:
            answer.set_result(None)
        finally:
            connection.close()
