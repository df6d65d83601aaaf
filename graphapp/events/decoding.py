"""JSON text to a document, within the limits, and the hash that says when two documents are equal."""

import hashlib
import json
import math
import re
from array import array
from decimal import Decimal
from itertools import accumulate
from typing import Any

import msgspec

from graphapp.events.limits import MEGABYTE, Limits
from graphapp.util.text import storable_document


class InvalidEvent(ValueError):
    """A record that cannot be accepted as an event."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field}: {reason}" if field else reason)
        self.field = field
        self.reason = reason


class MalformedJson(InvalidEvent):
    pass


class EventTooLarge(InvalidEvent):
    pass


def _number(text: str) -> int | float | str:
    """1.0 and 1 are the same JSON value, and a snapshot id written as 9007199254740993.0 must stay exact."""
    number = float(text)
    if not math.isfinite(number):
        return text
    if number and number.is_integer() and (exact := Decimal(text)) == exact.to_integral_value():
        return int(exact)
    return number or 0


_STRING_OR_CONSTANT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)', re.DOTALL)


def with_constants_quoted(data: bytes) -> bytes:
    """Python's `json` writes NaN and Infinity bare. As texts they are JSON, which replies and exports must be."""
    if b"NaN" not in data and b"Infinity" not in data:
        return data
    return _STRING_OR_CONSTANT.sub(lambda found: b'"%s"' % found[1] if found[1] else found[0], data)


decode_strictly = msgspec.json.Decoder(float_hook=_number).decode
encode_canonical = msgspec.json.Encoder(order="sorted").encode

# A value takes up to a hundred bytes once decoded, however short its text. Real events have one to every 25 bytes.
MOST_VALUES = 4_000_000
TOO_MANY_VALUES = f"the event holds more than the limit of {MOST_VALUES:,} JSON values"
_VALUE_MARKS = b",[{"
_NOT_VALUE_MARKS = bytes(set(range(256)) - set(_VALUE_MARKS + b'"'))
BRACKET_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def check_limits(data: bytes, limits: Limits) -> None:
    if len(data) > limits.event_bytes:
        size, limit = len(data) / MEGABYTE, limits.event_bytes / MEGABYTE
        raise EventTooLarge("", f"the event is {size:.1f} MB, over the limit of {limit:g} MB an event")
    if holds_too_many_values(data):
        raise EventTooLarge("", TOO_MANY_VALUES)
    if nests_deeper(data, limits.nesting):
        raise MalformedJson("", f"the JSON nests deeper than the limit of {limits.nesting} levels")


def holds_too_many_values(data: bytes) -> bool:
    if len(data) <= MOST_VALUES or sum(map(data.count, _VALUE_MARKS)) <= MOST_VALUES:
        return False
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_VALUE_MARKS).replace(b'""', b"")
    return marks.count(b'"') > 2 * MOST_VALUES or sum(map(len, marks.split(b'"')[::2])) > MOST_VALUES


def nests_deeper(data: bytes, limit: int) -> bool:
    if data.count(b"{") + data.count(b"[") <= limit:
        return False
    structure = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(BRACKET_STEPS, _NOT_STRUCTURE)
    steps = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    return b"\x01" * (limit + 1) in steps or max(accumulate(array("b", steps)), default=0) > limit


def decode(data: bytes) -> tuple[Any, Any]:
    """The document, and the original too if characters that no database can hold had to be respelled in it."""
    try:
        try:
            document = decode_strictly(data)
            if b"\\u0000" not in data:
                return document, None
        except msgspec.DecodeError:
            # msgspec refuses lone surrogates. The standard parser takes them, and says more of a real error.
            document = json.loads(data.decode(), parse_float=_number, parse_constant=str)
        respelled = storable_document(document)
        return respelled, None if respelled == document else document
    except UnicodeDecodeError:
        raise MalformedJson("", "the text is not valid UTF-8") from None
    except RecursionError:
        raise MalformedJson("", "the JSON nests too deeply") from None
    except ValueError as error:
        raise MalformedJson("", f"broken JSON: {error}") from None


def digest_of(document: Any, original: Any = None) -> bytes:
    canonical = encode_canonical(document) if original is None else json.dumps(original, sort_keys=True).encode()
    return digest_of_canonical(canonical)


def digest_of_canonical(canonical: bytes) -> bytes:
    return hashlib.sha256(canonical).digest()[:16]
