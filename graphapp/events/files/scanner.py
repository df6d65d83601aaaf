"""Cut UTF-8 text into records.

One pass reads every text form, since real files mix them: objects one after another (on a line each or
pretty-printed), arrays, the `events` or `rows` wrapper, and log lines with or without an event.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from graphapp.events.files import shapes
from graphapp.events.files.encoding import encoding_fault
from graphapp.events.files.recovery import explain, skip_element, skip_record
from graphapp.events.files.values import Broken, Fault, measure, members
from graphapp.events.files.window import LOOKAHEAD, Window
from graphapp.events.flat.records import json_row_record
from graphapp.events.limits import Limits
from graphapp.events.records import Item, Record, Skipped, Unreadable

_LINE_BYTES = 64 * 1024  # Longer lines take the general path.
_WRAPPER_HEAD_BYTES = 64 * 1024
_MOST_ENVELOPES = 4

# Joined files leave byte-order marks between records, crashes leave NULs, and RFC 7464 puts 0x1E there.
GAP = re.compile(rb"(?:[\s,\x00\x1a\x1e]+|\xef\xbb\xbf)++")
# `[` also opens log lines, such as "[2026-05-04 08:00:00] INFO" and "[1] started".
_ARRAY = re.compile(rb'\[\s*(?:[{\["]|\Z|(?:null|true|false|[-+.\deE]*)\s*(?:,|\][ \t]*(?:[\r\n\[]|\Z)))')
_ARRAY_OF_EVENTS = re.compile(rb'\[\s*(?:\{\s*"event_id"|%s)' % shapes.EVENT_OPENING)
_WRAPPER_END = re.compile(rb"[\s,]*\}")
_MORE_MEMBERS = re.compile(rb'[ \t]*,\s*"[^"\n]*"\s*:')
_IN_TEXT = re.compile(rb'\n|\{(?:\s{0,200}"|[\r\n]|\Z)|' + shapes.EVENT_TRACE)
_LOG_LINE = re.compile(rb".{0,80}?(?:\d\d:\d\d:\d\d|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b)")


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

    def scan(self, *, began_with_json: bool = False) -> Iterator[Found]:
        """`began_with_json` says that the text is the rest of a file that is no log."""
        window = self.window
        if not (self.json_only or began_with_json) and window.skip(GAP) != b"{" and not window.match(_ARRAY):
            self._in_log = True
        while first := window.skip(GAP):
            if first == b"{":
                if event := self._whole_line_event():
                    yield event
                    continue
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
        held = window.fill(_LINE_BYTES)
        end = window.data.find(b"\n", window.position, window.position + held)
        if end < 0:
            return None
        line = window.data[window.position : end].rstrip()
        keys = shapes.outline_if_plain(line)
        if not keys or len(line) > self.limits.event_bytes:
            return None
        is_event = shapes.is_event(keys, self._in_log, expected=False)
        if not is_event and not self._is_row(keys):
            return None
        place = self._line()
        window.position = end
        return self._record(line, place) if is_event else self._row(line, place)

    def _object(self) -> Iterator[Found]:
        window = self.window
        if (offset := self._wrapped_array()) is not None:
            window.position += offset
            yield from self._array()
            self._leave_wrapper()
            return
        place = self._line()
        length = self._measure()
        if not isinstance(length, Broken):
            expected = not (self._envelopes or window.line_so_far()) or self._follows_console_prefix()
            yield from self._classify(window.take(length), place, expected)
            return
        sound = window.peek(length.offset or LOOKAHEAD)
        if self._in_log and not shapes.was_event(sound) and not self._follows_console_prefix():
            window.position += max(1, len(sound[: length.offset].partition(b"\n")[0]))
            return
        yield self._unreadable(length, place)
        skip_record(window, length, self.limits)

    def _array(self) -> Iterator[Found]:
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
            if isinstance(length, Broken):
                yield self._unreadable(length, place)
                skip_element(window, length, self.limits)
                if not window.fill(1):
                    return
            else:
                yield from self._classify(window.take(length), place, expected=True)
            index += 1
        window.position += 1

    def _text_line(self) -> Iterator[Found]:
        """Read the events in a line of text. If it has none, it is a skipped log line or a bad record."""
        window = self.window
        place = self._line()
        start = window.peek(40).splitlines()[0].decode(errors="replace")
        is_whole_line = not window.line_so_far().strip(b" \t\xef\xbb\xbf")
        if is_whole_line and not self.json_only and window.match(_LOG_LINE):
            self._in_log = True
        was_in_log, self._in_log = self._in_log, True
        has_events = has_trace = False
        while (found := window.seek(_IN_TEXT)) and found[0] != b"\n":
            if found[0].startswith(b"{"):
                for item in self._object():
                    if not isinstance(item, Skipped):
                        has_events = True
                        yield item
            else:
                has_trace = True
                window.position += 1
        self._in_log = was_in_log
        if has_events:
            return
        if has_trace:
            yield Unreadable(self.file, place, "this is part of an event whose start is missing or broken")
        elif not was_in_log:
            yield Doubtful(Unreadable(self.file, place, f"expected a JSON object, found {start!r}"))
        elif is_whole_line:
            yield Skipped(self.file)

    def _classify(self, value: bytes, place: str, expected: bool) -> Iterator[Found]:
        if self.json_only and not self._in_log:
            yield self._record(value, place)
            return
        keys = shapes.outline(value)
        if shapes.is_event(keys, self._in_log, expected):
            yield self._record(value, place)
        elif self._is_row(keys):
            yield self._row(value, place)
        elif enclosed := list(self._enclosed_events(value, place)):
            yield from enclosed
        elif self._in_log or shapes.is_log_entry(keys):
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
            inner._in_log, inner._envelopes = True, self._envelopes + 1
            for item in inner.scan():
                if isinstance(item, Record | Unreadable):
                    item.place = place
                    yield item

    def _wrapped_array(self) -> int | None:
        """How far ahead the array of `{"events": [...]}` starts, if the object ahead is that wrapper."""
        for name, offset in members(self.window, _WRAPPER_HEAD_BYTES):
            if name in shapes.EVENT_KEYS:
                break
            if name in self._wrappers and self.window.peek(1, offset) == b"[":
                return offset if not self._in_log or self.window.match(_ARRAY_OF_EVENTS, offset) else None
        return None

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
        fault = encoding_fault(data)
        return Unreadable(self.file, place, fault) if fault else Record(data, self.file, place)

    def _is_row(self, keys: shapes.Outline) -> bool:
        # A log holds other JSON too, so it takes more there.
        return not self.json_only and shapes.is_flat_row(keys) and (not self._in_log or "ts_micros" in keys)

    def _row(self, data: bytes, place: str) -> Record | Unreadable:
        record = self._record(data, place)
        return json_row_record(record) if isinstance(record, Record) else record

    def _unreadable(self, broken: Broken, place: str) -> Found:
        was_event = self._in_log or shapes.was_event(self.window.peek(max(broken.offset, LOOKAHEAD)))
        was_event = was_event or (broken.fault is Fault.CUT_OFF and self.window.damage is not None)
        item = Unreadable(self.file, place, explain(self.window, broken, self.limits), broken.fault is Fault.TOO_LARGE)
        return item if was_event else Doubtful(item)

    def _line(self) -> str:
        return f"line {self.window.line()}"


def _unquote(string: bytes) -> bytes:
    """Bytes that are not UTF-8 stay so, and a lone surrogate becomes the escape that JSON has for it."""
    if encoding_fault(string):
        return json.loads(string.decode("latin-1")).encode("latin-1", errors="backslashreplace")
    return json.loads(string).encode(errors="backslashreplace")
