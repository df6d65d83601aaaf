"""Builders for skade's commits, as rows and as run events."""

from graphapp.events.flat.rows import COLUMNS
from graphapp.events.times import parse_time
from tests.support.events import at


def micros(minute):
    return parse_time(at(minute))


def row(event_id, actor, input_table, output_table, **others):
    given = {"event_id": event_id, "actor": actor, "input_table": input_table, "output_table": output_table}
    return dict.fromkeys(COLUMNS) | {"operation": "append", "ts_micros": micros(1)} | given | others
