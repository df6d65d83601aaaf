"""Run events as rows."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from graphapp.events.decoding import InvalidEvent, decode
from graphapp.events.flat.rows import FlatRow, RunSummary, ends_of
from graphapp.events.merging import merge_meanings
from graphapp.events.parse import parse_event
from graphapp.util.ids import uuid_of, uuid_text


def to_rows(events: Mapping[str, Any] | Sequence[Mapping[str, Any]] | str | bytes) -> list[FlatRow]:
    """The flat rows of one OpenLineage event, or of a list of them, given as Python values or as JSON text.

    An event gives a row for each pair of an input and an output, or for each output if it has no input. It needs
    only a named output: what else is missing gets the defaults of `ingest`. Each event stands by itself, whatever
    its type, so pass only the last event of each run to get each commit once.

    Raises `InvalidEvent`, a `ValueError`, for an event that is not an object, has no output or has a nameless one.
    Its `field` says where, as in `[2].outputs[0].name`.
    """
    if isinstance(events, str):
        events = events.encode(errors="backslashreplace")
    document: Any = decode(events.removeprefix(b"\xef\xbb\xbf"))[0] if isinstance(events, bytes) else events
    if not isinstance(document, list | tuple):
        return _rows_of(document)
    rows = []
    for index, event in enumerate(document):
        try:
            rows += _rows_of(event)
        except InvalidEvent as error:
            raise InvalidEvent(f"[{index}].{error.field}".removesuffix("."), error.reason) from None
    return rows


def _rows_of(document: Any) -> list[FlatRow]:
    if not isinstance(document, Mapping):
        found = "null" if document is None else f"of type {type(document).__name__}"
        raise InvalidEvent("", f"an event must be an object, but this is {found}")
    if document.get("outputs") in (None, [], ()):
        raise InvalidEvent("outputs", "the event has no output, and a row needs one")
    try:
        data = json.dumps({key: value for key, value in document.items() if key != "dataset"}, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidEvent("", f"the event is not JSON: {error}") from None
    event = parse_event(data.encode())
    for remark in event.remarks:
        if remark.field.startswith("outputs[") and remark.field.partition("]")[2] == ".name":
            raise InvalidEvent(remark.field, "the output has no name, and a row needs one")
    assert event.job is not None
    merged = merge_meanings([event])
    return list(
        RunSummary(
            run_id=event.run_id or uuid_text(uuid_of("event", event.digest.hex())),
            job_namespace=event.job.namespace,
            job_name=event.job.name,
            description=merged.job.get("documentation"),
            time=event.time,
            commit_seq=merged.run.get("skade_commit"),
            inputs=ends_of(merged.inputs),
            outputs=ends_of(merged.outputs),
        ).rows()
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime | UUID):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")
