"""The upload task is safe to interrupt, repeat and overtake."""

import uuid
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from graphapp import tasks
from graphapp.ingest import uploads
from graphapp.models.uploads import Upload, UploadChunk
from tests.runtime.samples import json_lines, run_event, run_events

pytestmark = pytest.mark.django_db(transaction=True)
COUNT = 6000  # several batches


def stored_upload(data, state=Upload.State.QUEUED):
    upload = Upload.objects.create(state=state, sender="test", grants='["write"]')
    file = upload.files.create(name="events.jsonl", size=len(data))
    for offset in range(0, len(data), 100_000):
        file.chunks.create(offset=offset, data=data[offset : offset + 100_000])
    return upload


def outcome(upload):
    upload.refresh_from_db()
    report = uploads.saved_report(upload)
    return upload.state, report.new, report.duplicate


@pytest.fixture
def near_the_end(monkeypatch):
    """Arrange for something to happen once, when the reader has nearly finished."""
    read_stream = uploads.read_stream

    def arrange(action):
        def read_and_act(*args):
            monkeypatch.setattr(uploads, "read_stream", read_stream)
            for number, item in enumerate(read_stream(*args)):
                if number == COUNT - 10:
                    action()
                yield item

        monkeypatch.setattr(uploads, "read_stream", read_and_act)

    return arrange


def raising(error):
    def action():
        raise error

    return action


def test_an_interrupted_import_resumes_and_a_repeat_changes_nothing(near_the_end):
    data = json_lines(run_events(COUNT))
    upload = stored_upload(data)
    near_the_end(raising(OperationalError("the database went away")))
    with pytest.raises(OperationalError):
        tasks.import_upload(upload.id)
    state, new, _ = outcome(upload)
    assert state == "running"
    assert 0 < new < COUNT
    assert 0 < upload.done_bytes < len(data)
    for _ in range(2):
        tasks.import_upload(upload.id)
        assert outcome(upload) == ("done", COUNT, 0)
    assert not UploadChunk.objects.exists()


def test_an_overtaken_task_commits_nothing_more(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: Upload.objects.update(claim=uuid.uuid4()))
    tasks.import_upload(upload.id)
    state, new, _ = outcome(upload)
    assert state == "running"
    assert new < COUNT
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


def test_a_task_that_is_overtaken_and_outrun_leaves_the_report_alone(near_the_end):
    upload = stored_upload(json_lines(run_events(COUNT)))
    near_the_end(lambda: tasks.import_upload(upload.id))
    tasks.import_upload(upload.id)
    assert outcome(upload) == ("done", COUNT, 0)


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
        stored_upload(b"{}", state) for state in ("queued", "receiving", "receiving", "done")
    )
    Upload.objects.exclude(id=arriving.id).update(created_at=timezone.now() - timedelta(days=2))
    uploads.sweep_leftovers()
    assert set(UploadChunk.objects.values_list("file__upload", flat=True)) == {waiting.id, arriving.id}
    assert not Upload.objects.filter(id=abandoned.id).exists()
    assert uploads.unfinished_ids() == [waiting.id]
