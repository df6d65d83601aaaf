"""Let concurrent requests share one commit, whose flush to disk is most of what a single event costs."""

import time
from collections import defaultdict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from django.db import connection

from graphapp.events.event import Event
from graphapp.ingest.batch import store
from graphapp.ingest.receiving.rights import require_rights
from graphapp.models.db.disk_space import empty_log_if_short
from graphapp.models.db.errors import is_outage
from graphapp.store.write_lock import write_transaction


class _Post(NamedTuple):
    events: list[Event]
    sender: str
    outcome: Future[None]


_GATHER_SECONDS = 0.0003
_waiting: deque[_Post] = deque()
# One thread writes for all. So a sender can stop waiting for a database that hangs, and SQLite keeps its page cache.
_writer = ThreadPoolExecutor(1, thread_name_prefix="writer")


def commit(events: list[Event], sender: str, seconds: float | None = None) -> None:
    """Store events, and return once all are durable and visible.

    Raises Forbidden, and stores none, if the caller may not send one. Raises TimeoutError after `seconds`, and they
    may then still be stored.
    """
    require_rights(events)
    post = _Post(events, sender, Future())
    if connection.in_atomic_block:  # they belong to this thread's transaction
        _write([post])
    else:
        _waiting.append(post)
        _writer.submit(_write_waiting)
    try:
        post.outcome.result(seconds)
    finally:
        post.outcome.cancel()


def _take_waiting() -> list[_Post]:
    taken = [_waiting.popleft() for _ in range(len(_waiting))]
    return [post for post in taken if post.outcome.set_running_or_notify_cancel()]


def _let_posts_gather() -> None:
    """Wait while more keep coming. A commit of 16 costs little more than one of 2."""
    seen = 0
    while len(_waiting) > seen:
        seen = len(_waiting)
        time.sleep(_GATHER_SECONDS)


def _write_waiting() -> None:
    _let_posts_gather()
    if group := _take_waiting():
        connection.close_if_unusable_or_obsolete()  # as before a request, so that a restart goes unnoticed
        if outage := _write(group, with_latecomers=True):
            empty_log_if_short()
            connection.close()  # after a failover it may lead to a read-only server
            # Those who queued meanwhile would wait as long again.
            for post in _take_waiting():
                post.outcome.set_exception(outage)


def _write(group: list[_Post], *, with_latecomers: bool = False) -> Exception | None:
    """Gives each post its outcome. Returns the error, if it was an outage."""
    by_sender: dict[str, list[Event]] = defaultdict(list)
    try:
        with write_transaction(only_adds_events=True):
            if with_latecomers:  # who came while we waited for the lock
                group += _take_waiting()
            for post in group:
                by_sender[post.sender] += post.events
            store(by_sender)
    except Exception as error:
        if len(group) > 1 and not is_outage(error):
            # The store is well, so one request is to blame. It must not fail the others.
            for post in group:
                _write([post])
            return None
        for post in group:
            post.outcome.set_exception(error)
        return error if is_outage(error) else None
    for post in group:
        post.outcome.set_result(None)
    return None
