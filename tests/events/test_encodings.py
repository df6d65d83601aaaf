"""Text that is not Unicode is refused until its encoding is named."""

import gzip
import json

import pytest
from django.core.management import CommandError, call_command

from graphapp.models import Dataset
from tests.support.events import event
from tests.support.ways_in import by_command, by_upload, by_watcher

pytestmark = pytest.mark.django_db(transaction=True)
each_way_in = pytest.mark.parametrize("way_in", [by_command, by_watcher, by_upload])


def table(name):
    return f"event_id;actor;output_table;ts_micros\r\nc;j;{name};1777881600000000\r\n"


def json_line(name):
    return "\n" + json.dumps(event("COMPLETE", "r", "load", 1, [name]), ensure_ascii=False) + "\n"


def stored_names():
    return list(Dataset.objects.values_list("name", flat=True))


@each_way_in
@pytest.mark.parametrize("form", [table, json_line])
def test_text_is_refused_until_its_encoding_is_named(way_in, form, tmp_path):
    for folder, encoding, outcome in (("first", "", (0, ["line 2"])), ("again", "Windows-1250", (1, []))):
        (tmp_path / folder).mkdir()
        (file := tmp_path / folder / "export").write_bytes(form("płace").encode("cp1250"))
        assert way_in(file, encoding) == outcome
    assert stored_names() == ["płace"]


@each_way_in
@pytest.mark.parametrize(
    "data",
    [
        json_line("表").encode("shift_jis"),  # its second byte is a backslash
        gzip.compress(table("表").encode("shift_jis")),
        json_line("表").encode("utf-8-sig"),
        table("表").encode("utf-16"),
    ],
    ids=["plain", "gzip", "marked as UTF-8", "UTF-16"],
)
def test_the_named_encoding_holds_unless_the_file_is_marked_as_unicode(way_in, data, tmp_path):
    (file := tmp_path / "export").write_bytes(data)
    assert (way_in(file, "shift_jis"), stored_names()) == ((1, []), ["表"])


def test_a_byte_that_the_named_encoding_lacks_costs_only_its_row(tmp_path):
    (file := tmp_path / "export").write_bytes(table("t").encode() + b"d;j;\x81;1\r\n")
    assert by_command(file, "windows-1250") == (1, ["line 3"])


@pytest.mark.parametrize("name", ["klingon", "zlib", "idna"])
def test_an_unknown_encoding_is_refused(name, client):
    with pytest.raises(CommandError, match="is not a known text encoding"):
        call_command("ingest", "-", "--encoding", name)
    reply = client.post(f"/api/v1/uploads?encoding={name}")
    assert (reply.status_code, "is not a known text encoding" in reply.json()["message"]) == (400, True)
