"""Tell which datasets and jobs may differ between two snapshots, so that what is kept in memory outlasts a post."""

from collections import deque
from collections.abc import Hashable, Iterable
from threading import Lock
from typing import Generic, NamedTuple, TypeVar

from cachetools import LRUCache

from graphapp.models.names import NOT_FOLDED
from graphapp.store.history import History
from graphapp.store.log_mark import LogMark, end_of_log, is_in_log
from graphapp.store.security.row_security import reader
from graphapp.store.security.unfiltered import fetch_keys, fetch_keys_in
from graphapp.store.writes.related_runs import MOST_GENERATIONS

Value = TypeVar("Value")

MOST_EVENTS = 10_000  # past this many, working out every dataset again is as quick
_READERS = 8
_RUN_COLUMNS = "id, job_id, run_key, parent_key, first_event_at, streaming AND memo IS NOT NULL"
# An output that turned out not to be written has lost its access, and keeps a merged version.
FORMER_OUTPUTS = (
    "SELECT run_id, dataset_id FROM graphapp_version "
    "WHERE run_id IN (SELECT id FROM graphapp_run WHERE id IN ({keys}) AND context IS NOT NULL)"
)
# A column mapping may name a table that no run lists as an input.
_MAPPED_SOURCES = (
    "SELECT f.source_id FROM graphapp_dataset d CROSS JOIN graphapp_columnfeed f "
    f"WHERE d.shown_as_id IN ({{keys}}) AND f.target_id = d.id AND f.{NOT_FOLDED}"
)


class Mark(NamedTuple):
    """A state of the store, and the time that was asked about."""

    last_edit: int
    log: LogMark
    time: int


class RelatedRun(NamedTuple):
    row: int
    job_key: int
    run_key: int
    parent_key: int | None
    first_event: int
    is_long_stream: bool


class Touched(NamedTuple):
    """Keys of names, and rows. A limited reader may not see them all, so look each up before it is used."""

    datasets: set[int]
    jobs: set[int]
    runs: dict[int, RelatedRun]
    times: set[int]  # of the events


def mark_of(history: History, at: int | None) -> Mark:
    known = history.memo("mark")
    if not known:
        known[None] = fetch_keys("SELECT MAX(last_edit) FROM graphapp_store")[0][0] or 0, end_of_log()
    return Mark._make((*known[None], history.as_of(at)))


def touched_between(old: Mark, new: Mark, most_events: int) -> Touched | None:
    """What the events that arrived between the marks, or that are dated between their times, bear on.

    None if anything may differ. `new` is that of the open snapshot.
    """
    if old.last_edit != new.last_edit or (old.log != new.log and not is_in_log(old.log)):
        return None
    select = "SELECT id, run_id, time FROM graphapp_event WHERE"
    events = fetch_keys(
        f"{select} id > %s UNION ALL {select} time > %s AND time <= %s LIMIT {most_events + 1:d}",
        (old.log.row, *sorted((old.time, new.time))),
    )
    if len(events) > most_events:
        return None
    runs = with_relatives({run for _, run, _ in events if run is not None})
    others = {event for event, run, _ in events if run is None}
    stating = _keys("SELECT job_id FROM graphapp_jobstatement WHERE event_id IN ({keys})", others)
    used = f"SELECT run_id, dataset_id FROM graphapp_access WHERE run_id IN ({{keys}}) UNION ALL {FORMER_OUTPUTS}"
    datasets = {dataset for _, dataset in fetch_keys_in(used, runs)}
    datasets |= _keys("SELECT dataset_id FROM graphapp_observation WHERE event_id IN ({keys})", others)
    datasets |= _keys("SELECT name_id FROM graphapp_jobedge WHERE job_id IN ({keys})", stating)
    datasets |= _keys(_MAPPED_SOURCES, datasets)
    return Touched(datasets, {run.job_key for run in runs.values()} | stating, runs, {time for *_, time in events})


def with_relatives(run_rows: Iterable[int]) -> dict[int, RelatedRun]:
    """By row, all that these runs' events can change: they, other runs of their ids, their children and ancestors."""
    found = _runs(run_rows, "id")
    keys, parents = {run.run_key for run in found}, {run.parent_key for run in found}
    found += _runs(keys, "run_key", "reused_key", "parent_key")
    for _ in range(MOST_GENERATIONS):
        ancestors = _runs((key for key in parents - keys if key is not None), "run_key")
        found += ancestors
        keys.update(run.run_key for run in ancestors)
        parents = {run.parent_key for run in ancestors}
    return {run.row: run for run in found}


def _runs(keys: Iterable[int], *columns: str) -> list[RelatedRun]:
    selects = (f"SELECT {_RUN_COLUMNS} FROM graphapp_run WHERE {column} IN ({{keys}})" for column in columns)
    return list(map(RelatedRun._make, fetch_keys_in(" UNION ALL ".join(selects), keys)))


def _keys(select: str, keys: Iterable[int]) -> set[int]:
    return {key for (key,) in fetch_keys_in(select, keys)}


class KeptAnswers(Generic[Value]):
    """A few recent answers for each set of rights, each with the mark that it was made at."""

    def __init__(self, most: int, most_events: int = MOST_EVENTS) -> None:
        self._most, self._most_events = most, most_events
        self._kept: LRUCache[Hashable, deque[tuple[Mark, Value]]] = LRUCache(_READERS)
        self.lock = Lock()  # hold it while making an answer, so that those who ask at once share the work

    def nearest(self, mark: Mark) -> tuple[Value, Touched] | None:
        """The answer that needs the least mending to suit the open snapshot, and what to mend."""
        usable = [one for one in self._kept.get(reader().grants, ()) if one[0].log.row <= mark.log.row]
        usable = [one for one in usable if one[0].last_edit == mark.last_edit]
        if not usable:
            return None
        old, value = min(usable, key=lambda one: (abs(one[0].time - mark.time), -one[0].log.row))
        touched = touched_between(old, mark, self._most_events)
        return None if touched is None else (value, touched)

    def keep(self, mark: Mark, value: Value) -> Value:
        kept = self._kept.setdefault(reader().grants, deque(maxlen=self._most))
        if kept and kept[-1][1] is value:
            kept.pop()
        kept.append((mark, value))
        return value
