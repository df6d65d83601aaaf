"""Let concurrent requests share one commit, whose flush to disk is most of what a single event costs."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.db import InterfaceError, OperationalError, connection

from graphapp.events.event import Event
from graphapp.ingest.batch import store
from graphapp.ingest.lock import write_transaction
from graphapp.ingest.rights import require_rights
from graphapp.models import sql


@dataclass
class _Ticket:
    events: list[Event]
    sender: str
    done: bool = False
    error: BaseException | None = None


class _SharedCommits:
    """Whoever finds no commit under way writes for everyone who is waiting."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._writing = False
        # A connection loses its cached pages whenever another writes, so all commits go through one thread's.
        self._sqlite_writer = ThreadPoolExecutor(1, thread_name_prefix="writer")

    def commit(self, events: list[Event], sender: str) -> None:
        """Returns once all are durable and visible. Stores none if the caller may not send one (Forbidden)."""
        require_rights(events)
        ticket = _Ticket(events, sender)
        with self._changed:
            self._waiting.append(ticket)
            self._changed.wait_for(lambda: ticket.done or not self._writing)
            group = []
            if not ticket.done:
                group, self._waiting, self._writing = self._waiting, [], True
        if group:
            self._lead(group)
        if ticket.error:
            raise ticket.error

    def _lead(self, group: list[_Ticket]) -> None:
        failure: BaseException | None = None
        try:
            if sql.is_postgres() or connection.in_atomic_block:
                _write(group)
            else:
                self._sqlite_writer.submit(_write, group).result()
        except BaseException as error:
            failure = error
        with self._changed:
            if failure:
                # Those who queued meanwhile would wait as long again, and their clients would give up.
                group, self._waiting = group + self._waiting, []
            for ticket in group:
                ticket.done, ticket.error = True, ticket.error or failure
            self._writing = False
            self._changed.notify_all()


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
