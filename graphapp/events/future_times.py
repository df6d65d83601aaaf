"""Warn of an event that is dated in the future."""

from graphapp.events.event import Event, Remark
from graphapp.util.times import end_of_present

IN_THE_FUTURE = Remark("eventTime", "it lies in the future, so the event does not count as current until then")


def with_time_checked(event: Event) -> Event:
    """Parsing never looks at the clock, so this is a step of its own."""
    if event.time > end_of_present():
        event.remarks = [*event.remarks, IN_THE_FUTURE]
    return event
