"""Every form of a table gives the same rows, and a bad row costs no good one."""

import csv
import gzip
import io
import json
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_viewer.rows import COLUMNS
from tests.support.core import MEGABYTE, Limits, Record, Unreadable, read_stream
from tests.support.flat import commit, read, row, written

ROWS = [
    row("c1", "load", "raw", "day", input_snapshot=-(2**63), output_snapshot=2**63 - 1, commit_seq=2**53 + 1),
    row("c2", "数据", None, "=1+1", operation="create", target_system="kafka", target_instance="k:9092"),
    row("c3", "a, b", 'say "x"', "two\nlines", ts_micros=1777881600000250),
]
HEADER = "event_id,actor,output_table,output_snapshot,ts_micros\n"


def rows_in(data):
    items = read(data)
    assert [item for item in items if isinstance(item, Unreadable)] == []
    return [item.row for item in items if isinstance(item, Record)]


def outcomes(data):
    return [f"{i.place}: {i.reason}" if isinstance(i, Unreadable) else i.row["event_id"] for i in read(data)]


def as_parquet(table):
    pq.write_table(table, sink := io.BytesIO())
    return sink.getvalue()


def as_stream(table):
    with pa.ipc.new_stream(sink := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return sink.getvalue()


def from_spreadsheet(delimiter, encoding):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [
            ["Lineage, May", ""],
            [],
            ["Note", *(column.upper().replace("_", " ") for column in reversed(COLUMNS))],
            *(line for one in ROWS for line in (["", *reversed(one.values())], [""] * 14)),
        ]
    )
    return text.getvalue().encode(encoding)


def zipped(data):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("table", data)
        archive.writestr("other.parquet", as_parquet(pa.table({"a": [1]})))
    return sink.getvalue()


FORMS = {
    **{form: written(ROWS, form) for form in ("json", "csv", "parquet", "arrow")},
    "arrow stream": as_stream(pa.Table.from_pylist(ROWS)),
    "array": json.dumps(ROWS, indent=2).encode(),
    "lines": "\n".join(map(json.dumps, ROWS)).encode(),
    "numbers as text": json.dumps([{key: v and str(v) for key, v in one.items()} for one in ROWS]).encode(),
    "under a comment": b"# May\n" + written(ROWS, "json"),
    "semicolons": from_spreadsheet(";", "utf-8-sig"),
    "unicode text": from_spreadsheet("\t", "utf-16"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zipped])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form, pack):
    assert rows_in(pack(FORMS[form])) == ROWS


_names = st.lists(st.sampled_from([*"'=+-@ \t\r\n\";,#a1", "NULL", "\\N"]), min_size=1, max_size=4).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(_names, _names)
def test_no_cell_runs_as_a_formula_and_each_comes_back(first, second):
    rows = [row(first, "j", second, "t")]
    data = written(rows, "csv")
    assert rows_in(data) == rows
    cells = list(csv.reader(io.StringIO(data.decode(), newline="")))[1]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(("\t", "\r")) for cell in cells)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("4.6E+18", "has been rounded"),
        ('"4,61169E+18"', "has been rounded"),
        ("4611686018427387904.0", "has been rounded"),
        ('"4,611,686,018,427,390,000"', "has been rounded"),
        ("1.000", "thousands separator or a decimal mark"),
        ("1.77788E+15", "has been rounded"),
        ("x", "not an integer"),
        (2**63, "does not fit"),
    ],
)
def test_a_doubtful_number_is_refused_by_name(cell, reason):
    refused, kept = outcomes(f"{HEADER}a,j,t,{cell},1\nb,j,t,18.0,1\n".encode())
    assert refused.startswith("line 2: output_snapshot: ")
    assert reason in refused
    assert kept == "b"


@pytest.mark.parametrize("cell", ["-1312.0", '"-1,312"', "−1 312", "-1.312E+03", "'-1312"])
def test_a_spelling_that_has_every_digit_is_read(cell):
    assert rows_in(f"{HEADER}a,j,t,{cell},1\n".encode())[0]["output_snapshot"] == -1312


def test_floats_count_only_while_they_are_exact():
    rows = [row("a", "j", None, "t", output_snapshot=snapshot) for snapshot in (18.0, 4.6e18)]
    for data in (json.dumps(rows).encode(), as_parquet(pa.Table.from_pylist(rows))):
        kept, refused = read(data)
        assert kept.row["output_snapshot"] == 18
        assert refused.reason.startswith("output_snapshot: '4.6e+18' has been rounded")


def test_timestamps_and_dictionaries_are_read_as_their_values():
    table = pa.Table.from_pylist(ROWS)
    table = table.set_column(11, "ts_micros", table["ts_micros"].cast(pa.timestamp("us", "UTC")))
    assert rows_in(as_parquet(table.set_column(1, "actor", table["actor"].dictionary_encode()))) == ROWS


def test_a_broken_line_costs_only_itself():
    lines = ['a,"j,t,1,1', "b,j,t,1,1", "c,j,t,1,1,9", "d,j,,1,1", "e,j,caf\xe9\xe9\xe9,1,1", "f,j,t,1,1", "g,j,t"]
    found = outcomes((HEADER + "\n".join(lines)).encode("cp1252"))
    expected = ["line 2: the CSV is", "b", "6 cells", "line 5: output_table", "not UTF-8", "f", "3 cells"]
    assert all(part in outcome for part, outcome in zip(expected, found, strict=True)), found


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (HEADER.encode(), "and no row"),
        (written([], "parquet"), "and no row"),
        (written([], "json"), "an empty list"),
        (b"event_id,actor,output_table\na,j,t\n", "ts_micros: there is no such column"),
        (f"input_tabel,{HEADER}s,a,j,t,1,1\n".encode(), "there is 'input_tabel'"),
        (as_parquet(pa.table({"price": [1]})), "a Parquet file with other columns"),
        (FORMS["parquet"][:-20], "a Parquet file, but is cut off"),
        (FORMS["arrow"][:-20], "an Arrow file, but is cut off"),
    ],
    ids=range(8),
)
def test_a_table_that_cannot_be_read_says_why(data, reason):
    [outcome] = outcomes(data)
    assert reason in outcome


def test_a_cut_stream_keeps_the_rows_before_the_cut():
    *kept, refused = outcomes(FORMS["arrow stream"][:-40])
    assert kept == ["c1", "c2"]
    assert refused.startswith("row 3")


def test_a_log_that_quotes_the_columns_is_no_table():
    sent = json.dumps(commit("c", "j", [], ["t"]))
    items = read(f"INFO select\n{', '.join(COLUMNS)}\nINFO {sent}\n".encode())
    assert [item.data for item in items if isinstance(item, Record)] == [sent.encode()]


@pytest.mark.parametrize(
    "data",
    [
        f"{HEADER}b,j,заказы,1,1\n".encode("cp1251"),
        f"{HEADER}b,j,注文,1,1\n".encode("shift_jis"),
        f"{HEADER}b,j,für,1,1\n".encode("cp850"),
        b"\xef\xbb\xbf" + HEADER.encode() + b"b,j,caf\xe9,1,1\n",
        f"{HEADER}a,j,café,1,1\n".encode() + b"b,j,caf\xe9,1,1\n",
        f"{HEADER}b,café,".encode() + b"caf\xc3,1,1\n",
        f"{HEADER}b,j,café,1,1\n".encode("cp1252"),
    ],
    ids=["Cyrillic", "Japanese", "DOS", "marked as UTF-8", "after UTF-8", "beside UTF-8", "Western"],
)
def test_no_encoding_is_assumed(data):
    assert "the text is not UTF-8" in outcomes(data)[-1]


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_parquet_of_every_compression_is_read(compression):
    options = {"write_page_checksum": True, "write_page_index": compression == "none", "row_group_size": 2}
    with pq.ParquetWriter(sink := io.BytesIO(), (table := pa.Table.from_pylist(ROWS)).schema) as writer:
        writer.write_table(table.slice(0, 0))
        writer.write_table(table)
    assert rows_in(sink.getvalue()) == ROWS
    pq.write_table(table, sink := io.BytesIO(), compression=compression, **options)
    assert rows_in(sink.getvalue()) == ROWS


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_an_arrow_buffer_that_overstates_its_size_is_not_unpacked():
    size, zstd = 2 * MEGABYTE, b"\x28\xb5\x2f\xfd"
    table, options = pa.Table.from_pylist([row("c", "j" * size, None, "t")]), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink := io.BytesIO(), table.schema, options=options) as writer:
        writer.write_table(table)
    lying = sink.getvalue().replace(size.to_bytes(8, "little") + zstd, (2**30).to_bytes(8, "little") + zstd)
    assert lying != sink.getvalue()
    (refused,) = read_stream(io.BytesIO(lying), "f", Limits(request_bytes=MEGABYTE))
    assert "record batch unpacks to more than the limit of 1 MB" in refused.reason
