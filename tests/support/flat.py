"""Builders for skade's commits, as rows and as run events."""

import io

from graphapp.events.files import read_stream
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.flat.rows import COLUMNS
from graphapp.events.flat.writing import ROW_FORMATS
from graphapp.events.limits import Limits
from graphapp.ingest.receiving.importer import import_records
from graphapp.util.times import parse_time
from tests.support.events import at, dataset, event


def micros(minute):
    return parse_time(at(minute))


def row(event_id, actor, input_table, output_table, **others):
    given = {"event_id": event_id, "actor": actor, "input_table": input_table, "output_table": output_table}
    return dict.fromkeys(COLUMNS) | {"operation": "append", "ts_micros": micros(1)} | given | others


def commit(run_id, job, inputs, outputs, *, verb=None, number=None, minute=1, namespace="lake", event_type="COMPLETE"):
    """A commit as skade's run event. A dataset given as a string is in the job's namespace."""
    named = [[dataset(one, namespace) if isinstance(one, str) else one for one in side] for side in (inputs, outputs)]
    sent = event(event_type, run_id, job, minute, *named)
    sent["job"]["namespace"] = namespace
    if verb:
        sent["job"]["facets"]["documentation"] = {"description": f"skade {verb} on {named[1][0]['name']}"}
    if number is not None:
        sent["run"]["facets"]["skade_commit"] = {"commitSeq": number}
    return sent


def written(rows, form):
    return b"".join(ROW_FORMATS[form].write(rows))


def read(data):
    return list(read_stream(io.BytesIO(data), "f", Limits()))


def ingest_rows(rows, namespace="skade"):
    report = import_records(with_job_namespace(read(written(rows, "csv")), namespace), sender="test")
    assert report.rejections == []
    return report
