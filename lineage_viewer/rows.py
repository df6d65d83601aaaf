"""OpenLineage events as skade's flat rows. This needs no database and no Django set-up."""

from graphapp.events.decoding import InvalidEvent
from graphapp.events.flat.from_events import to_rows
from graphapp.events.flat.rows import COLUMNS, FlatRow

__all__ = ["COLUMNS", "FlatRow", "InvalidEvent", "to_rows"]
