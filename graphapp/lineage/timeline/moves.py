"""Find one's place in a history."""

from typing import Any, NamedTuple

from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline.order import Order
from graphapp.lineage.timeline.stops import Stop, initial_stop
from graphapp.store.timeline.attempts import Attempt


class Surroundings(NamedTuple):
    total: int
    stop: Stop | None
    before: list[Stop]
    after: list[Stop]
    attempt: Attempt | None  # if the place is a run that failed to write the dataset, after `stop`


def surroundings(
    order: Order[Any], standing: Focus, *, at: int | None = None, position: int | None = None, around: int = 0
) -> Surroundings:
    """A stop and its neighbours: the one at `position`, else the one that `standing` names, else the one current `at`.

    Where none is that early it is the first, and where none is that late the last.
    """
    head = [initial_stop(order.track.initial)] if order.track.initial else []
    attempt = None
    if position is None:
        cursor, attempt = order.locate(standing, at)
    else:
        offset = min(position, order.total) - len(head) - 1
        cursor = order.at_offset(offset) if offset >= 0 else None

    if cursor is not None:
        before, (stop, *after) = order.stops(cursor, around, around)
        return Surroundings(order.total, stop, head + before if len(before) < around else before, after, attempt)
    if position is None and standing.version and standing.version.time is None and not head:
        # No run has read this initial version, so it is in no list.
        head = [initial_stop(standing.version, position=0)]
    first = order.at_offset(0)
    stops = head + ([] if first is None else order.stops(first, 0, around)[1])
    return Surroundings(order.total, stops[0] if stops else None, [], stops[1 : around + 1], attempt)
