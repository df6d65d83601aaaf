"""Tell an event from other JSON by its top-level keys alone."""

import re
from collections.abc import Mapping

import msgspec

from graphapp.events.files.json_values import members
from graphapp.events.files.window import Window
from graphapp.events.flat.cells import are_row_headings

Outline = Mapping[str, msgspec.Raw]  # Each key with at least the first byte of its value.

_SUBJECT_KEYS = frozenset({"run", "job", "dataset", "inputs", "outputs"})
_ENVELOPE_KEYS = frozenset({"eventTime", "eventType", "producer", "schemaURL"})
EVENT_KEYS = _SUBJECT_KEYS | _ENVELOPE_KEYS
_LOG_KEYS = frozenset(
    {"message", "msg", "log", "level", "levelname", "severity", "logger", "@timestamp", "textPayload", "jsonPayload"}
)
_OUTLINER = msgspec.json.Decoder(dict[str, msgspec.Raw])

EVENT_OPENING = (
    rb'\{\s{0,200}"(?:eventT|producer"|schemaURL"'
    rb'|(?:run|job|dataset)"\s{0,9}:\s{0,9}\{|(?:in|out)puts"\s{0,9}:\s{0,9}\[)'
)
EVENT_TRACE = rb'"(?:eventTime|_producer|_?schemaURL)"\s{0,9}:'
# An event's keys, also where Python, a shell, CSV or a word processor has changed the quotes around them.
# Each branch starts with a byte that is rare in logs, which makes the search several times faster.
_END_OF_KEY = rb"""(?:\\{0,7}["']{1,2}|&quot;|\xe2\x80\x9d)\s{0,9}:"""
DAMAGED_EVENT_TRACE = (
    rb"T(?<=eventT)(?:ime|ype)%(end)b|_producer%(end)b|U(?<=schemaU)RL%(end)b"
    rb'|"(?:runId|facets)"\s{0,9}:|\{\s?eventT(?:ime|ype):' % {b"end": _END_OF_KEY}
)
_EVENT_REMAINS = re.compile(rb"\A" + EVENT_OPENING + rb"|" + DAMAGED_EVENT_TRACE)


def outline_if_plain(data: bytes) -> Outline | None:
    """The outline of `data` if it is exactly one object of strict JSON."""
    try:
        return _OUTLINER.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def outline(value: bytes) -> Outline:
    """The outline of a measured value. It is empty for anything but an object."""
    if not value.startswith(b"{"):
        return {}
    plain = outline_if_plain(value)
    if plain is not None:
        return plain
    return {name: msgspec.Raw(value[at : at + 1]) for name, at in members(Window([value]), len(value))}


def may_be_event(keys: Outline) -> bool:
    """Enough where an event is expected: the parser then says what is missing."""
    if EVENT_KEYS.isdisjoint(keys):
        return False
    return not is_log_entry(keys) or is_surely_event(keys)


def is_surely_event(keys: Outline) -> bool:
    """Enough in the midst of other text. A `parent` facet has `run` and `job` too, and a JSON Schema has every key."""
    return not _SUBJECT_KEYS.isdisjoint(keys) and any(
        memoryview(keys[name])[:1] != b"{" for name in _ENVELOPE_KEYS.intersection(keys)
    )


def is_event(keys: Outline, in_log: bool, expected: bool) -> bool:
    """A log holds other JSON too, so it takes more there, though less in a place where an event is `expected`."""
    if not in_log:
        return may_be_event(keys)
    if is_surely_event(keys):
        return True
    subjects = (memoryview(keys[name])[:1] for name in _SUBJECT_KEYS.intersection(keys))
    return expected and not is_log_entry(keys) and any(first in (b"{", b"[") for first in subjects)


def is_flat_row(keys: Outline) -> bool:
    # A table's description has the columns as keys too, with an object or a list for each.
    return are_row_headings(key for key in keys if memoryview(keys[key])[:1] not in (b"{", b"["))


def is_log_entry(keys: Outline) -> bool:
    return not _LOG_KEYS.isdisjoint(keys)


def was_event(broken_text: bytes) -> bool:
    return _EVENT_REMAINS.search(broken_text) is not None
