"""The reads that go past a limited reader's row rules, each with the reason why it gives nothing away."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from django.db.models import QuerySet

from graphapp.models import Event
from graphapp.models.db import sql
from graphapp.models.db.prepared_statements import REPEATED
from graphapp.store.security.row_security import row_filter

Row = TypeVar("Row")


def have_rows(sources: Sequence[str]) -> list[bool]:
    """Only to spare queries. A search for one visible row could pass every hidden one."""
    with row_filter(lifted=True):
        tests = ", ".join(f"(SELECT 1 FROM {source} LIMIT 1)" for source in sources)
        (found,) = sql.fetch(f"SELECT {tests}{REPEATED}", ())
    return list(map(bool, found))


def revision_and_last_event(by: int) -> tuple[int, int]:
    """Only to tell when cached answers expire. Each is 0 in an empty store."""
    select = "SELECT (SELECT revision FROM graphapp_store), (SELECT MAX(time) FROM graphapp_event WHERE time <= %s)"
    with row_filter(lifted=True):
        ((revision, time),) = sql.fetch(select, (by,))
    return revision or 0, time or 0


def last_event_row() -> int:
    """Only to say what share of an upgrade is done."""
    with row_filter(lifted=True):
        return Event.objects.order_by("-id").values_list("id", flat=True).first() or 0


def time_after(events: QuerySet[Event], count: int) -> int | None:
    """Only to bound a walk along the log, which costs as much for a hidden event as for a visible one."""
    with row_filter(lifted=True):
        return events.values_list("time", flat=True)[count:].first()


def fetch_blocks(rows: Iterable[int]) -> list[sql.Row]:
    """The id and data of each. A block mixes many senders' events, and only the visible ones are cut from it."""
    with row_filter(lifted=True):
        return sql.fetch_in("SELECT id, data FROM graphapp_block WHERE id IN ({keys})", rows)


def fetch_keys(statement: str, parameters: Sequence[Any] | None = None) -> list[sql.Row]:
    """For a query whose rows are kept only if the reader can then look up the names behind their keys.

    The rules hide the events of a run that touches any hidden dataset, though the run itself may be seen. And SQLite
    would copy every span to join the filtered table to itself.
    """
    with row_filter(lifted=True):
        return sql.fetch(statement, parameters)


def fetch_keys_in(select: str, keys: Iterable[int]) -> list[sql.Row]:
    """As `fetch_keys`, for a query that has `IN ({keys})`."""
    with row_filter(lifted=True):
        return sql.fetch_in(select, keys)


def all_rows(rows: Iterable[Row]) -> list[Row]:
    """For alias rules, declared edges and notes on incidents. The caller checks each before it shows it."""
    with row_filter(lifted=True):
        return list(rows)


def checking_a_change() -> AbstractContextManager[None]:
    """Whether a change is allowed can depend on hidden rows. Nothing read within may be shown until it has passed."""
    return row_filter(lifted=True)


def judging_health() -> AbstractContextManager[None]:
    """Signals are worked out once for all readers. They hold no names, and each is checked before it is shown."""
    return row_filter(lifted=True)


def ruling_out() -> AbstractContextManager[None]:
    """Only to spare a search: what is in no row is in no visible one."""
    return row_filter(lifted=True)


def count_names() -> tuple[int, ...]:
    """Of datasets and of jobs. Only to tell when kept totals expire."""
    with row_filter(lifted=True):
        return sql.fetch("SELECT (SELECT COUNT(*) FROM graphapp_dataset), (SELECT COUNT(*) FROM graphapp_job)")[0]
