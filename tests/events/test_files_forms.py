"""Every text form gives the same events, and a bad record costs no good one."""

import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.core import MEGABYTE, Limits, Record, Skipped, Unreadable, read_body, read_stream
from tests.support.file_forms import FORMS, LIMITS, PREFIX, Trickle, event, read, reasons, summary, text

pytestmark = pytest.mark.not_on_postgres("it touches no database")

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


awkward_text = st.text(st.sampled_from('{}[]",:\\\n aé数😀\0\ud800'), max_size=12)
awkward_json = st.recursive(
    awkward_text | st.integers() | st.none() | st.floats(allow_nan=False) | st.just("x" * 9000),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward_text, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(
    extras=st.lists(awkward_json, min_size=1, max_size=5),
    form=st.sampled_from(sorted(FORMS)),
    indent=st.sampled_from([None, 0, 2, "\t"]),
    encoding=st.sampled_from(ENCODINGS),
    compress=st.sampled_from([bytes, gzip.compress, zstandard.compress]),
    chunk=st.integers(1, 5000),
)
def test_any_form_in_any_chunks_gives_the_text_of_each_event(extras, form, indent, encoding, compress, chunk):
    texts = [json.dumps(event(n, extra=extra), indent=indent, ensure_ascii=False) for n, extra in enumerate(extras)]
    expected = [one.encode(errors="backslashreplace") for one in texts]
    data = compress(FORMS[form]([one.decode() for one in expected]).encode(encoding))
    items = [item for item in read_stream(Trickle(data, chunk), "f", LIMITS) if not isinstance(item, Skipped)]
    assert [getattr(item, "data", item) for item in items] == expected


fragments = st.sampled_from(
    [
        *(bytes([byte]) for byte in b'{}[]",:\\\n 1\xff\0'),
        *(
            piece.encode()
            for piece in (text(1), text(2, 2), text(3)[:70], '{"events":[', PREFIX, '{"msg":"', "x" * 999)
        ),
        *(b"\x1f\x8b\x08\0", b"\x28\xb5\x2f\xfd", b"PK\x03\x04", b"\xff\xfe", gzip.compress(text(4).encode(), mtime=0)),
    ]
)


@settings(seeded, max_examples=400)
@given(st.lists(fragments | st.binary(max_size=6), max_size=25), st.integers(1, 300), st.sampled_from([50, 400, 9999]))
def test_garbage_never_raises_and_chunks_change_nothing(pieces, chunk, event_bytes):
    data, limits = b"".join(pieces), Limits(event_bytes=event_bytes)
    items = read(data, limits)
    assert items
    assert list(read_stream(Trickle(data, chunk), "f", limits)) == items
    body = read_body(Trickle(data, chunk), limits)
    in_body = list(body.items)
    assert body.is_batch or len(in_body) == 1
    assert not any(isinstance(item, Skipped) for item in in_body)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "form", ["lines", "joined", "array", "array on lines", "wrapper", "wrapper, count first", "log"]
)
def test_an_event_cut_anywhere_is_reported_once_and_costs_no_other(form, indent):
    whole = text(2, indent)
    for cut in range(1, len(whole)):
        items = read(FORMS[form]([text(1, indent), whole[:cut], text(3, indent), text(4, indent)]))
        if form == "log" and cut == 1:
            continue  # A lone brace in mid-line is a stray.
        assert summary(items) == ["r1", "!", "r3", "r4"], whole[:cut]


@pytest.mark.parametrize("form", ["lines", "array", "array on lines"])
def test_a_character_lost_from_an_event_costs_no_other(form):
    whole = text(2)
    for lost in range(1, len(whole)):
        items = read(FORMS[form]([text(1), whole[:lost] + whole[lost + 1 :], text(3)]))
        records = [item.data.decode() for item in items if isinstance(item, Record)]
        assert (records[0], records[-1]) == (text(1), text(3))
        assert len(items) >= 3


def test_captured_events_keep_their_bytes_and_lines():
    data = (Path(__file__).parents[1] / "fixtures" / "dbt-structured.jsonl").read_bytes()
    expected = [Record(line, "f", f"line {number}") for number, line in enumerate(data.splitlines(), 1)]
    assert read(data) == expected
    assert read(data.replace(b"\n", b"\r\n")) == expected


def test_places_count_blank_lines_and_joined_files():
    items = read(f"\ufeff\n{text(1)}\n\n\ufeff{text(2, 1)}\n[{text(3)}]\n[{text(4)}]")
    last_line = 6 + text(2, 1).count("\n")
    assert [item.place for item in items] == ["line 2", "line 4", "index 0", f"line {last_line}, index 0"]


def test_each_element_of_an_array_gives_one_item():
    elements = ["null", text(1), '{"a": nope, "b": [{}]}', "oops", '{"a": {"b" 1}}', "[]", '"x"', text(2)]
    items = read(FORMS["array"](elements))
    assert [item.place for item in items] == [f"index {index}" for index in range(8)]
    assert [index for index, item in enumerate(items) if isinstance(item, Unreadable)] == [2, 3, 4]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (text(2)[:40], "cut off"),
        (text(2).replace('"r2"', "r2"), "broken at byte 56: expecting value, found 'r2,"),
        (text(2)[30:], "do not balance"),
        ('00Z", "schemaURL": "x"}', "part of an event"),
        (text(2).replace('"r2"', '"r2"}', 1).replace('"facets": {', '"facets": {"a": 1}}, "b": {'), "do not balance"),
        ("not json", "expected a JSON object, found 'not json'"),
        (text(2)[:-1] + ', "x": ' + "[" * 200_000 + "]" * 200_000 + "}", "nested deeper than the limit of 256"),
    ],
    ids=["cut", "syntax", "headless", "tail", "closed early", "text", "deep"],
)
def test_a_broken_line_gets_its_place_and_cause(line, reason):
    items = read(f"{text(1)}\n{line}\n{text(3)}\n")
    assert summary(items) == ["r1", "!", "r3"]
    assert items[1].place == "line 2"
    assert reason in items[1].reason


def test_a_broken_pretty_event_names_the_line_of_the_fault():
    items = read(text(1, 2).replace('"r1"', "r1") + "\n" + text(2, 2))
    assert summary(items) == ["!", "r2"]
    assert "broken on line 4" in items[0].reason


def test_a_trailing_comma_in_an_array_or_wrapper_changes_nothing():
    assert summary(read(f'{{"events": [{text(1)},], "totalCount": 1,\n}}')) == ["r1"]


def test_an_array_without_its_end_is_reported():
    assert reasons(read(f"[{text(1)},")) == [
        ("index 1", "the array is cut off: the input ends before its closing bracket")
    ]


@pytest.mark.parametrize("form", ["lines", "array", "log"])
def test_an_event_over_the_limit_is_passed_over(form):
    limits = Limits(event_bytes=len(text(1)))
    items = read(FORMS[form]([text(1), text(2, plan='{"[\\' * 50_000), text(33), text(4)]), limits)
    assert summary(items) == ["r1", "!", "!", "r4"]
    assert all(item.too_large and f"{len(text(1))} bytes" in item.reason for item in items if type(item) is Unreadable)


def test_a_log_counts_its_other_lines_as_skipped():
    lines = ["starting", 'INFO config {"job": {"name": "x"}}', '{"run": 3}', "WARN {unclosed", 'INFO {"a": ', "} {"]
    items = read("\n".join([*lines, PREFIX + '{"outputs": [{"name": "t"}]}', "INFO bye"]))
    assert items == [Skipped("f", 6), Record(b'{"outputs": [{"name": "t"}]}', "f", "line 7"), Skipped("f")]


def test_a_json_log_skips_entries_without_an_event_and_reports_a_cut_one():
    messages = ["up", text(1), text(2)[:60]]
    items = read("\n".join(json.dumps({"msg": message, "job": "etl"}) for message in messages))
    assert items[0] == Skipped("f")
    assert summary(items) == ["r1", "!"]
    assert items[2].place == "line 3"


def test_other_json_in_an_event_file_goes_to_the_parser():
    assert [item.data for item in read(f'{{"a": 1}}\n{text(1)}\n{{}}')] == [b'{"a": 1}', text(1).encode(), b"{}"]


def test_a_long_run_of_other_json_before_the_first_event_is_summed_up():
    items = read('{"a": 1}\n' * 1500 + text(1))
    assert reasons(items) == [("line 1001", "500 records from here on are not events")]
    assert items[-1].data == text(1).encode()


@pytest.mark.parametrize("form", ["lines", "array", "log", "json log of objects"])
def test_windows_1252_is_refused_by_name_where_it_matters(form):
    items = read(FORMS[form]([text(1), text(2).replace('"t"', '"café"'), text(3)]).encode("cp1252"))
    assert summary(items) == ["r1", "!", "r3"]
    assert "not UTF-8 (0xE9 at byte" in reasons(items)[0][1]
    assert "--encoding" in reasons(items)[0][1]


def test_a_bad_utf16_unit_costs_only_its_record():
    data = "\n".join([text(1), text(2).replace('"t"', '"\ud800"'), text(3)]).encode("utf-16", "surrogatepass")
    assert summary(read(data)) == ["r1", "!", "r3"]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"", "an empty file"),
        (b"\xef\xbb\xbf \r\n", "an empty file"),
        (b"[]", "an empty list"),
        (b'{"events": [], "totalCount": 0}', "an empty list"),
        (b"a;b\n1;2\n", "a CSV table"),
        ("a\tb\n1\t2\n".encode("utf-16"), "a CSV table"),
        (b"<!DOCTYPE html><p>Sign in</p>", "an HTML page"),
        (b"%PDF-1.7", "a PDF document"),
        (b"\x89PNG\r\n", "an image"),
        (b'{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}}', "a dbt manifest"),
        (b'{"$schema": "x", "properties": {"eventTime": {}, "run": {}}}', "a JSON Schema"),
        (b'[{"a": 1}, {"a": 2}]', "JSON of another kind"),
        (b'{"a": oops}', "broken at byte 7"),
        (b"{'name': None}", "a Python value"),
        (b"INFO started\nINFO done\n", "a log"),
        (b"Dear reader,\nhello.\n", "plain text"),
    ],
)
def test_a_file_with_no_event_says_what_it_looks_like(data, kind):
    [item] = read(data)
    assert kind in item.reason
    assert read(data, stray_ok=True) == [Skipped("f")]


class Endless:
    def __init__(self, opening, repeated, size):
        self.opening, self.chunk = opening, repeated * (200_000 // len(repeated))
        self.left = size // len(self.chunk)

    def read(self, size):
        self.left -= 1
        opening, self.opening = self.opening, b""
        return opening + self.chunk if self.left >= 0 else b""


@pytest.mark.parametrize("opening", [b"", b"[", b'{"totalCount": 1, "events": [', b"INFO ", b'{"run": "'])
def test_memory_does_not_grow_with_a_file_of_one_line(opening):
    repeated = b"x" if opening.endswith(b'"') else text(1, sql="x" * 20_000).encode() + b","
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_stream(Endless(opening, repeated, 24 * MEGABYTE), "f", Limits(MEGABYTE)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 1 if repeated == b"x" else count > 1000
    assert peak < 6 * MEGABYTE
