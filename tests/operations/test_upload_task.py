"""The upload task is safe to interrupt, repeat and overtake, and says what it waits for."""

import errno
import gzip
import io
import json
import shutil
import sqlite3
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from graphapp import tasks
from graphapp.ingest.receiving import importer
from graphapp.models import Event, Lease
from graphapp.models.uploads import Upload, UploadChunk
from graphapp.operations import uploads
from graphapp.operations.uploads import importing
from tests.support.core import Limits, read_stream
from tests.support.flat import row
from tests.support.samples import json_lines, mixed_file, run_event, run_events

pytestmark = pytest.mark.django_db(transaction=True)
COUNT = 60
SHOP_WRITER = '[{"role": "write", "namespace": "shop"}]'


@pytest.fixture(autouse=True)
def small_batches(tune):
    tune(import_batch_items=20)
    tune(upload_retry_seconds=0)


def stored_upload(*contents, state=Upload.State.QUEUED, grants='["write"]', **fields):
    upload = Upload.objects.create(state=state, sender="test", grants=grants, **fields)
    for number, data in enumerate(contents):
        file = upload.files.create(name=f"file{number}", size=len(data))
        for offset in range(0, len(data), 1000):
            file.chunks.create(offset=offset, data=data[offset : offset + 1000])
    return upload


def outcome(upload):
    upload.refresh_from_db()
    saved = uploads.saved_report(upload)
    return upload.state, saved.new, saved.duplicate


def let_leases_lapse():
    Lease.objects.update(until=timezone.now() - timedelta(seconds=1))


def unattended():
    return list(uploads.unattended_ids())


@pytest.fixture
def near_the_end(monkeypatch):
    """Arrange for something to happen once, when the reader has nearly finished."""

    def arrange(action):
        def read_and_act(*args, **options):
            monkeypatch.setattr(importing, "read_stream", read_stream)
            for number, item in enumerate(read_stream(*args, **options)):
                if number == COUNT - 10:
                    action()
                yield item

        monkeypatch.setattr(importing, "read_stream", read_and_act)

    return arrange


def raising(error):
    def action():
        raise error

    return action


def test_stopping_after_every_batch_gives_the_report_of_one_import(settings):
    large = b"".join(mixed_file() + b"12:00:00 INFO a log line\n" * (number > 6) for number in range(12))
    bad_spans = b'{"resourceSpans": 3}\n'
    files = [b"", bad_spans, mixed_file(), large, gzip.compress(large), json.dumps(run_events(20)).encode(), large]
    items = (
        item
        for number, data in enumerate(files)
        for item in read_stream(io.BytesIO(data), f"file{number}", settings.LINEAGE_LIMITS)
    )
    whole = importer.import_records(items, sender="test")
    assert min(whole.new, whole.duplicate, whole.rejected, whole.skipped, whole.warned) > 7
    call_command("flush", interactive=False, verbosity=0)

    upload, tasks_run = stored_upload(*files), 0
    while unattended():
        uploads.import_upload(upload.id, must_stop=iter([False, True]).__next__)
        tasks_run += 1
    upload.refresh_from_db()
    assert (upload.state, upload.done_bytes, tasks_run > 10) == ("done", sum(map(len, files)), True)
    assert uploads.saved_report(upload) == whole
    assert not UploadChunk.objects.exists()


def test_the_task_has_the_senders_rights_and_job_namespace():
    lines = [line for number in range(10) for line in (row(number, "load", "a", "b"), run_event("hr"))]
    upload = stored_upload(json_lines(lines), grants=SHOP_WRITER, job_namespace="shop")
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", 10, 0)
    refused = [problem.place for problem in uploads.saved_report(upload).rejections]
    assert refused == [f"line {number}" for number in range(2, 21, 2)]


def test_an_interrupted_import_resumes_and_a_repeat_changes_nothing(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(raising(OperationalError("the database went away")))
    for _ in range(2):
        tasks.import_upload(upload.id)
        assert outcome(upload) == ("done", COUNT, 0)
    assert not UploadChunk.objects.exists()


def test_an_upload_that_waits_for_space_says_why_and_then_goes_on(client, monkeypatch, near_the_end):
    def shown():
        return client.get(f"/api/v1/uploads/{upload.id}").json()["waitingReason"]

    def store_once_there_is_room(*given):
        if not reasons:
            (full := sqlite3.OperationalError()).sqlite_errorname = "SQLITE_FULL"
            raise OperationalError from full
        return store(*given)

    upload, store, reasons = stored_upload(json_lines(run_events(COUNT))), importer.store, []
    monkeypatch.setattr(importer, "store", store_once_there_is_room)
    for module in (importer, importing):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=lambda _: reasons.append(shown()), monotonic=float))
    near_the_end(raising(OSError(errno.ENOSPC, "No space left on device")))
    tasks.import_upload(upload.id)
    assert reasons == [
        "The database cannot write: its disk is full or failing.",
        "The worker's temporary folder has no room: No space left on device.",
    ]
    assert (outcome(upload), shown()) == (("done", COUNT, 0), None)


@pytest.mark.not_on_postgres("only SQLite's disk can be seen from the server")
def test_a_disk_with_no_room_even_for_the_reason_is_named(client, monkeypatch):
    upload = stored_upload(b"{}", state="running")
    full = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full)
    assert "its disk is full" in client.get(f"/api/v1/uploads/{upload.id}").json()["waitingReason"]


def test_a_batch_whose_commit_went_unconfirmed_is_counted_once(monkeypatch):
    def store_twice(*args):
        importer.store_with_retries(*args)
        importer.store_with_retries(*args)

    monkeypatch.setattr(importing, "store_with_retries", store_twice)
    upload = stored_upload(json_lines(run_events(COUNT)))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_an_overtaken_task_commits_nothing_more(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: Lease.objects.update(holder="another task"))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("running", 40, 0)
    assert (Event.objects.count(), unattended()) == (40, [])
    let_leases_lapse()
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_a_task_that_is_overtaken_and_outrun_leaves_the_report_alone(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: (let_leases_lapse(), tasks.import_upload(upload.id)))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_a_batch_that_kills_every_worker_fails_the_upload(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    for _ in range(1 + importing.MOST_DEATHS):
        near_the_end(raising(SystemExit()))
        with pytest.raises(SystemExit):
            tasks.import_upload(upload.id)
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("failed", 40, 0)
    assert "10 workers in a row died" in upload.error


def test_uploads_that_the_first_release_left_queued_or_half_done_finish():
    events = run_events(COUNT)
    half_done, queued = stored_upload(json_lines(events)), stored_upload(json_lines(run_events(2)))
    importer.import_records(read_stream(io.BytesIO(json_lines(events[40:])), "", Limits()), sender="test")
    executor = MigrationExecutor(connection)
    (step,) = (key for key in executor.loader.graph.nodes if key[1].endswith("_upload_bookmark"))
    migration = executor.loader.graph.nodes[step]
    before = executor.loader.project_state(step, at_end=False)
    with connection.schema_editor() as editor:
        migration.unapply(before.clone(), editor)
    # Its second part is imported, and its first is not.
    old = before.apps.get_model("graphapp", "Upload").objects.filter(id=half_done.id)
    old.update(state="running", done_bytes=5000, report='{"new": 20, "items_read": 20}')
    old.get().parts.create(first_file=old.get().files.get(), last_file=old.get().files.get(), size=9000, stop=9000)
    with connection.schema_editor() as editor:
        migration.apply(before, editor)

    for upload_id in unattended():
        tasks.import_upload(str(upload_id))
    assert (outcome(half_done), outcome(queued)) == (("done", 40, 20), ("done", 2, 0))


def test_a_crash_fails_the_upload_and_says_why(near_the_end, client):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(raising(KeyError("a bug")))
    with pytest.raises(KeyError):
        tasks.import_upload(upload.id)
    shown = client.get(f"/api/v1/uploads/{upload.id}").json()
    assert shown["state"] == "failed"
    assert "a bug" in shown["error"]
    assert not UploadChunk.objects.exists()


@pytest.mark.not_on_postgres("only SQLite reports a bad statement as it does an outage")
def test_a_fault_in_our_own_sql_fails_the_upload_and_is_not_waited_out(monkeypatch):
    upload = stored_upload(json_lines(run_events(1)))
    monkeypatch.setattr(importer, "store", lambda *_: connection.cursor().execute("SELECT nothing_like_this"))
    with pytest.raises(OperationalError):
        tasks.import_upload(upload.id)
    assert outcome(upload) == ("failed", 0, 0)


def test_a_report_that_quotes_awkward_text_is_saved_and_shown(client):
    upload = stored_upload(json_lines([run_event(output="a\0\ud800", eventTime="b\0\ud800")]))
    tasks.import_upload(upload.id)
    report = client.get(f"/api/v1/uploads/{upload.id}").json()["report"]
    assert (report["new"], report["warnings"][0]["field"]) == (1, "eventTime")


def test_the_sweep_frees_only_what_no_one_will_read():
    waiting, arriving, abandoned, _ = (
        stored_upload(b"{}", state=state) for state in ("queued", "receiving", "receiving", "done")
    )
    Upload.objects.exclude(id=arriving.id).update(created_at=timezone.now() - timedelta(days=2))
    uploads.sweep_leftovers()
    assert set(UploadChunk.objects.values_list("file__upload", flat=True)) == {waiting.id, arriving.id}
    assert not Upload.objects.filter(id=abandoned.id).exists()
    assert unattended() == [waiting.id]
