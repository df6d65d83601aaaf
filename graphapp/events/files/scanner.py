"""Cut UTF-8 text into records.

One pass reads every text form, since real files mix them: objects one after another (on a line each or
pretty-printed), arrays, the `events` or `rows` wrapper, and log lines with or without an event.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from graphapp.events.files import damaged_lines, event_keys
from graphapp.events.files.encoding import NAME_THE_ENCODING, encoding_fault
from graphapp.events.files.json_values import Broken, Fault, measure, members
from graphapp.events.files.recovery import explain, holds_later_events, skip_element, skip_record, skip_remains
from graphapp.events.files.window import LINE_BYTES, LOOKAHEAD, Window
from graphapp.events.flat.records import json_row_record
from graphapp.events.limits import Limits
from graphapp.events.records import Item, Record, Skipped, Unreadable

_WRAPPER_HEAD_BYTES = 64 * 1024
_MOST_ENVELOPES = 4
_START_IS_MISSING = "this is part of an event whose start is missing or broken"

# Joined files leave byte-order marks between records, crashes leave NULs, and RFC 7464 puts 0x1E there.
GAP = re.compile(rb"(?:[\s,\x00\x1a\x1e]+|\xef\xbb\xbf)++")
# `[` also opens log lines, such as "[2026-05-04 08:00:00] INFO" and "[1] started".
_ARRAY = re.compile(rb'\[\s*(?:[{\["]|\Z|(?:null|true|false|[-+.\deE]*)\s*(?:,|\][ \t]*(?:[\r\n\[]|\Z)))')
_ARRAY_OF_EVENTS = re.compile(rb'\[\s*(?:\{\s*"event_id"|%s)' % event_keys.EVENT_OPENING)
_WRAPPER_END = re.compile(rb"[\s,]*\}")
_AFTER_ELEMENT = re.compile(rb"\s*[,\]]")
_AFTER_INNER_VALUE = re.compile(rb"[ \t]*[,\]}]")
_LAST_VALUE = re.compile(rb"[\w.+-]+\s+[\]}]")  # of a pretty-printed object or list
_OBJECT_END = re.compile(rb"\s*\}")
_EVENT_OPENING = re.compile(event_keys.EVENT_OPENING)
_MORE_MEMBERS = re.compile(rb'[ \t]*,\s*"[^"\n]*"\s*:')
_OTHER_QUOTES = re.compile(rb"""eventT(?:ime|ype)(?:['\\&:\xe2]|"")""")
_IN_TEXT = re.compile(rb'\n|\{(?P<object>\s{0,200}"|[\r\n]|\Z)|' + event_keys.DAMAGED_EVENT_TRACE)


class Doubtful(NamedTuple):
    """Something with no sign of an event. It is a bad record only if the file turns out to be an event file."""

    item: Record | Unreadable


Found = Item | Doubtful


class Scanner:
    def __init__(self, window: Window, file: str, limits: Limits, *, json_only: bool = False) -> None:
        self.window = window
        self.file = file
        self.limits = limits
        self.json_only = json_only  # A request body is never a log, and nothing in it is skipped.
        self.arrays = 0
        self._wrappers = ("events",) if json_only else ("events", "rows")
        self._in_log = False
        self._envelopes = 0

    def scan(self, *, in_log: bool | None = None) -> Iterator[Found]:
        """For text that is the rest of a file, `in_log` says whether that file started as a log."""
        window = self.window
        self._in_log = not self.json_only and (starts_as_log(window) if in_log is None else in_log)
        while first := window.skip(GAP):
            if first == b"{" and (event := self._whole_line_event()):
                yield event
            elif first in b"{[" and self._starts_inside_object():
                yield from self._text_line(is_damaged=True)
            elif first == b"{":
                yield from self._object() if not self._in_log else self._text_line()
            elif first == b"[" and (self.json_only or window.match(_ARRAY_OF_EVENTS if self._in_log else _ARRAY)):
                yield from self._array()
            else:
                yield from self._text_line()
        if damage := window.take_damage():
            yield Unreadable(self.file, self._line(), damage)

    def _whole_line_event(self) -> Record | Unreadable | None:
        """The quick way through JSON Lines."""
        window = self.window
        held = window.fill(LINE_BYTES)  # Longer lines take the general path.
        end = window.data.find(b"\n", window.position, window.position + held)
        if end < 0:
            return None
        line = window.data[window.position : end].rstrip()
        keys = event_keys.outline_if_plain(line)
        if not keys or len(line) > self.limits.event_bytes:
            return None
        is_event = event_keys.is_event(keys, self._in_log, expected=False)
        if not is_event and not self._is_row(keys):
            return None
        place = self._line()
        window.position = end
        return self._record(line, place) if is_event else self._row(line, place)

    def _object(self, *, may_be_inner: bool = False) -> Iterator[Found]:
        window = self.window
        if (offset := self._wrapped_array()) is not None:
            window.position += offset
            yield from self._array(is_wrapped=True)
            self._leave_wrapper()
            return
        place = self._line()
        length = self._measure()
        if not isinstance(length, Broken):
            expected = not (self._envelopes or window.line_so_far()) or self._follows_console_prefix()
            may_be_inner = may_be_inner or (not self._envelopes and bool(window.match(_OBJECT_END, length)))
            value = window.take(length)
            if may_be_inner and not self._in_log and not event_keys.is_surely_event(event_keys.outline(value)):
                yield Doubtful(Unreadable(self.file, place, _START_IS_MISSING))
            else:
                yield from self._classify(value, place, expected and not may_be_inner)
            return
        sound = window.peek(length.offset or LOOKAHEAD)
        if self._in_log and not event_keys.was_event(sound) and not self._follows_console_prefix():
            if not (self._envelopes or window.line_so_far() or event_keys.was_event(window.peek_line())):
                yield Doubtful(Unreadable(self.file, place, explain(window, length, self.limits)))
            window.position += max(1, len(sound[: length.offset].partition(b"\n")[0]))
            return
        yield self._unreadable(length, place)
        skip_record(window, length, self.limits)

    def _array(self, *, is_wrapped: bool = False) -> Iterator[Found]:
        window = self.window
        prefix = f"{self._line()}, " if self.arrays else ""
        self.arrays += 1
        window.position += 1
        index = 0
        while (first := window.skip(GAP)) != b"]":
            place = f"{prefix}index {index}"
            if not first:
                reason = window.take_damage() or "the array is cut off: the input ends before its closing bracket"
                yield Unreadable(self.file, place, reason)
                return
            length = self._measure()
            if is_wrapped and isinstance(length, int) and self._took_wrappers_end(length):
                length = Broken(Fault.CUT_OFF, length, "the JSON is cut off inside a list")
            if isinstance(length, Broken):
                yield self._unreadable(length, place)
                skip_element(window, length, self.limits)
                if not window.fill(1):
                    return
            else:
                yield from self._classify(window.take(length), place, expected=True)
            index += 1
        window.position += 1

    def _text_line(self, *, is_damaged: bool = False) -> Iterator[Found]:
        """Read the events in a line of text. If it has none, it is a skipped log line or a bad record."""
        window = self.window
        place, is_whole_line = self._line(), self._is_at_line_start()
        line = window.peek_line() if is_whole_line else window.peek(40).splitlines()[0]
        if is_whole_line and not self.json_only and not self._in_log:
            self._in_log = damaged_lines.is_log_line(line)
        has_end = b"}" in line
        starts_with_end = has_end and damaged_lines.is_end_of_object(_EVENT_OPENING.split(line, 1)[0])
        was_in_log, self._in_log = self._in_log, True
        has_events = is_reported = False
        while (found := window.seek(_IN_TEXT)) and found[0] != b"\n":
            if found.lastgroup != "object":
                is_damaged = True
                window.position += 1
                continue
            for item in self._object(may_be_inner=is_damaged or starts_with_end):
                if isinstance(item, Record) and (is_damaged or starts_with_end) and not is_reported:
                    is_reported = True
                    yield Unreadable(self.file, place, _damage_in(line))
                if not isinstance(item, Skipped):
                    has_events = True
                    is_reported = is_reported or not isinstance(item, Record)
                    yield item
        self._in_log = was_in_log
        if is_reported or (has_events and not is_damaged):
            return
        if is_damaged or starts_with_end or (has_end and damaged_lines.is_end_of_object(line)):
            damaged = Unreadable(self.file, place, _damage_in(line))
            # Source code has such ends too, though not on its first line.
            yield damaged if is_damaged or place == "line 1" else Doubtful(damaged)
        elif not was_in_log:
            start = line[:40].decode(errors="replace")
            yield Doubtful(Unreadable(self.file, place, f"expected a JSON object, found {start!r}"))
        elif is_whole_line:
            yield Skipped(self.file)
        if not was_in_log and damaged_lines.is_cut_json(line):
            skip_remains(window, self.limits)

    def _starts_inside_object(self) -> bool:
        """Whether a cut has left a sound inner value, such as a `parent` facet, at the start of the line."""
        window = self.window
        if not self._is_at_line_start() or not damaged_lines.has_unopened_brackets(line := window.peek_line()):
            return False
        length = measure(window, len(line))
        return isinstance(length, int) and bool(window.match(_AFTER_INNER_VALUE, length))

    def _is_at_line_start(self) -> bool:
        return not self.window.line_so_far().strip(b" ,\t\0\xef\xbb\xbf")

    def _classify(self, value: bytes, place: str, expected: bool) -> Iterator[Found]:
        if self.json_only and not self._in_log:
            yield self._record(value, place)
            return
        keys = event_keys.outline(value)
        if event_keys.is_event(keys, self._in_log, expected):
            yield self._record(value, place)
        elif self._is_row(keys):
            yield self._row(value, place)
        elif enclosed := list(self._enclosed_events(value, place)):
            yield from enclosed
        elif self._in_log or event_keys.is_log_entry(keys):
            yield Skipped(self.file)
        else:
            yield Doubtful(self._record(value, place))

    def _enclosed_events(self, envelope: bytes, place: str) -> Iterator[Record | Unreadable]:
        """The events inside a JSON log entry, as objects or quoted in a message."""
        if self._envelopes == _MOST_ENVELOPES or (b"eventT" not in envelope and b"schemaURL" not in envelope):
            return
        window = Window([envelope])
        for _, offset in members(window, len(envelope)):
            length = measure(window, len(envelope), offset)
            if isinstance(length, Broken):
                return
            text = window.peek(length, offset)
            if text.startswith(b'"'):
                text = _unquote(text)
            inner = Scanner(Window([text]), self.file, self.limits)
            inner._envelopes = self._envelopes + 1
            for item in inner.scan(in_log=True):
                if isinstance(item, Record | Unreadable):
                    item.place = place
                    yield item

    def _wrapped_array(self) -> int | None:
        """How far ahead the array of `{"events": [...]}` starts, if the object ahead is that wrapper."""
        for name, offset in members(self.window, _WRAPPER_HEAD_BYTES):
            if name in event_keys.EVENT_KEYS:
                break
            if name in self._wrappers and self.window.peek(1, offset) == b"[":
                return offset if not self._in_log or self.window.match(_ARRAY_OF_EVENTS, offset) else None
        return None

    def _took_wrappers_end(self, length: int) -> bool:
        """An event that is cut off inside a list is sound JSON, if the wrapper's `]` and `}` are taken as its own."""
        if self.window.match(_AFTER_ELEMENT, length):
            return False
        value = self.window.peek(length)
        return "totalCount" in event_keys.outline(value) or holds_later_events(value, self.limits)

    def _leave_wrapper(self) -> None:
        window = self.window
        while name := window.match(_MORE_MEMBERS):
            window.position += name.end()
            window.skip(GAP)
            length = measure(window, self.limits.event_bytes)
            if isinstance(length, Broken):
                return
            window.position += length
        if end := window.match(_WRAPPER_END):
            window.position += end.end()

    def _measure(self) -> int | Broken:
        length = measure(self.window, self.limits.event_bytes)
        if isinstance(length, int) and self.window.match(_MORE_MEMBERS, length):
            # Half an event must not pass for a whole one.
            return Broken(Fault.SYNTAX, length - 1, "Its brackets do not balance")
        return length

    def _follows_console_prefix(self) -> bool:
        before = self.window.line_so_far().lower()
        return b"{" not in before and (b"transport.console" in before or b"consoletransport" in before)

    def _record(self, data: bytes, place: str) -> Record | Unreadable:
        fault = encoding_fault(data, "send it as UTF-8" if self.json_only else NAME_THE_ENCODING)
        return Unreadable(self.file, place, fault) if fault else Record(data, self.file, place)

    def _is_row(self, keys: event_keys.Outline) -> bool:
        # A log holds other JSON too, so it takes more there.
        return not self.json_only and event_keys.is_flat_row(keys) and (not self._in_log or "ts_micros" in keys)

    def _row(self, data: bytes, place: str) -> Record | Unreadable:
        record = self._record(data, place)
        return json_row_record(record) if isinstance(record, Record) else record

    def _unreadable(self, broken: Broken, place: str) -> Found:
        was_event = self._in_log or event_keys.was_event(self.window.peek(max(broken.offset, LOOKAHEAD)))
        was_event = was_event or (broken.fault is Fault.CUT_OFF and self.window.damage is not None)
        item = Unreadable(self.file, place, explain(self.window, broken, self.limits), broken.fault is Fault.TOO_LARGE)
        return item if was_event else Doubtful(item)

    def _line(self) -> str:
        return f"line {self.window.line()}"


def starts_as_log(window: Window) -> bool:
    """Whether the first line is neither JSON nor the remains of any. It moves to the start of that line."""
    if window.skip(GAP) == b"{" or window.match(_ARRAY) or window.match(_LAST_VALUE):
        return False
    return not damaged_lines.is_cut_json(window.peek_line())


def _damage_in(line: bytes) -> str:
    if _OTHER_QUOTES.search(line):
        return "this looks like an event, but its quotes are not JSON's: it was printed by Python, or quoted again"
    return _START_IS_MISSING


def _unquote(string: bytes) -> bytes:
    """Bytes that are not UTF-8 stay so, and a lone surrogate becomes the escape that JSON has for it."""
    if encoding_fault(string):
        return json.loads(string.decode("latin-1")).encode("latin-1", errors="backslashreplace")
    return json.loads(string).encode(errors="backslashreplace")
