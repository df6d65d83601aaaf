"""How the stubs of a run count beside its other events."""

from graphapp.events.event import DELETED, STUB_FACET, Event
from graphapp.events.facets.stub import Stub
from graphapp.util.ids import Name


def stub_of(event: Event) -> Stub | None:
    stub: Stub = event.run_known.get(STUB_FACET, DELETED)
    return None if stub is DELETED else stub


def lasting_job(event: Event) -> Name | None:
    """The job's name that all its executions share. A stub says it as its event did."""
    stub = stub_of(event)
    return (stub and stub.same_job) or event.job_known.get("sameJob", event.job)


def without_replaced_stubs(events: list[Event]) -> list[Event]:
    """A stub counts for nothing once the event that it stands for is there again."""
    if not any(map(stub_of, events)):
        return events
    originals = {event.digest for event in events if not stub_of(event)}
    return [event for event in events if not ((stub := stub_of(event)) and stub.digest in originals)]
