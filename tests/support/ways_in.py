"""Give one file to each way in, in this process. Each returns the new events and the places that were rejected."""

import io
import re
from contextlib import suppress

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from graphapp import tasks
from graphapp.events.files.options import ReadOptions
from graphapp.models import Event
from graphapp.operations.imports import watching


def by_command(file, encoding=""):
    before, said, status = Event.objects.count(), io.StringIO(), 1
    with suppress(SystemExit):
        call_command("ingest", str(file), *(["--encoding", encoding] if encoding else []), stdout=said, stderr=said)
        status = 0
    places = re.findall(rf"rejected: {re.escape(str(file))}, ([^:]+):", said.getvalue())
    assert status == bool(places)
    return Event.objects.count() - before, places


def by_watcher(file, encoding=""):
    reports = []
    settle, watching.SETTLE_SECONDS = watching.SETTLE_SECONDS, 0
    try:
        watching.Watch(file.parent, reports.append, ReadOptions(encoding=encoding)).poll()
    finally:
        watching.SETTLE_SECONDS = settle
    (report,) = reports
    return report.new, [problem.place for problem in report.rejections]


def by_upload(file, encoding=""):
    client, query = Client(), f"?encoding={encoding}" if encoding else ""
    accepted = client.post(f"/api/v1/uploads{query}", {"file": SimpleUploadedFile(file.name, file.read_bytes())}).json()
    tasks.import_upload(accepted["id"])
    report = client.get(f"/api/v1/uploads/{accepted['id']}").json()["report"]
    return report["new"], [problem["place"] for problem in report["rejections"]]


def by_batch_route(file):
    """For a file with a record on each line."""
    reply = Client().post("/api/v1/lineage/batch", file.read_bytes(), content_type="application/json").json()
    return reply["summary"]["new"], [f"line {failed['index'] + 1}" for failed in reply["failed_events"]]
