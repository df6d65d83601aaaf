"""A range's minutes, as the stops of the slider."""

from dataclasses import dataclass, field

from graphapp.entities.rows import WINDOW
from graphapp.render.services.traffic import Series, Traffic
from graphapp.render.services.unanswered_calls import expects_answers


@dataclass
class Minute:
    start: int
    requests: int = 0
    errors: int = 0
    unanswered: int = 0
    silent: set[str] = field(default_factory=set)  # the callees that did not answer
    stopped: set[str] = field(default_factory=set)  # the senders whose traffic stopped in this minute


def minutes_of(traffic: Traffic, edges: list[Series]) -> list[Minute]:
    minutes = {start: Minute(start) for start in traffic.whole.each}
    # A statement is both a call to its database and a use of its table, and must count once.
    counted = [series for series in edges if series.key.relation == "calls" and series.has_figures] or edges
    for row in (row for series in counted if series.has_figures for row in series.rows):
        minute = minutes[row.window_start]
        minute.requests += row.request_count or 0
        minute.errors += row.error_count or 0
        minute.unanswered += (row.unmatched_count or 0) * expects_answers(row)
    for series in edges:
        for start in series.unanswered_minutes:
            minutes[start].silent.add(traffic.name_of(series.key.dst).name)
        for gap in series.stoppages:
            minutes[gap.start].stopped.add(traffic.name_of(series.key.src).name)
    return list(minutes.values())


def spells(starts: list[int]) -> list[range]:
    """Minutes in order, as runs with no gap."""
    found: list[range] = []
    for start in starts:
        first = found.pop().start if found and found[-1].stop == start else start
        found.append(range(first, start + WINDOW, WINDOW))
    return found
