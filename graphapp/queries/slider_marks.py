"""What the slider marks besides a history's own stops: changes upstream, signals, incidents and expected ranges."""

from typing import Annotated

from msgspec import Meta, field

from graphapp.lineage.incidents import health
from graphapp.lineage.node_ids import Focus
from graphapp.lineage.quality.signals import BY_THE_CLOCK, OF_RUNS
from graphapp.lineage.timeline.upstream import upstream_changes
from graphapp.queries.params import NodeQuery, RangeQuery, WordField
from graphapp.queries.shapes.common import Shape, Time
from graphapp.queries.shapes.timeline import Landmark
from graphapp.store.history import History
from graphapp.store.timeline.track import START, StopKey, track_of
from graphapp.util.times import format_known_time

MOST_EXPECTED = 500
_NAMED = 3


class Mark(Landmark):
    summary: str


class IncidentSpan(Shape, kw_only=True):
    id: str
    start: Time | None = field(name="from")
    to: Annotated[Time | None, Meta(description="Null while it lasts")]


class VersionRange(Shape):
    node_id: str
    low: float
    high: float


class Marks(Shape):
    upstream: Annotated[list[Mark], Meta(description="The first stops built on a change of schema or SQL upstream")]
    truncated: Annotated[bool, Meta(description="Some of what lies upstream was too far or too old to be searched")]
    signals: Annotated[list[Mark], Meta(description="The stops on which a signal fired, other than a failed run")]
    incidents: list[IncidentSpan]
    expected: Annotated[list[VersionRange], Meta(description=f"For the newest {MOST_EXPECTED} versions of the range")]


class MarksQuery(RangeQuery, NodeQuery):
    expected = WordField(
        ["rowCount", "durationMs"], required=False, help_text="Give each version's expected range of this"
    )

    def marks(self, history: History) -> Marks:
        focus, given = self.focus(history).plain(), self.validated_data
        since, until = given.get("from", START.time), history.as_of(given.get("to"))
        upstream = upstream_changes(history, focus, since, until)
        marks = []
        for stop, changes in upstream.by_stop.items():
            what = list(dict.fromkeys(f"the {change.aspect} of {change.name}" for change in changes))
            summary = ", ".join(what[:_NAMED]) + f" and {len(what) - _NAMED:,} more" * (len(what) > _NAMED)
            marks.append(Mark(stop.node_id, format_known_time(stop.time), f"Changed upstream: {summary}"))
        spans = [
            IncidentSpan(id=span.incident_id, start=format_known_time(span.start), to=format_known_time(span.end))
            for span in health.incident_spans(history, focus.subject)
            if span.start <= until and (span.end is None or span.end >= since)
        ]
        signals, expected = _signals(history, focus, since, until), self._expected(history, focus, since, until)
        return Marks(marks, upstream.truncated, signals, spans, expected)

    def _expected(self, history: History, focus: Focus, since: int, until: int) -> list[VersionRange]:
        measure = self.validated_data.get("expected")
        if not (measure and focus.dataset):
            return []
        track = track_of(history, focus.dataset)
        since = max(since, track.time_of(MOST_EXPECTED, track.before(StopKey(until)), backwards=True) or since)
        ranges_of, unit = (health.expected_rows, 1) if measure == "rowCount" else (health.expected_seconds, 1000)
        return [
            VersionRange(f"{focus.id}@{version}", found.low * unit, found.high * unit)
            for version, found in ranges_of(history, focus.dataset, since, until).items()
        ]


def _signals(history: History, focus: Focus, since: int, until: int) -> list[Mark]:
    # A failed run has a mark of its own, and lateness is no fault of the last version.
    unmarked = {*OF_RUNS, *BY_THE_CLOCK}
    fired = [one for one in health.version_signals(history, focus.subject, since, until) if one.kind not in unmarked]
    if focus.dataset:
        return [
            Mark(f"{focus.id}@{one.version}", format_known_time(one.time), one.summary) for one in fired if one.version
        ]
    runs = history.runs(one.run_row for one in fired)
    return [
        Mark(runs[one.run_row].id, format_known_time(runs[one.run_row].start), one.summary)
        for one in fired
        if one.run_row
    ]
