"""Tells a callee that stopped answering from traffic that stopped arriving."""

from collections.abc import Sequence

from graphapp.entities.rows import WINDOW, Relationship

# A gap is a stoppage only if the traffic before it was steady enough for the gap to be no accident.
_STEADY_MINUTES = 3
_SHORTEST_STOPPAGE = 3
_MISSING_REQUESTS = 10


def expects_answers(row: Relationship) -> bool:
    """A database or an outside host never sends spans, so all calls to it are unmatched."""
    return row.rel_type == "calls" and row.provenance == "trace" and row.confidence == 1


def is_unanswered(row: Relationship) -> bool:
    """Sampling and late exports leave a few calls unmatched, so it takes most of them."""
    return expects_answers(row) and 2 * (row.unmatched_count or 0) > (row.request_count or 0)


def stoppages(rows: Sequence[Relationship], end: int) -> list[range]:
    """The runs of minutes before `end` in which an edge's steady traffic was missing."""
    found: list[range] = []
    sent = elapsed = usual_gap = 0
    following = [*(row.window_start for row in rows[1:]), end]
    for active, (row, resumed) in enumerate(zip(rows, following, strict=True), 1):
        sent += row.request_count or 0
        elapsed += 1
        gap = range(row.window_end, resumed, WINDOW)
        is_long = len(gap) >= max(_SHORTEST_STOPPAGE, 2 * usual_gap + 1)
        if is_long and active >= _STEADY_MINUTES and len(gap) * sent / elapsed >= _MISSING_REQUESTS:
            found.append(gap)
        else:
            elapsed, usual_gap = elapsed + len(gap), max(usual_gap, len(gap))
    return found
