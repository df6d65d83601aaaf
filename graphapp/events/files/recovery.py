"""Say why a record is broken, and move to where the next one starts."""

import re
from array import array
from itertools import accumulate

from graphapp.events.decoding import BRACKET_STEPS
from graphapp.events.files.event_keys import EVENT_OPENING, is_surely_event, outline
from graphapp.events.files.json_values import Broken, Fault, measure
from graphapp.events.files.window import LOOKAHEAD, Window
from graphapp.events.limits import Limits, size_in_words
from graphapp.util.deadline_check import check_deadline

_OPENING = re.compile(EVENT_OPENING)
_EVENT_AS_ELEMENT = re.compile(rb"[,\[]\s{0,200}" + EVENT_OPENING)
_NO_CLOSING_LINE = rb"(?![\]},]+(?:\s|\Z))\S"
_AFTER_REMAINS = re.compile(rb'\n(?:%s|\s{0,200}\{\s{0,200}"event_id")|%s' % (_NO_CLOSING_LINE, EVENT_OPENING))
_STRUCTURE = re.compile(rb'\\["\\]?|\[+|[\]{}\n]')
_ELEMENT_END = re.compile(rb'\s*(?:\]|,(?!\s*"[^"\n]*"\s*:))')
_SCALAR_END = re.compile(rb"[,\]{\n]")
_STEP_BYTES = 4096
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"\n'))
_STRING = re.compile(rb'"[^"\n]*"?')


def explain(window: Window, broken: Broken, limits: Limits) -> str:
    """The cause, for a window that still stands at the start of the record."""
    if broken.fault is Fault.TOO_LARGE:
        return broken.detail or f"the event is larger than the limit of {size_in_words(limits.event_bytes)}"
    if broken.fault is Fault.TOO_DEEP:
        return f"the JSON is nested deeper than the limit of {limits.nesting}"
    sound = window.peek(broken.offset)
    if broken.fault is Fault.CUT_OFF:
        return broken.detail or window.take_damage() or "the JSON is cut off: the input ends in the middle of it"
    found = window.peek(24, broken.offset)
    first_line, _, later_lines = (sound + found[:1]).partition(b"\n")
    if found[:1] in b"\r\n" or (later_lines[:1].strip() and first_line.strip() != b"{"):
        return "the JSON is cut off: a line ends in the middle of it"
    breaks = sound.count(b"\n")
    where = f"on line {window.line() + breaks}" if later_lines else f"at byte {broken.offset + 1}"
    excerpt = found.splitlines()[0].decode(errors="replace")
    return f"the JSON is broken {where}: {broken.detail[0].lower()}{broken.detail[1:]}, found {excerpt!r}"


def skip_record(window: Window, broken: Broken, limits: Limits) -> None:
    """Move to the next line that is not part of the record, or to an event that was written over its end."""
    is_pretty_printed = window.peek_line() == b"{"
    pattern = rb"\n[ \t]{0,%d}%s" % (_indent(window), rb'[^\s"}\],]' if is_pretty_printed else _NO_CLOSING_LINE)
    if broken.fault is not Fault.TOO_DEEP:
        pattern += rb"|" + EVENT_OPENING
    window.position += 1
    _seek_record(window, re.compile(pattern), limits)


def skip_remains(window: Window, limits: Limits) -> None:
    """From the end of a line, move past the indented lines of a pretty-printed event that has lost its start."""
    _seek_record(window, _AFTER_REMAINS, limits)


def holds_later_events(value: bytes, limits: Limits) -> bool:
    """Whether a list inside this value has an event as an element."""
    window = Window([value])
    while window.seek(_EVENT_AS_ELEMENT):
        window.position += 1
        window.seek(_OPENING)
        if _at_event(window, limits):
            return True
    return False


def _seek_record(window: Window, next_start: re.Pattern[bytes], limits: Limits) -> None:
    while (found := window.seek(next_start)) and not found[0].startswith(b"\n") and not _at_event(window, limits):
        window.position += 1


def skip_element(window: Window, broken: Broken, limits: Limits) -> None:
    """Move to where an array element's brackets balance, or to the next element if that plainly comes first."""
    if window.peek(1) not in b"{[":
        window.position += 1
        window.seek(_SCALAR_END)
        return
    next_line = re.compile(rb"\n[ \t]{0,%d}\{" % _indent(window))
    seek_events = broken.fault is not Fault.TOO_DEEP
    window.position += 1
    depth, quotes = 1, 0
    while step := window.peek(_STEP_BYTES):
        check_deadline()
        ahead = window.peek(_STEP_BYTES + LOOKAHEAD)
        may_end = next_line.search(ahead) or (seek_events and _OPENING.search(ahead)) or step.endswith(b"\\")
        if not may_end and (after := _after_step(step, depth, quotes)):
            depth, quotes = after
            window.position += len(step)
            continue
        passed = 0
        for found in _STRUCTURE.finditer(step):
            token = found[0]
            quotes += step.count(b'"', passed, found.start())
            window.position += found.start() - passed
            if token == b"\\" and found.end() == _STEP_BYTES:
                break  # The next step has what it escapes.
            if token == b"\n":
                quotes = 0
                if window.match(next_line):
                    return
            elif token == b"{" and seek_events and window.match(_OPENING) and _at_event(window, limits):
                return
            window.position += len(token)
            passed = found.end()
            if quotes % 2 == 0 and token[0] in b"{[]}":
                depth += len(token) if token[0] in b"{[" else -1
                if depth == 0 and window.match(_ELEMENT_END):
                    return
        else:
            quotes += step.count(b'"', passed)
            window.position += len(step) - passed


def _after_step(step: bytes, depth: int, quotes: int) -> tuple[int, int] | None:
    """The depth and the quotes after these bytes, with no Python for each bracket. None if the depth touches zero."""
    structure = step.replace(b"\\\\", b"").replace(b'\\"', b"").translate(BRACKET_STEPS, _NOT_STRUCTURE)
    structure = (b'"' * (quotes % 2) + structure).replace(b'""', b"")
    steps = array("b", _STRING.sub(b"", structure).replace(b"\n", b""))
    if 0 in accumulate(steps, initial=depth):
        return None
    return depth + sum(steps), structure.rpartition(b"\n")[2].count(b'"')


def _at_event(window: Window, limits: Limits) -> bool:
    length = measure(window, limits.event_bytes)
    if isinstance(length, Broken):
        # Only a top-level object has these keys, so this is a second broken event and gets its own report.
        return window.peek(LOOKAHEAD)[1:].lstrip().startswith((b'"eventTime"', b'"eventType"'))
    return is_surely_event(outline(window.peek(length)))


def _indent(window: Window) -> int:
    before = window.line_so_far()
    return len(before) if before.isspace() else 0
