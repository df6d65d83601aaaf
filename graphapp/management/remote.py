"""Sends records to another server, for `ingest --url`."""

import gzip
import os
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from http.client import HTTPResponse

import msgspec

from graphapp.events.limits import MEGABYTE
from graphapp.events.otlp.replies import JSON, NEW_SPANS_HEADER, PROTOBUF, TRACES_PATH
from graphapp.events.records import Item, Record, Skipped, TraceRequest, Unreadable
from graphapp.ingest.receiving.report import Problem, Report
from graphapp.ingest.receiving.traces import SpanBatch
from graphapp.operations.imports.http_requests import GaveUp, describe, request_with_retries, server_root

BATCH_ROUTE = "/api/v1/lineage/batch"
BATCH_RECORDS = 500
BATCH_BYTES = 4 * MEGABYTE
RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15)
RETRIED_STATUSES = (429, 502, 503, 504)
_NOT_OURS = "did not answer as Lineage Viewer does, so what it stored is unknown."


class SendingFailed(Exception):
    """The server cannot be reached, or refuses the request as a whole."""


class _Remark(msgspec.Struct):
    index: int
    reason: str
    field: str = ""


class _Summary(msgspec.Struct):
    new: int
    duplicate: int
    spooled: int = 0


class _BatchReply(msgspec.Struct):
    summary: _Summary
    failed_events: list[_Remark] = []
    warnings: list[_Remark] = []


def batch_url(server_url: str) -> str:
    """Accept a server's address, or the address of either ingest route on it."""
    root = server_root(server_url, BATCH_ROUTE)
    if root is None:
        raise SendingFailed("--url must look like http://localhost:8000, with no user name or password.")
    return root + BATCH_ROUTE


def authorization() -> dict[str, str]:
    """From the environment rather than a flag, since every user of a machine can list its commands' arguments."""
    token = os.environ.get("LINEAGE_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise SendingFailed("LINEAGE_TOKEN holds a character that no token has.")
    return {"Authorization": f"Bearer {token}"} if token else {}


class Sender:
    """Fills `report` as a local import would."""

    def __init__(self, server_url: str, report: Report, on_retry: Callable[[str], None]) -> None:
        self._url = batch_url(server_url)
        self._report = report
        self._on_retry = on_retry

    def send(self, items: Iterable[Item]) -> None:
        for batch in _batches(items):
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
        if not records:
            return {}
        response, body = self._post(self._url, b"[" + b",\n".join(record.data for record in records) + b"]", JSON)
        if response.status == 413 and len(records) > 1:  # the server's or a proxy's limit is lower than ours
            middle = len(records) // 2
            return self._send_records(records[:middle]) | self._send_records(records[middle:])
        if response.status == 413:
            return {id(records[0]): Problem(records[0].file, records[0].place, "", describe(response, body))}
        reply = self._parse(response, body, len(records))
        self._report.new += reply.summary.new
        self._report.duplicate += reply.summary.duplicate
        self._report.spooled += reply.summary.spooled

        def locate(remark: _Remark) -> Problem:
            return Problem(records[remark.index].file, records[remark.index].place, remark.field, remark.reason)

        for warning in reply.warnings:
            self._report.warn(locate(warning))
        return {id(records[failure.index]): locate(failure) for failure in reply.failed_events}

    def _send_spans(self, request: TraceRequest) -> None:
        """It is read here as well, because the server's reply names only the first few spans that it rejects."""
        batch, new, url = SpanBatch(), 0, self._url.removesuffix(BATCH_ROUTE) + TRACES_PATH
        batch.add(request)
        if batch.spans:
            response, body = self._post(url, request.data, JSON if request.is_json else PROTOBUF)
            if response.status in (403, 413):
                batch.rejected += [Problem(request.file, request.place, "", describe(response, body))] * len(
                    batch.spans
                )
                batch.spans.clear()
            else:
                _demand_success(url, response, body)
                if not response.headers.get(NEW_SPANS_HEADER, "").isdecimal():
                    raise SendingFailed(f"{url} {_NOT_OURS}")
                new = int(response.headers[NEW_SPANS_HEADER])
        batch.count_in(self._report, new)

    def _parse(self, response: HTTPResponse, body: bytes, sent: int) -> _BatchReply:
        _demand_success(self._url, response, body)
        try:
            reply = msgspec.json.decode(body, type=_BatchReply)
            if all(0 <= remark.index < sent for remark in reply.failed_events + reply.warnings):
                return reply
        except msgspec.DecodeError:
            pass
        raise SendingFailed(f"{self._url} {_NOT_OURS}")

    def _post(self, url: str, content: bytes, content_type: str) -> tuple[HTTPResponse, bytes]:
        """Trying again is safe, because the server stores an event or a span once."""
        headers = {"Content-Type": content_type, "Content-Encoding": "gzip", **authorization()}
        request = urllib.request.Request(url, gzip.compress(content, compresslevel=1), headers)
        try:
            return request_with_retries(
                request, RETRIED_STATUSES, RETRY_SECONDS, lambda trouble: self._on_retry(f"{url}: {trouble}")
            )
        except GaveUp as trouble:
            raise SendingFailed(f"Gave up on {url}: {trouble}") from None


def _demand_success(url: str, response: HTTPResponse, body: bytes) -> None:
    if location := response.headers.get("Location"):
        raise SendingFailed(f"{url} redirects to {location}. Nothing was sent there; give it as --url if it is right.")
    if response.status == 401:
        raise SendingFailed(f"{url}: {describe(response, body)} This command sends LINEAGE_TOKEN.")
    if response.status not in (200, 202):
        raise SendingFailed(f"{url}: {describe(response, body)}")


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item.data) if isinstance(item, Record | TraceRequest) else 0
        if len(batch) == BATCH_RECORDS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
