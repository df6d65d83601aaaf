"""Step through a protobuf message's fields without parsing them."""

from collections.abc import Iterator

from graphapp.events.otlp.span import BadTraces

_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_NOT_PROTOBUF = "it is not a protobuf ExportTraceServiceRequest, or is cut off"


def varint(data: memoryview | bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    if at < len(data) and data[at] < 0x80:
        return data[at], at + 1
    number = 0
    for index, byte in enumerate(data[at : at + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, at + index + 1
    raise BadTraces(_NOT_PROTOBUF)


def fields(message: memoryview, number: int) -> Iterator[memoryview]:
    """The embedded messages that have this field number."""
    at, end, wanted = 0, len(message), number << 3 | _LENGTH_DELIMITED
    while at < end:
        tag, at = varint(message, at)
        wire_type = tag & 7
        if wire_type == _LENGTH_DELIMITED:
            size, at = varint(message, at)
        elif wire_type == _VARINT:
            size = varint(message, at)[1] - at
        else:
            size = _FIXED_SIZES.get(wire_type, end)
        at += size
        if at > end or tag < 8:
            raise BadTraces(_NOT_PROTOBUF)
        if tag == wanted:
            yield message[at - size : at]
