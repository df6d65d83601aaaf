"""Finding one's place in a history, and the nearest change or failure from there."""

from typing import NamedTuple

from graphapp.events.text import quoted
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.history import History
from graphapp.lineage.jobs import page_of_runs, tie_of
from graphapp.lineage.node_ids import ID_IN_MESSAGE, Focus
from graphapp.lineage.timeline.attempts import Attempt, Attempts
from graphapp.lineage.timeline.buckets import Landmark
from graphapp.lineage.timeline.changes import next_change, previous_change
from graphapp.lineage.timeline.stops import Stop, count_stops, initial_stop, position_of, stops_from
from graphapp.lineage.timeline.track import END, START, Key, Track, track_of


class Surroundings(NamedTuple):
    total: int
    stop: Stop | None
    before: list[Stop]
    after: list[Stop]
    attempt: Attempt | None  # if the place is a run that failed to write the dataset, after `stop`


class Place(NamedTuple):
    key: Key
    attempt: Attempt | None = None


def surroundings(
    history: History,
    subject: DatasetRef | JobRef,
    standing: Focus,
    *,
    at: int | None = None,
    position: int | None = None,
    around: int = 0,
) -> Surroundings:
    """A stop and its neighbours: the one at `position`, else the one that `standing` names, else the one current `at`.

    Where none is that early it is the first, and where none is that late the last.
    """
    track = track_of(history, subject)
    total, head = count_stops(track), [initial_stop(track.initial)] if track.initial else []
    attempt = None
    if position is None:
        place, attempt = place_of(history, subject, standing, at)
        key = track.nearest(track.before(place, inclusive=True), backwards=True)
    else:
        offset = min(position, total) - len(head) - 1
        key = track.nearest(offset=offset) if offset >= 0 else None

    if key:
        keys = track.select(track.columns[:2], track.before(key, inclusive=True), backwards=True, limit=around + 1)
        here, earlier = position_of(track, key, total), len(keys) - 1
        stops = stops_from(history, track, Key(*keys[-1]), here - earlier, earlier + 1 + around)
        before = (head + stops[:earlier]) if earlier < around else stops[:earlier]
        return Surroundings(total, stops[earlier], before, stops[earlier + 1 :], attempt)
    if position is None and standing.version and standing.version.time is None and not head:
        # No run has read this initial version, so it is in no list.
        head = [initial_stop(standing.version, position=0)]
    first = track.nearest()
    stops = head + (stops_from(history, track, first, bool(track.initial) + 1, around + 1) if first else [])
    return Surroundings(total, stops[0] if stops else None, [], stops[1 : around + 1], attempt)


def nearest_change(
    history: History, subject: DatasetRef | JobRef, standing: Focus, *, at: int | None = None, backwards: bool = False
) -> Landmark | None:
    track = track_of(history, subject)
    key, _ = place_of(history, subject, standing, at)
    if not backwards:
        return _landmark(track, next_change(track, key))
    return _landmark(track, previous_change(track, Key(key.time - 1) if standing.is_plain else key))


def nearest_attempt(
    history: History, subject: DatasetRef | JobRef, standing: Focus, *, at: int | None = None, backwards: bool = False
) -> Attempt | None:
    """From a run with several attempts, `at` says which of them to start from."""
    key, _ = place_of(history, subject, standing, at)
    attempts = Attempts(history, subject)
    if standing.runs:
        return attempts.nearest(key.time if at is None else at, standing.runs[0].run_id, backwards=backwards)
    # A version comes after the attempts of its own instant.
    return attempts.nearest(key.time + 1 if backwards and standing.version else key.time, backwards=backwards)


def place_of(history: History, subject: DatasetRef | JobRef, standing: Focus, at: int | None) -> Place:
    if standing.runs and isinstance(subject, DatasetRef):
        if attempts := Attempts(history, subject).of_run([run.row for run in standing.runs]):
            attempt = next((attempt for attempt in attempts if attempt.time == at), attempts[-1])
            return Place(Key(attempt.time), attempt)
        # It was unfinished when the link was made, and has completed since.
        return Place(Key(standing.runs[0].until))
    if run := next((run for run in standing.runs if run.job == subject), None):
        return Place(Key(run.start, tie_of(run)))
    if standing.subject != subject:
        raise BadQuestion(
            f"{quoted(standing.id, ID_IN_MESSAGE)} is not in the history of {quoted(subject.id, ID_IN_MESSAGE)}."
        )
    if version := standing.version:
        return Place(START if version.time is None else Key(version.time, version.tiebreak))
    if standing.job and standing.job_version:
        for run in page_of_runs(history, standing.job, 1, version=standing.job_version, at=at)[0]:
            return Place(Key(run.start, tie_of(run)))
    return Place(END if at is None else Key(at))


def _landmark(track: Track, key: Key | None) -> Landmark | None:
    if key is None:
        return None
    ((stored_id,),) = track.select([track.columns.id], track.before(key, inclusive=True), backwards=True, limit=1)
    return Landmark(track.node_id(stored_id), key.time)
