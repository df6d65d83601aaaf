"""One report for an upload whose batches commit in any order."""

import json
from bisect import bisect_right

import msgspec

from graphapp.ingest.report import MAX_LISTED, Report
from graphapp.models.uploads import Upload

_COUNTS = ("new", "duplicate", "rejected", "skipped", "warned", "items_read")
_LISTS = ("rejections", "warnings")


def saved_report(upload: Upload) -> Report:
    return msgspec.convert(json.loads(upload.report), Report)


def add_batch(upload: Upload, batch: Report, part_order: list[int]) -> None:
    """Count a batch in. Its problems go after those of its own and earlier parts, whenever those were found."""
    report, problem_parts = saved_report(upload), json.loads(upload.problem_parts)
    for name in _COUNTS:
        setattr(report, name, getattr(report, name) + getattr(batch, name))
    for name in _LISTS:
        listed, parts, found = getattr(report, name), problem_parts.setdefault(name, []), getattr(batch, name)
        at = bisect_right(parts, part_order)
        listed[at:at], parts[at:at] = found, [part_order] * len(found)
        del listed[MAX_LISTED:], parts[MAX_LISTED:]
    if times := [*(report.span_times or ()), *(batch.span_times or ())]:
        report.span_times = (min(times), max(times))
    if batch.node_id and (batch.node_id.startswith("dataset:") or not report.node_id):
        report.node_id = batch.node_id
    upload.report, upload.problem_parts = json.dumps(msgspec.to_builtins(report)), json.dumps(problem_parts)
