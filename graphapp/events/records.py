"""What reading a file or a request body yields, before any event is interpreted."""

from msgspec import Struct


class Record(Struct, gc=False):
    """One would-be event: its JSON text in UTF-8, as it stood in the input."""

    data: bytes
    file: str
    place: str  # "line 7", "index 3"


class TraceRequest(Struct, gc=False):
    """One OTLP request of a file, with any number of spans."""

    data: bytes
    file: str
    place: str
    is_json: bool


class Unreadable(Struct, gc=False):
    """Input that should have held an event and does not. It counts as rejected."""

    file: str
    place: str
    reason: str
    too_large: bool = False


class Skipped(Struct, gc=False):
    """Input that was never meant as an event, such as the other lines of a log."""

    file: str
    count: int = 1


Item = Record | TraceRequest | Unreadable | Skipped
