"""Input past each limit is refused by name, on every way in, by a process that stays small."""

import gzip
import io
import json
import re
import sys
import zipfile
from functools import cache
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import requests
import zstandard

from graphapp.events.decoding import EventTooLarge, check_limits
from tests.support.core import MEGABYTE, Limits, Record, TooLarge, read_body, read_stream
from tests.support.programs import PATIENCE_SECONDS
from tests.support.samples import assert_stored, json_lines, run_event, start_upload, wait_for_upload, worker_of
from tests.support.server import run_cli

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="peak memory is read from /proc")

LIMITS = {"LINEAGE_MAX_EVENT_MB": "2", "LINEAGE_MAX_REQUEST_MB": "16", "LINEAGE_MAX_UPLOAD_MB": "24"}
MOST_MEMORY = 350 * MEGABYTE
BOMB_MEGABYTES = 400
EVENTS, BATCH, TRACES, MARQUEZ = "/api/v1/lineage", "/api/v1/lineage/batch", "/v1/traces", "/api/v1/tags/pii"
OPENING = b'{"eventTime": "2026-03-01T08:00:00Z", "job": {"namespace": "a", "name": "b"}, "x": '


def peak_memory(status):
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def assert_small(pid):
    assert peak_memory(Path(f"/proc/{pid}/status").read_text()) < MOST_MEMORY


def large_event():
    return OPENING + b'"' + b"x" * 3 * MEGABYTE + b'"}'


def deep_event():
    return OPENING + b"[" * 500_000 + b"]" * 500_000 + b"}"


def bomb(compress):
    return compress(OPENING + b'"') + compress(b"x" * MEGABYTE) * 10 * BOMB_MEGABYTES


def gzip_bomb():
    return bomb(gzip.compress)


def zstd_bomb():
    return bomb(zstandard.compress)


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for index, member in enumerate(members):
            archive.writestr(str(index), member)
    return buffer.getvalue()


def table_of(actors):
    count = len(actors)
    others = {"event_id": map(str, range(count)), "output_table": ["t"] * count, "ts_micros": [1] * count}
    return pyarrow.table({"actor": actors, **{name: list(cells) for name, cells in others.items()}})


def repeated(size, rows):
    return pyarrow.DictionaryArray.from_arrays([0] * rows, ["x" * size])


def parquet(actors, **options):
    pyarrow.parquet.write_table(table_of(actors), buffer := io.BytesIO(), compression="zstd", **options)
    return buffer.getvalue()


def arrow(actors, writer=pyarrow.ipc.new_file, compression="zstd"):
    table, buffer = table_of(actors), io.BytesIO()
    with writer(buffer, table.schema, options=pyarrow.ipc.IpcWriteOptions(compression=compression)) as writing:
        writing.write_table(table)
    return buffer.getvalue()


@cache
def files():
    """Each file, and what its rejection must say."""
    wide, grows = ["x" * 100_000] * 1000, "unpacks to more than the limit of 16 MB"
    csv = b"event_id,actor,output_table,ts_micros\n1," + b"x" * 3 * MEGABYTE + b",t,1\n"
    return {
        "large.json": (large_event(), "limit of 2 MB"),
        "deep.json": (deep_event(), "limit of 256"),
        "bomb.gz": (gzip.compress(gzip_bomb()), grows),
        "bomb.zst": (zstd_bomb(), grows),
        "bomb.zip": (zipped([zipped([zipped([b" " * 4 * MEGABYTE])] * 100)] * 100), grows),
        "spooled.zip.gz": (gzip.compress(gzip.compress(b"PK\3\4") + gzip_bomb()), grows),
        "nested.gz": (zipped([zipped([zipped([gzip.compress(gzip.compress(b"{}"))])])]), "limit of 4"),
        "spans.json": (b'{"resourceSpans": [' + b"{}," * MEGABYTE + b"{}]}", "limit of 2 MB"),
        "cell.csv": (csv, "field limit (131072)"),
        "group.parquet": (parquet(wide, use_dictionary=False), grows),
        "dictionary.parquet": (parquet(repeated(2 * MEGABYTE, 2000), store_schema=False), grows),
        "list.parquet": (parquet([[0] * 1000]), "one text or number"),
        "batch.arrow": (arrow(wide), grows),
        "batch.arrows": (arrow(wide, pyarrow.ipc.new_stream, "lz4"), grows),
        "dictionary.arrow": (arrow(repeated(2 * MEGABYTE, 2000)), grows),
        "view.arrow": (arrow(pyarrow.array(["x" * MEGABYTE], pyarrow.string_view())), "limit of 131,072 characters"),
    }


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server(env=LIMITS)


def send(server, path, body, content_type="application/json"):
    method, headers = "PUT" if path == MARQUEZ else "POST", {"Content-Type": content_type}
    return requests.request(method, server.url + path, data=body, headers=headers, timeout=PATIENCE_SECONDS)


def chunked(megabytes):
    return (b" " * MEGABYTE for _ in range(megabytes))


@pytest.mark.parametrize(
    ("paths", "body", "status", "limit"),
    [
        ([EVENTS, BATCH, TRACES, MARQUEZ], lambda: chunked(17), 413, "16 MB (LINEAGE_MAX_REQUEST_MB)"),
        (["/api/v1/uploads"], lambda: chunked(25), 413, "24 MB (LINEAGE_MAX_UPLOAD_MB)"),
        (["/edit", "/login", "/services/declarations"], lambda: chunked(5), 413, "4 MB"),
        ([EVENTS, BATCH, TRACES], large_event, 413, "limit of 2 MB"),
        ([MARQUEZ], large_event, 400, "limit of 2 MB"),
        ([EVENTS, BATCH, MARQUEZ], deep_event, 400, "limit of 256"),
        ([EVENTS, BATCH], gzip_bomb, 413, "16 MB once decompressed"),
        ([EVENTS, BATCH], zstd_bomb, 413, "16 MB once decompressed"),
        ([TRACES], gzip_bomb, 413, "limit of 2 MB"),
        ([TRACES], zstd_bomb, 413, "limit of 2 MB"),
        ([TRACES], lambda: b'{"resourceSpans": [' + b"{}," * 250_000 + b"{}]}", 413, "limit of 200,000"),
        ([BATCH], lambda: b"[" + b"1," * 7_000_000 + b"1]", 413, "limit of 50,000"),
    ],
)
def test_a_request_past_a_limit(server, paths, body, status, limit):
    for path in paths:
        reply = send(server, path, body())
        assert (reply.status_code, limit in reply.text) == (status, True), (path, reply.text)
    assert_small(server.process.pid)
    assert server.get("/api/v1/namespaces/a/jobs/b").status_code == 404


def test_too_many_fields_and_files(server):
    assert "limit of 1,000" in server.get("/datasets?" + "a&" * 1001).text
    reply = server.post("/api/v1/uploads", files=[("file", (str(number), b"")) for number in range(10_001)])
    assert (reply.status_code, "limit of 10,000" in reply.text) == (400, True), reply.text


def test_a_huge_broken_element_costs_no_good_event(server):
    good = [run_event(), run_event()]
    broken = OPENING + b"[" + b'{"a": ["]"]},' * 1_000_000 + b"oops]}"
    reply = send(server, BATCH, b"[%b, %b, %b]" % (json.dumps(good[0]).encode(), broken, json.dumps(good[1]).encode()))
    assert [failed["index"] for failed in reply.json()["failed_events"]] == [1]
    assert_stored(server, good)
    assert_small(server.process.pid)


def test_an_upload_of_files_past_the_limits(server):
    sent = {name: data for name, (data, _) in files().items()} | {"good.jsonl": json_lines([run_event()])}
    upload = wait_for_upload(server, start_upload(server, sent))
    assert (upload["state"], upload["report"]["new"]) == ("done", 1)
    assert_each_is_named([f"{one['file']} {one['reason']}" for one in upload["report"]["rejections"]])
    assert_small(worker_of(server))


def test_an_import_of_files_past_the_limits(tmp_path):
    for name, (data, _) in files().items():
        (tmp_path / name).write_bytes(data)
    # With one core, the process that is measured is also the one that reads.
    measured = """
import atexit, os
from lineage_viewer.cli import main
os.cpu_count = lambda: 1
atexit.register(lambda: print(open("/proc/self/status").read()))
main()
"""
    paths = [tmp_path / name for name in files()]
    ended = run_cli("ingest", *paths, data_dir=tmp_path / "store", env=LIMITS, program=(sys.executable, "-c", measured))
    assert ended.returncode == 1
    assert_each_is_named((ended.stdout + ended.stderr).splitlines())
    assert peak_memory(ended.stdout) < MOST_MEMORY


def assert_each_is_named(rejections):
    for name, (_, limit) in files().items():
        assert any(name in line and limit in line for line in rejections), (name, rejections)


def test_a_file_of_events_that_packs_as_well_as_a_bomb_is_read():
    data = zstandard.compress(json_lines([run_event(padding="x" * 100_000)] * 100))
    items = list(read_stream(io.BytesIO(data), "f", Limits(request_bytes=MEGABYTE * 9)))
    assert (len(items), {type(item) for item in items}) == (100, {Record})


def test_an_event_of_millions_of_tiny_values_is_refused_but_not_text_that_looks_like_it():
    values = b"{}," * 3_000_000
    with pytest.raises(EventTooLarge, match="4,000,000 JSON values"):
        check_limits(OPENING + b"[" + values + b"0]}", Limits())
    (cut_off,) = read_stream(io.BytesIO(OPENING + b"[" + values), "f", Limits())
    assert "4,000,000 JSON values" in cut_off.reason
    check_limits(OPENING + b'"\\"' + values + b'"}', Limits())


def test_broken_json_that_is_slow_to_pass_over_is_given_up(tune):
    tune(file_reading_seconds=0.05)
    with pytest.raises(TooLarge, match="takes longer than the limit"):
        list(read_body(io.BytesIO(b"[{x" + b"}{" * 4_000_000), Limits()).items)
