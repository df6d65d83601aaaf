"""However a file is cut, its sections give the items of the whole."""

import gzip
import io
import json
import random

import pytest

from graphapp.events.files import read_stream
from graphapp.events.files.sections import Bookmark, find_cut, read_section
from graphapp.events.limits import Limits
from tests.runtime.samples import json_lines, run_event, run_events
from tests.support.flat import row, written

pytestmark = pytest.mark.not_on_postgres("it touches no database")

EVENT = json.dumps(run_event()).encode()
ROW = row(1, "load", "a", "b")
ODD_LINES = [
    b"",
    b"\xef\xbb\xbf" + EVENT + b"\r",
    b"  " + EVENT + EVENT,
    EVENT[:50],
    EVENT[:50] + EVENT,
    EVENT[50:],
    b"[\n" + EVENT + b",\n7,\n" + EVENT + b"\n]",
    b"[" + EVENT[:70] + b"]",
    b'{"events": [\n' + EVENT + b"\n]}",
    json.dumps(run_event(), indent=1).encode(),
    json.dumps(ROW).encode(),
    json.dumps({"level": "INFO", "message": EVENT.decode()}).encode(),
    b"2026-03-01 08:00:00 INFO started",
    b"2026-03-01 08:00:00 INFO sent " + EVENT,
    b'{"other": 1}',
    b"words",
    EVENT.replace(b"orders", b"\xe9"),
]


def sections(data, size):
    found, start = [], Bookmark()
    while start:
        end = find_cut(io.BytesIO(data), Limits(), start, size)
        found.append(list(read_section(io.BytesIO(data), "f", Limits(), start, end and end.offset)))
        start = end
    return found


def test_sections_add_up_to_the_whole():
    cuts = 0
    for seed in range(300):
        chance = random.Random(seed)
        lines = [chance.choice(ODD_LINES) if chance.random() < 0.4 else EVENT for _ in range(40)]
        data = b"\n".join(lines) + chance.choice([b"", b"\n"])
        found = sections(data, chance.randint(200, 3000))
        assert [item for items in found for item in items] == list(read_stream(io.BytesIO(data), "f", Limits())), seed
        cuts += len(found) - 1
    assert cuts > 500


def test_cuts_hold_beyond_what_the_reader_buffers():
    data = json_lines(run_events(4000))
    found = sections(data, 300_000)
    assert len(found) == len(data) // 300_000 + 1
    assert [item for items in found for item in items] == list(read_stream(io.BytesIO(data), "f", Limits()))


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(json_lines(run_events(50)), compresslevel=0),
        json_lines(run_events(50)).decode().encode("utf-16"),
        b"[\n" + b",\n".join([EVENT] * 50) + b"\n]",
        written([ROW] * 200, "csv") + json_lines(run_events(50)),
        b'{"resourceSpans": []}\n' + json_lines(run_events(50)),
    ],
    ids=["gzip", "utf-16", "array", "csv", "traces"],
)
def test_other_forms_are_not_cut(data):
    assert find_cut(io.BytesIO(data), Limits(), Bookmark(), 500) is None
