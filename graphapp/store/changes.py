"""Tell which datasets and jobs may differ between two snapshots, so that what is kept in memory outlasts a post."""

from collections import deque
from collections.abc import Hashable
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

from cachetools import LRUCache

from graphapp.store.history import History
from graphapp.store.security.row_security import reader
from graphapp.store.security.unfiltered import fetch_keys
from graphapp.store.writes.related_runs import MOST_GENERATIONS

Value = TypeVar("Value")

MOST_EVENTS = 10_000  # past this many, working everything out again is as quick
_READERS = 8
_MARK = (
    "SELECT (SELECT last_edit FROM graphapp_store), e.id, e.digest FROM (SELECT MAX(id) AS id FROM graphapp_event) m "
    "LEFT JOIN graphapp_event e ON e.id = m.id"
)


class Mark(NamedTuple):
    """A state of the store, and the time that was asked about."""

    last_edit: int
    event_row: int
    event_digest: bytes
    time: int


class Touched(NamedTuple):
    """Keys of names. A limited reader may not see them all, so look each up before it is used."""

    datasets: set[int]
    jobs: set[int]


def mark_of(history: History, at: int | None) -> Mark:
    known = history.memo("mark")
    if not known:
        ((last_edit, row, digest),) = fetch_keys(_MARK)
        known[None] = last_edit or 0, row or 0, bytes(digest or b"")
    return Mark._make((*known[None], history.as_of(at)))


def touched_between(old: Mark, new: Mark) -> Touched | None:
    """What the events that arrived between the marks, or that are dated between their times, bear on.

    None if anything may differ. `new` is that of the open snapshot.
    """
    if old.last_edit != new.last_edit or old.event_row > new.event_row:
        return None
    if old.event_row and old[:3] != new[:3]:
        # A store that was restored may have other events under the same rows.
        found = fetch_keys("SELECT digest FROM graphapp_event WHERE id = %s", (old.event_row,))
        if [bytes(digest) for (digest,) in found] != [old.event_digest]:
            return None
    select = "SELECT id, run_id FROM graphapp_event WHERE"
    events = fetch_keys(
        f"{select} id > %s UNION ALL {select} time > %s AND time <= %s LIMIT {MOST_EVENTS + 1:d}",
        (old.event_row, *sorted((old.time, new.time))),
    )
    if len(events) > MOST_EVENTS:
        return None
    runs = with_relatives({run for _, run in events if run is not None})
    others = {event for event, run in events if run is None}
    jobs = _keys("SELECT job_id FROM graphapp_run WHERE id IN ({keys})", runs)
    stating = _keys("SELECT job_id FROM graphapp_jobstatement WHERE event_id IN ({keys})", others)
    datasets = _keys("SELECT dataset_id FROM graphapp_access WHERE run_id IN ({keys})", runs)
    datasets |= _keys("SELECT dataset_id FROM graphapp_observation WHERE event_id IN ({keys})", others)
    datasets |= _keys("SELECT name_id FROM graphapp_jobedge WHERE job_id IN ({keys})", stating)
    return Touched(datasets, jobs | stating)


def with_relatives(runs: set[int]) -> set[int]:
    """A run's event can change what its children wrote, and what its ancestors did."""
    family = "SELECT b.id FROM graphapp_run a CROSS JOIN graphapp_run b WHERE a.id IN ({keys}) AND "
    found, generation = runs | _keys(f"{family} b.parent_key = a.run_key", runs), runs
    for _ in range(MOST_GENERATIONS):
        generation = _keys(f"{family} b.run_key = a.parent_key", generation)
        found |= generation
    return found


def _keys(select: str, keys: set[int]) -> set[int]:
    return {key for (key,) in fetch_keys(select.replace("{keys}", ",".join(map(str, keys))))} if keys else set()


class KeptAnswers(Generic[Value]):
    """A few recent answers for each set of rights, each with the mark that it was made at."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: LRUCache[Hashable, deque[tuple[Mark, Value]]] = LRUCache(_READERS)
        self.lock = Lock()  # hold it while making an answer, so that those who ask at once share the work

    def nearest(self, mark: Mark) -> tuple[Value, Touched] | None:
        """The answer that needs the least mending to suit the open snapshot, and what to mend."""
        usable = [one for one in self._kept.get(reader().grants, ()) if one[0].event_row <= mark.event_row]
        usable = [one for one in usable if one[0].last_edit == mark.last_edit]
        if not usable:
            return None
        old, value = min(usable, key=lambda one: (abs(one[0].time - mark.time), -one[0].event_row))
        touched = touched_between(old, mark)
        return None if touched is None else (value, touched)

    def keep(self, mark: Mark, value: Value) -> Value:
        kept = self._kept.setdefault(reader().grants, deque(maxlen=self._most))
        if kept and kept[-1][1] is value:
            kept.pop()
        kept.append((mark, value))
        return value
