"""The upload task is safe to interrupt, repeat and overtake, and its parts add up to the import of the whole."""

import gzip
import io
import json
import random
import uuid
from datetime import timedelta

import msgspec
import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from graphapp import tasks
from graphapp.events.files import read_stream
from graphapp.ingest import importer, report, uploads
from graphapp.ingest.uploads import importing, parts, progress
from graphapp.models import Event
from graphapp.models.uploads import Upload, UploadChunk, UploadPart
from tests.runtime.samples import json_lines, mixed_file, run_event, run_events
from tests.support.flat import row

pytestmark = pytest.mark.django_db(transaction=True)
COUNT = 60
SHOP_WRITER = '[{"role": "write", "namespace": "shop"}]'


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ITEMS", 20)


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


def let_claims_lapse():
    UploadPart.objects.update(renewed_at=timezone.now() - 2 * parts.LEASE)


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


def import_parts_in_any_order(upload, shuffle):
    """Cut every part first, as many workers would. Returns how many there were."""
    parts.divide(upload.id)
    taken = []
    while part := parts.take(upload.id, uuid.uuid4()):
        if part.may_be_cut:
            parts.cut(part)
        taken.append(part.claim)
    shuffle(taken)
    for claim in taken:
        UploadPart.objects.update(renewed_at=timezone.now() + timedelta(hours=1))
        parts.release(claim)
        uploads.import_upload(upload.id, uuid.uuid4())
    return len(taken)


@pytest.mark.parametrize("most_listed", [7, 1000])
def test_parts_in_any_order_give_the_report_of_one_import(settings, monkeypatch, most_listed):
    for module in (report, progress):
        monkeypatch.setattr(module, "MAX_LISTED", most_listed)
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

    settings.LINEAGE_UPLOAD_PART_BYTES = 1500
    upload = stored_upload(*files)
    assert import_parts_in_any_order(upload, random.Random(most_listed).shuffle) > 15
    upload.refresh_from_db()
    assert (upload.state, upload.done_bytes) == ("done", sum(map(len, files)))
    assert msgspec.structs.replace(uploads.saved_report(upload), items_read=whole.items_read) == whole
    assert not UploadChunk.objects.exists()


def test_every_part_has_the_senders_rights_and_job_namespace(settings):
    settings.LINEAGE_UPLOAD_PART_BYTES = 1000
    lines = [line for number in range(10) for line in (row(number, "load", "a", "b"), run_event("hr"))]
    upload = stored_upload(json_lines(lines), grants=SHOP_WRITER, job_namespace="shop")
    assert import_parts_in_any_order(upload, list.reverse) > 3
    assert outcome(upload) == ("done", 10, 0)
    refused = [problem.place for problem in uploads.saved_report(upload).rejections]
    assert refused == [f"line {number}" for number in range(2, 21, 2)]


def test_an_interrupted_import_resumes_and_a_repeat_changes_nothing(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(raising(OperationalError("the database went away")))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("running", 40, 0)
    assert upload.done_bytes > 0
    assert parts.waiting_ids() == [upload.id]
    for _ in range(2):
        tasks.import_upload(upload.id)
        assert outcome(upload) == ("done", COUNT, 0)
    assert not UploadChunk.objects.exists()


def test_a_batch_whose_commit_went_unconfirmed_is_counted_once(monkeypatch):
    def store_twice(*args):
        importer.store_patiently(*args)
        importer.store_patiently(*args)

    monkeypatch.setattr(importing, "store_patiently", store_twice)
    upload = stored_upload(json_lines(run_events(COUNT)))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_an_overtaken_task_commits_nothing_more(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: UploadPart.objects.update(claim=uuid.uuid4(), renewed_at=timezone.now() + parts.LEASE))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("running", 40, 0)
    assert (Event.objects.count(), parts.waiting_ids()) == (40, [])
    let_claims_lapse()
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_a_task_that_is_overtaken_and_outrun_leaves_the_report_alone(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: (let_claims_lapse(), uploads.import_upload(upload.id, uuid.uuid4())))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_a_stopping_worker_hands_its_part_back():
    upload = stored_upload(json_lines(run_events(COUNT)))
    uploads.import_upload(upload.id, uuid.uuid4(), must_stop=Event.objects.exists)
    assert outcome(upload) == ("running", 20, 0)
    assert parts.waiting_ids() == [upload.id]


def test_a_part_that_kills_every_worker_fails_the_upload():
    upload = stored_upload(json_lines(run_events(1)))
    parts.divide(upload.id)
    for _ in range(importing.MOST_TAKEOVERS):
        assert parts.take(upload.id, uuid.uuid4())
        let_claims_lapse()
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("failed", 0, 0)
    assert "10 workers in a row died on 'file0'" in upload.error


def test_a_crash_fails_the_upload_and_says_why(near_the_end, client):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(raising(KeyError("a bug")))
    with pytest.raises(KeyError):
        tasks.import_upload(upload.id)
    shown = client.get(f"/api/v1/uploads/{upload.id}").json()
    assert shown["state"] == "failed"
    assert "a bug" in shown["error"]
    assert not UploadChunk.objects.exists()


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
    assert parts.waiting_ids() == [waiting.id]
