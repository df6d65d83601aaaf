"""How the stubs of a run count beside its other events."""

from graphapp.events.event import DELETED, STUB_FACET, Event
from graphapp.events.facets.stub import Stub


def stub_of(event: Event) -> Stub | None:
    stub: Stub = event.run_known.get(STUB_FACET, DELETED)
    return None if stub is DELETED else stub


def without_replaced_stubs(events: list[Event]) -> list[Event]:
    """A stub counts for nothing once the event that it stands for is there again."""
    if not any(map(stub_of, events)):
        return events
    originals = {event.digest for event in events if not stub_of(event)}
    return [event for event in events if not ((stub := stub_of(event)) and stub.digest in originals)]
