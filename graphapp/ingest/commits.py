"""Let concurrent requests share one commit, whose flush to disk is most of what a single event costs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, connection
from greenlet import getcurrent, greenlet

from graphapp.events.event import Event
from graphapp.ingest.batch import store
from graphapp.ingest.lock import write_transaction
from graphapp.ingest.rights import require_rights
from graphapp.models import sql

# How long a commit waits for the next of the senders that it expects.
GAP_SECONDS = 0.005
MOST_EXPECTED = 16


@dataclass
class _Post:
    events: list[Event]
    sender: str
    error: BaseException | None = None


@dataclass
class _Ticket:
    """One thread's place in the queue."""

    posts: list[_Post]
    done: bool = False
    called: threading.Event = field(default_factory=threading.Event)  # it is done, or must lead the next commit


class _Sender(greenlet):
    """Runs the calls of `share_commits`, and pauses where one would wait for its commit. Making one is costly."""

    def run(self, call: Callable[[], None]) -> None:
        while self.parent:
            call()
            del call
            call = self.parent.switch(None)


def commit(events: list[Event], sender: str) -> None:
    """Returns once all are durable and visible. Stores none if the caller may not send one (Forbidden)."""
    require_rights(events)
    post, current = _Post(events, sender), getcurrent()
    if isinstance(current, _Sender) and current.parent:
        current.parent.switch(post)
    else:
        _shared.commit([post])
    if post.error:
        raise post.error


class Senders:
    """Many senders on the one thread that uses this. A thread for each would spend much of its time handing over."""

    def __init__(self) -> None:
        self._idle: list[_Sender] = []

    def share_commits(self, calls: Iterable[Callable[[], None]]) -> None:
        """Run each call as far as its `commit`, commit for them all, and let each go on. None of them may raise."""
        paused: dict[_Sender, _Post | None] = {}
        for call in calls:
            sender = self._idle.pop() if self._idle else _Sender()
            paused[sender] = sender.switch(call)
        while paused:
            self._idle += [sender for sender, post in paused.items() if post is None]
            if posts := [post for post in paused.values() if post]:
                _shared.commit(posts)
            paused = {sender: sender.switch() for sender, post in paused.items() if post}


class _SharedCommits:
    """Whoever finds no commit under way writes for everyone who is waiting."""

    def __init__(self) -> None:
        self._arrived = threading.Condition()
        self._waiting: list[_Ticket] = []
        self._has_leader = False
        self._expected = 1
        # A connection loses its cached pages whenever another writes, so all commits go through one thread's.
        self._sqlite_writer = ThreadPoolExecutor(1, thread_name_prefix="writer")

    def commit(self, posts: list[_Post]) -> None:
        """Afterwards each is stored, or has its error."""
        ticket = _Ticket(posts)
        with self._arrived:
            self._waiting.append(ticket)
            follows, self._has_leader = self._has_leader, True
            if len(self._waiting) >= self._expected:
                self._arrived.notify()
        if follows:
            ticket.called.wait()
        if not ticket.done:
            self._lead(self._gather())

    def _gather(self) -> list[_Ticket]:
        """Busy senders come straight back, and one commit for all costs far less than two for half each."""
        with self._arrived:
            before = 0
            while before < len(self._waiting) < self._expected:
                before = len(self._waiting)
                self._arrived.wait(GAP_SECONDS)
            group, self._waiting = self._waiting, []
        return group

    def _lead(self, group: list[_Ticket]) -> None:
        failure: BaseException | None = None
        posts = [post for ticket in group for post in ticket.posts]
        try:
            if sql.is_postgres() or connection.in_atomic_block:
                _write(posts)
            else:
                self._sqlite_writer.submit(_write, posts).result()
        except BaseException as error:
            failure = error
        with self._arrived:
            self._expected = min(len(group) + len(self._waiting), MOST_EXPECTED)
            if failure:
                # Those who queued meanwhile would wait as long again, and their clients would give up.
                group, self._waiting = group + self._waiting, []
            for ticket in group:
                ticket.done = True
                for post in ticket.posts:
                    post.error = post.error or failure
            self._has_leader = bool(self._waiting)
            for ticket in (*group, *self._waiting[:1]):
                ticket.called.set()


def _write(group: list[_Post]) -> None:
    by_sender: dict[str, list[Event]] = defaultdict(list)
    for post in group:
        by_sender[post.sender] += post.events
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
            for post in group:
                _write([post])


_shared = _SharedCommits()
