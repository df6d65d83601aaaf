"""Sends records to another server, for `ingest --url`."""

from collections.abc import Iterable

from graphapp.events.otlp.replies import JSON, NEW_SPANS_HEADER, PROTOBUF, TRACES_PATH
from graphapp.events.records import Item, Record, Skipped, TraceRequest, Unreadable
from graphapp.ingest.receiving.report import Problem, Report
from graphapp.ingest.receiving.traces import SpanBatch
from lineage_viewer.client.errors import ClientError
from lineage_viewer.client.sending import Remark, batches, send_batch
from lineage_viewer.client.server import Server


class Sender:
    """Fills `report` as a local import would."""

    def __init__(self, server: Server, report: Report) -> None:
        self._server = server
        self._report = report

    def send(self, items: Iterable[Item]) -> None:
        for batch in batches(items, lambda item: len(item.data) if isinstance(item, Record | TraceRequest) else 0):
            refused = self._send_records([item for item in batch if isinstance(item, Record)])
            for item in batch:  # in the order of the input
                if isinstance(item, Skipped):
                    self._report.skipped += item.count
                elif isinstance(item, Unreadable):
                    self._report.reject(Problem(item.file, item.place, "", item.reason))
                elif isinstance(item, TraceRequest):
                    self._send_spans(item)
                elif problem := refused.get(id(item)):
                    self._report.reject(problem)

    def _send_records(self, records: list[Record]) -> dict[int, Problem]:
        """Return why the server refused each record that it refused, by the record's identity."""
        sent = send_batch(self._server, [record.data for record in records])
        self._report.new += sent.new
        self._report.duplicate += sent.duplicate
        self._report.spooled += sent.spooled

        def locate(remark: Remark) -> Problem:
            return Problem(records[remark.index].file, records[remark.index].place, remark.field, remark.reason)

        for warning in sent.warnings:
            self._report.warn(locate(warning))
        return {id(records[failure.index]): locate(failure) for failure in sent.rejected}

    def _send_spans(self, request: TraceRequest) -> None:
        """It is read here as well, because the server's reply names only the first few spans that it rejects."""
        batch = SpanBatch()
        batch.add(request)
        try:
            new = self._post_spans(request) if batch.spans else 0
        except ClientError as error:
            if error.status not in (403, 413):
                raise
            batch.rejected += [Problem(request.file, request.place, "", str(error))] * len(batch.spans)
            batch.spans.clear()
            new = 0
        batch.count_in(self._report, new)

    def _post_spans(self, request: TraceRequest) -> int:
        reply = self._server.send(TRACES_PATH, request.data, JSON if request.is_json else PROTOBUF)
        if not reply.headers.get(NEW_SPANS_HEADER, "").isdecimal():
            raise reply.not_ours("it does not say what it stored")
        return int(reply.headers[NEW_SPANS_HEADER])
