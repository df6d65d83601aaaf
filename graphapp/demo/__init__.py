"""A generated month at Larkspur Coffee, an invented online roaster. `story` says what happens in it."""

from graphapp.demo.landmarks import START_NODE_ID
from graphapp.demo.month import generate_events
from graphapp.demo.traces import generate_traces

__all__ = ["START_NODE_ID", "generate_events", "generate_traces"]
