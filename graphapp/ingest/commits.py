"""Let concurrent requests share one commit, whose flush to disk is most of what a single event costs."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, connection

from graphapp.events.event import Event
from graphapp.ingest.batch import store
from graphapp.ingest.lock import write_transaction
from graphapp.ingest.rights import require_rights
from graphapp.models import sql

# How long a commit waits for the next of the senders that it expects.
_GAP_SECONDS = 0.005
_MOST_EXPECTED = 16


@dataclass
class _Ticket:
    events: list[Event]
    sender: str
    done: bool = False
    error: BaseException | None = None
    called: threading.Event = field(default_factory=threading.Event)  # it is done, or must lead the next commit


class _SharedCommits:
    """Whoever finds no commit under way writes for everyone who is waiting."""

    def __init__(self) -> None:
        self._arrived = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._has_leader = False
        self._expected = 1
        # A connection loses its cached pages whenever another writes, so all commits go through one thread's.
        self._sqlite_writer = ThreadPoolExecutor(1, thread_name_prefix="writer")

    def commit(self, events: list[Event], sender: str) -> None:
        """Returns once all are durable and visible. Stores none if the caller may not send one (Forbidden)."""
        require_rights(events)
        ticket = _Ticket(events, sender)
        with self._arrived:
            self._waiting.append(ticket)
            follows, self._has_leader = self._has_leader, True
            if len(self._waiting) >= self._expected:
                self._arrived.notify()
        if follows:
            ticket.called.wait()
        if not ticket.done:
            self._lead(self._gather())
        if ticket.error:
            raise ticket.error

    def _gather(self) -> list[_Ticket]:
        """Busy senders come straight back, and one commit for all costs far less than two for half each."""
        with self._arrived:
            before = 0
            while before < len(self._waiting) < self._expected:
                before = len(self._waiting)
                self._arrived.wait(_GAP_SECONDS)
            group, self._waiting = self._waiting, []
        return group

    def _lead(self, group: list[_Ticket]) -> None:
        failure: BaseException | None = None
        try:
            if sql.is_postgres() or connection.in_atomic_block:
                _write(group)
            else:
                self._sqlite_writer.submit(_write, group).result()
        except BaseException as error:
            failure = error
        with self._arrived:
            self._expected = min(len(group) + len(self._waiting), _MOST_EXPECTED)
            if failure:
                # Those who queued meanwhile would wait as long again, and their clients would give up.
                group, self._waiting = group + self._waiting, []
            for ticket in group:
                ticket.done, ticket.error = True, ticket.error or failure
            self._has_leader = bool(self._waiting)
            for ticket in (*group, *self._waiting[:1]):
                ticket.called.set()


def _write(group: list[_Ticket]) -> None:
    by_sender: dict[str, list[Event]] = defaultdict(list)
    for ticket in group:
        by_sender[ticket.sender] += ticket.events
    try:
        with write_transaction():
            store(by_sender)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        # The store is well, so one request is to blame. It must not fail the others.
        if len(group) == 1:
            group[0].error = error
        else:
            for ticket in group:
                _write([ticket])


commit = _SharedCommits().commit
