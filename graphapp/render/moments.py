"""Which moment a picture shows, in words for its exports."""

from operator import attrgetter
from threading import Lock

from cachetools import LRUCache, cached

from graphapp.lineage.graph.model import Question
from graphapp.lineage.node_ids import Focus
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import format_known_time, format_time

_SHORT_ID = 8


def last_event(history: History, at: int | None) -> str | None:
    """What stands for the present, so that the same events give the same picture. None if a time was asked for."""
    return format_known_time(_last_activity(history)) if at is None else None


@cached(LRUCache(8), key=attrgetter("cache_key"), lock=Lock())
def _last_activity(history: History) -> int:
    return reader_scope().last_activity(history.as_of(None))


def time_moment(history: History, at: int | None) -> str:
    return f"as of {_time_text(history, at)}"


def _time_text(history: History, at: int | None) -> str:
    time = last_event(history, at) if at is None else format_time(at)
    return f"{time[:19].replace('T', ' ')} UTC" if time else "now"


def graph_moment(history: History, focus: Focus, question: Question) -> str:
    if focus.is_plain:
        end = question.at if question.end is None else question.end
        if question.start is None and question.end is None:
            return time_moment(history, end)
        start = _time_text(history, question.start) if question.start else "the beginning"
        return f"from {start} to {_time_text(history, end)}"
    if focus.runs:
        what, time = f"run {focus.runs[0].run_id[-_SHORT_ID:]}", focus.runs[0].start
    else:
        what = f"version {(focus.version.uuid if focus.version else focus.job_version or '')[:_SHORT_ID]}"
        time = (focus.version and focus.version.time) or 0
    words = f"{what} of {_time_text(history, time)}" if time else what
    return words if question.at is None else f"{words} {time_moment(history, question.at)}"
