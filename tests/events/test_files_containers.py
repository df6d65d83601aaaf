"""Compressed files, zips, folders and request bodies."""

import gzip
import io
import lzma
import tracemalloc
import zipfile

import pytest
import zstandard

from graphapp.events.files import list_files
from tests.support.core import (
    MEGABYTE,
    Limits,
    Record,
    Skipped,
    TooLarge,
    Unreadable,
    read_body,
    read_path,
    read_stream,
)
from tests.support.file_forms import FORMS, LIMITS, Trickle, read, reasons, summary, text

pytestmark = pytest.mark.not_on_postgres("it touches no database")

each_compression = pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress], ids=["gzip", "zstd"])


def lines(*numbers):
    return "".join(text(number) + "\n" for number in numbers).encode()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@each_compression
def test_members_join_even_inside_a_record(compress):
    data = lines(1, 2, 3)
    assert summary(read(compress(data[:300]) + compress(b"") + compress(data[300:]) + b"\0\0")) == ["r1", "r2", "r3"]


@each_compression
@pytest.mark.parametrize("form", ["lines", "array"])
def test_a_truncated_stream_keeps_what_came_before(compress, form):
    data = compress(FORMS[form]([text(number) for number in range(3000)]).encode())
    *records, last = read(data[: len(data) * 3 // 4])
    assert len(records) > 1000
    assert summary(records) == [f"r{number}" for number in range(len(records))]
    assert "data is cut off" in last.reason


def test_a_wrong_checksum_is_reported_after_every_record():
    data = bytearray(gzip.compress(lines(1, 2)))
    data[-6] ^= 1
    items = read(bytes(data))
    assert summary(items) == ["r1", "r2", "!"]
    assert "gzip data is corrupt" in items[2].reason


@each_compression
def test_members_after_a_corrupt_one_are_read(compress):
    corrupt = compress(lines(2))[:4] + b"\xff" * 40
    assert summary(read(compress(lines(1)) + corrupt + compress(lines(3)))) == ["r1", "!", "r3"]


@pytest.mark.parametrize("open_stream", [io.BytesIO, Trickle])
def test_a_zip_is_read_in_name_order_without_its_strays(open_stream):
    files = {
        "b.gz": gzip.compress(lines(2)),
        "a/": b"",
        "a/x": lines(1),
        "c.zip": zipped({"d": lines(3)}),
        "LICENSE": b"Apache License",
        "__MACOSX/._b.gz": b"\0\x05\x16\x07\0\x02",
    }
    items = list(read_stream(open_stream(zipped(files)), "z", LIMITS))
    assert items[:2] == [Skipped("z/LICENSE"), Skipped("z/__MACOSX/._b.gz")]
    assert [item.file for item in items[2:]] == ["z/a/x", "z/b.gz", "z/c.zip/d"]
    assert summary(items) == ["r1", "r2", "r3"]


def test_bad_zip_members_cost_no_other():
    data = bytearray(zipped({"a": lines(1), "b": lines(2), "c": lines(3)}, zipfile.ZIP_STORED))
    data[data.index(b"PK\x01\x02") + 8] |= 1  # The first member's flag for encryption.
    data[data.index(b'"r2"') + 1] ^= 1
    items = read(bytes(data))
    assert summary(items) == ["!", "!", "r3"]
    assert (items[0].file, items[1].file) == ("f/a", "f/b")
    assert "encrypted" in items[0].reason
    assert "corrupt" in items[1].reason


def test_no_damage_to_a_zip_raises():
    data = zipped({"a": lines(1)})
    for position in range(len(data)):
        assert read(data[:position] + b"\xff" + data[position + 1 :])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({"a": lines(1)})[:-30], "the zip archive is cut off"),
        (zipped({}), "a zip archive with no files"),
        (zipped({"a.csv": "a,b\n1,2"}), "a zip archive with a CSV table (a.csv)"),
        (zipped({"[Content_Types].xml": "<a/>"}), "an Excel workbook"),
        (zipped({"a.xz": lzma.compress(lines(1))}), "xz data: unpack it first"),
        (gzip.compress(gzip.compress(zipped({"a": zipped({"b": gzip.compress(lines(1))})}))), "the limit of 4"),
    ],
    ids=["cut", "empty", "csv", "excel", "xz", "nested"],
)
def test_an_archive_without_readable_events_says_why(data, reason):
    [item] = read(data)
    assert reason in item.reason


def test_a_folder_is_read_in_order_with_progress(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    files = {"README": b"Hello", "a/z": zipped({"x": lines(1)}), "b": lines(2), "c.png": b"\x89PNG" + bytes(MEGABYTE)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    steps = []
    items = list(read_path(tmp_path, LIMITS, steps.append))
    assert list_files(tmp_path) == [tmp_path / name for name in files]
    assert [type(item) for item in items] == [Skipped, Record, Record, Skipped]
    assert summary(items) == ["r1", "r2"]
    assert sum(steps) == sum(map(len, files.values()))


def test_a_folder_of_strays_and_a_missing_file_are_errors(tmp_path):
    (tmp_path / "README").write_text("Hello")
    assert "a folder with plain text (README)" in reasons(read_path(tmp_path, LIMITS))[0][1]
    assert "No such file" in reasons(read_path(tmp_path / "absent", LIMITS))[0][1]


def post(data, limits=LIMITS):
    body = read_body(Trickle(data.encode() if isinstance(data, str) else data), limits)
    return body.is_batch, list(body.items)


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstandard.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sql", ["select 1", "\ud800", "x" * MEGABYTE], ids=["small", "surrogate", "large"])
def test_one_object_is_not_a_batch(compress, encoding, sql):
    sent = text(1, 2, sql=sql)
    is_batch, [item] = post(compress(f"{sent}\n".encode(encoding)))
    assert (is_batch, item.data) == (False, sent.encode())


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("[]", []),
        (f"[{text(1)}]", ["r1"]),
        (FORMS["wrapper"]([text(1)]), ["r1"]),
        (lines(1, 2), ["r1", "r2"]),
        (f"{text(1)[:50]}\n{text(2)}\nINFO hello", ["!", "r2", "!"]),
        (f"[oops, {text(1)}]", ["!", "r1"]),
    ],
)
def test_a_batch_has_an_item_for_each_element(data, expected):
    is_batch, items = post(data)
    assert (is_batch, summary(items)) == (True, expected)


def test_a_body_skips_nothing():
    assert [item.data for item in post('[{"level": "INFO"}, 5]')[1]] == [b'{"level": "INFO"}', b"5"]
    assert post('{"message": "hi"}') == (False, [Record(b'{"message": "hi"}', "request", "line 1")])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "the body is empty"),
        (b"a=1&b=2", "not a JSON object or array: it looks like plain text"),
        (b"{\noops\nmore\n}", "broken on line 2"),
        (text(1)[:90].encode(), "cut off"),
        (gzip.compress(lines(1))[:12], "the gzip data is cut off"),
        (b'{"a":' * 100_000, "nested deeper than the limit of 256"),
        (text(1).replace('"t"', '"é"').encode("cp1252"), "send it as UTF-8"),
    ],
    ids=["empty", "form", "syntax", "cut", "gzip", "deep", "cp1252"],
)
def test_a_bad_body_gives_one_cause(data, reason):
    is_batch, [item] = post(data)
    assert not is_batch
    assert reason in item.reason


def test_an_event_over_the_limit_is_marked():
    reason = "the event is larger than the limit of 100 bytes"
    assert post(text(1), Limits(event_bytes=100)) == (False, [Unreadable("request", "line 1", reason, True)])


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstandard.compress])
def test_a_body_over_the_limit_is_refused_before_any_item_in_bounded_memory(compress):
    stream = io.BytesIO(compress(lines(1) + b" " * (41 * MEGABYTE)))
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="the limit of 40 MB"):
            read_body(stream, Limits(request_bytes=40 * MEGABYTE))
        assert tracemalloc.get_traced_memory()[1] < 30 * MEGABYTE
    finally:
        tracemalloc.stop()
