import gzip
import json
import uuid

import pytest
from django.db import OperationalError
from openlineage.client import OpenLineageClient, event_v2

from graphapp.ingest.receiving import importer
from graphapp.models import Run, WatchedFile
from graphapp.operations.imports.watching import Watch
from tests.support.events import at, event
from tests.support.programs import wait_until
from tests.support.server import run_cli
from tests.support.stores import write_locked


class Follower:
    def __init__(self, folder):
        self.folder = folder
        self.restart()

    def restart(self):
        self._reports = []
        self._watch = Watch(self.folder, self._reports.append)

    def poll(self):
        """The new events, the duplicates, and where the rejections are."""
        self._reports.clear()
        self._watch.poll()
        rejected = [problem.place for report in self._reports for problem in report.rejections]
        return sum(report.new for report in self._reports), sum(report.duplicate for report in self._reports), rejected

    def append(self, data, name="events.jsonl"):
        with (self.folder / name).open("ab") as file:
            file.write(data)
        return self.poll()


NOTHING, ONE = (0, 0, []), (1, 0, [])


@pytest.fixture
def follower(db, tmp_path):
    return Follower(tmp_path)


def line(run_id, **layout):
    return json.dumps(event("START", str(run_id), "lädt", 1, ["a"]), ensure_ascii=False, **layout).encode() + b"\n"


@pytest.mark.parametrize(
    "text",
    [
        line(1) + line(2).rstrip(),
        b"\xef\xbb\xbf" + (line(1) + b"\n" + line(2)).replace(b"\n", b"\r\n"),
        line(1, indent=2) + line(2, indent="\t"),
        b"12:00:00 INFO starting\n12:00:01 INFO ConsoleTransport: " + line(1) + b"INFO console: " + line(2, indent=2),
    ],
    ids=["lines", "windows", "pretty", "log"],
)
def test_a_file_written_byte_by_byte_gives_each_event_once(follower, text):
    results = [follower.append(bytes([byte])) for byte in text]
    assert [result for result in results if result != NOTHING] == [ONE, ONE]


def test_bad_lines_are_reported_once_with_their_number(follower):
    assert follower.append(line(1) + b'{"run": 5}\n' + line(2)[:40]) == (1, 0, ["line 2"])
    follower.restart()
    assert follower.poll() == NOTHING
    assert follower.append(line(2)[40:]) == ONE
    assert follower.append(b"not JSON\n") == (0, 0, ["line 4"])
    assert follower.append(b'{"job": {\n') == (0, 0, ["line 5"])
    assert follower.append(line(3)[:50]) == NOTHING
    assert follower.append(line(4) + line(5)) == (2, 0, ["line 6"])  # a writer crashed, and the next went on


def test_a_line_that_never_ends_is_mentioned_once(follower, tune, caplog):
    tune(watch_stalled_seconds=0)
    follower.append(line(1) + line(2)[:40])
    follower.poll()
    assert caplog.messages == [f"Still waiting for the rest of '{follower.folder}/events.jsonl', line 2"]


def test_rotation_loses_and_repeats_nothing(follower):
    follower.append(line(1) + b"oops\n")
    file = follower.folder / "events.jsonl"
    with file.open("ab") as writer:
        file.rename(follower.folder / "events.jsonl.1")
        writer.write(line(2))
    assert follower.append(line(3)) == (2, 0, [])
    (follower.folder / "events.jsonl.1").unlink()
    follower.poll()
    assert WatchedFile.objects.count() == 1


@pytest.mark.parametrize("text", [line(3), line(3) + line(4), line(3) + line(4) + line(5), b"\0" * 5000 + line(3)])
def test_a_file_that_was_truncated_is_read_from_its_start(follower, text):
    follower.append(line(1) + line(2))
    (follower.folder / "events.jsonl").write_bytes(text + b"\n")
    assert follower.poll() == (text.count(b"\n"), 0, [])


def test_archives_and_arrays_are_read_once_they_rest(follower, tune):
    tune(watch_settle_seconds=3600)
    files = {"a.gz": gzip.compress(line(1)), "b.json": b"[\n" + line(2) + b"]", "c": line(3).decode().encode("utf-16")}
    for name, data in files.items():
        assert follower.append(data[:30], name) == follower.append(data[30:], name) == NOTHING
    tune(watch_settle_seconds=0)
    assert [follower.poll(), follower.poll()] == [(3, 0, []), NOTHING]


def test_new_subfolders_count_and_strays_drafts_and_the_store_do_not(follower, settings):
    settings.DATA_DIR = follower.folder / "store"
    for folder in ("2026/03", "store"):
        (follower.folder / folder).mkdir(parents=True)
    (follower.folder / "2026" / "loop").symlink_to(follower.folder)
    (follower.folder / "dangling").symlink_to("absent")
    assert follower.append(b"# Notes\nAsk the data team.\n", "README.md") == NOTHING
    assert follower.append(line(1), ".draft") == follower.append(line(2), "store/queued") == NOTHING
    assert follower.append(line(3), "2026/03/caf\udce9.json") == ONE


def test_thousands_of_files_share_commits_and_cost_no_query_at_rest(follower, django_assert_max_num_queries):
    for number in range(3000):
        (follower.folder / f"{number}.json").write_bytes(line(number))
    with django_assert_max_num_queries(400):
        assert follower.poll() == (3000, 0, [])
    follower.restart()
    with django_assert_max_num_queries(1):
        assert follower.poll() == follower.poll() == NOTHING


def test_what_a_failed_write_held_is_read_again(follower, monkeypatch):
    def busy(*args, **options):
        raise OperationalError("database is locked")

    with monkeypatch.context() as patch:
        patch.setattr(importer, "store", busy)
        with pytest.raises(OperationalError):
            follower.append(line(1))
    assert follower.poll() == ONE
    assert Run.objects.count() == 1


def emit(path, **transport):
    run_id = str(uuid.uuid4())
    client = OpenLineageClient(config={"transport": {"type": "file", "log_file_path": str(path), **transport}})
    for minute, state in enumerate((event_v2.RunState.START, event_v2.RunState.COMPLETE)):
        job, run = event_v2.Job("etl", "load"), event_v2.Run(run_id)
        client.emit(event_v2.RunEvent(eventType=state, eventTime=at(minute), run=run, job=job, producer="urn:tests"))
    return run_id


@pytest.mark.failures
def test_a_server_follows_the_real_file_transport_through_a_lock_and_a_restart(start_server, tmp_path):
    def arrives(run_id):
        wait_until(lambda: server.get(f"/api/v1/jobs/runs/{run_id}").json().get("state") == "COMPLETED", "it arrives")

    (tmp_path / "appended").write_text('{"run": 5}\n')
    server = start_server("--watch", tmp_path)
    arrives(emit(tmp_path / "each"))
    arrives(emit(tmp_path / "pretty", debug_mode=True))
    with write_locked(server):
        while_locked = emit(tmp_path / "appended", append=True)
    arrives(while_locked)
    assert server.stop() == 0
    assert server.output.count("rejected") == server.output.count("appended, line 1: run: must be an object") == 1

    while_down = emit(tmp_path / "appended", append=True)
    server = start_server("--watch", tmp_path, data_dir=server.data_dir)
    arrives(while_down)
    assert "rejected" not in server.output


def test_a_folder_that_does_not_exist_is_refused(tmp_path):
    result = run_cli("serve", "--port", "0", "--watch", tmp_path / "typo", data_dir=tmp_path)
    assert (result.returncode, "no file or folder named" in result.stderr) == (1, True)
