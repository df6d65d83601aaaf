"""The questions about services and their traffic."""

from typing import get_args

from rest_framework import serializers

from graphapp.access.caller import current_caller
from graphapp.entities.rows import WINDOW, Provenance
from graphapp.entities.tables import span_extent
from graphapp.lineage.errors import BadQuestion
from graphapp.queries.exports import ExportQuery
from graphapp.queries.params import TextField, TimeField, WordField
from graphapp.render.services.selection import DEFAULT_MAX_ENTITIES, Wanted
from graphapp.render.services.traffic import Minutes, Traffic, load_traffic
from graphapp.store.history import History
from graphapp.util.times import now_micros

MOST_MINUTES = 24 * 60
MOST_ENTITIES = 1000
# Edges from attributes, which say where everything runs and what every job reads, would bury the traffic.
DEFAULT_PROVENANCES = ("trace", "declared", "agent")
_LAST_MINUTE = 253_402_300_740_000_000  # of the year 9999


class TrafficQuery(serializers.Serializer):
    to = TimeField(required=False, help_text="The end of the range, rounded up to a minute. Default: the newest span")
    minutes = serializers.IntegerField(
        default=60, min_value=1, max_value=MOST_MINUTES, help_text="The range's length, unless it has both ends"
    )
    type = serializers.ListField(child=TextField(), default=list, help_text="Only entities of these types")
    relation = serializers.ListField(child=TextField(), default=list, help_text="Only edges of these relations")
    provenance = serializers.ListField(
        child=WordField(get_args(Provenance)), default=list, help_text="By default all but `attribute`"
    )
    around = TextField(required=False, help_text="A card's id: only what leads to it, and what it leads to")
    maxNodes = serializers.IntegerField(default=DEFAULT_MAX_ENTITIES, min_value=2, max_value=MOST_ENTITIES)
    reading = TextField(
        default="", help_text="Any text. Requests that repeat it may reuse the rows that the first derived"
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        start = TimeField(required=False, help_text="The start of the range, rounded down to a minute")
        return {**super().get_fields(), "from": start}

    def traffic(self, history: History) -> Traffic:
        given = self.validated_data
        provenances = frozenset(given["provenance"] or DEFAULT_PROVENANCES)
        return load_traffic(history, self._range(history), provenances, given["reading"])

    def wanted(self) -> Wanted:
        given = self.validated_data
        return Wanted(frozenset(given["type"]), frozenset(given["relation"]), given.get("around"), given["maxNodes"])

    def _range(self, history: History) -> Minutes:
        given = self.validated_data
        start, end, length = given.get("from"), given.get("to"), given["minutes"] * WINDOW
        if start is not None:
            start -= start % WINDOW
        if end is None:
            end = _newest(history) + 1 if start is None else start + length
        end = min(end + -end % WINDOW, _LAST_MINUTE)
        whole = Minutes(max(end - length, 0) if start is None else start, end)
        if not whole.each:
            raise BadQuestion("The range holds no minute: `from` must come before `to`.")
        if len(whole.each) > MOST_MINUTES:
            raise BadQuestion("A range can be 24 hours long at most. Move `from` or `to`.")
        return whole


def _newest(history: History) -> int:
    """One span from a clock that runs ahead must not hide the present."""
    now, extent = now_micros(), span_extent(history, current_caller())
    return now if extent is None else extent.end if extent.start > now else min(extent.end, now)


class MinuteQuery(TrafficQuery):
    at = TimeField(
        required=False, help_text="Show the minute that holds this time, or the nearest, not the whole range"
    )

    def shown(self, whole: Minutes) -> Minutes:
        at = self.validated_data.get("at")
        if at is None:
            return whole
        start = min(max(at - at % WINDOW, whole.start), whole.end - WINDOW)
        return Minutes(start, start + WINDOW)


class ServicesPictureQuery(ExportQuery, MinuteQuery):
    pass
