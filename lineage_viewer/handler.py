"""Runs Django's synchronous stack under ASGI, on a fixed pool of threads.

Django's own handler makes a thread, and so a database connection, for each request.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import set_script_prefix

from graphapp.access.deadline import abandoned_when, make_room
from graphapp.events.limits import MEGABYTE, no_room_to_spool
from lineage_viewer.lanes import Lane
from lineage_viewer.middleware import SAFE_METHODS
from lineage_viewer.otlp import encode_refusal
from lineage_viewer.producers import is_small_event, stack_for_producers
from lineage_viewer.public_url import under_prefix
from lineage_viewer.replies import refusal
from lineage_viewer.request_log import Observed
from lineage_viewer.static_cache import StaticCache

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Enough for 16 posting clients to share one commit while pages are served.
THREADS = 24
# Each is less than all, so that costly reads leave threads for posts, and posts to a locked store for reads.
READ_THREADS = 12
WRITE_THREADS = 18
# Their own, so that /healthz answers when a database that hangs has taken all the others.
HEALTH_THREADS = 4
UPLOAD_PATH = "/api/v1/uploads"
# A post that waits longer for a thread, and then for a busy store, would outlast its producer's 5 s.
MAX_QUEUE_SECONDS = 1.5
STALLED_CLIENT_SECONDS = 60
BODY_BYTES_IN_MEMORY = 4 * MEGABYTE
LARGEST_FORM = 4 * MEGABYTE
_BUSY = "The server is busy. Nothing was stored; send the request again."


class BodyLimit(NamedTuple):
    size: int
    setting: str


class Refused(Exception):
    """The request ends with this reply before Django sees it."""

    def __init__(self, status: int, message: str) -> None:
        self.response = refusal(status, message)


class PooledHandler(BaseHandler):
    def __init__(self) -> None:
        # These need the models, which load after this module.
        from graphapp.models import sql
        from lineage_viewer.convoy import Convoy

        self.load_middleware()
        self._for_producers = stack_for_producers()
        # On PostgreSQL a post waits for the network to check its token, and there threads do better.
        self._convoy = None if sql.is_postgres() else Convoy()
        self.static = StaticCache()
        self.pool = ThreadPoolExecutor(THREADS, thread_name_prefix="request")
        self._reads, self._writes = Lane(READ_THREADS, make_room), Lane(WRITE_THREADS)
        self.health_pool = ThreadPoolExecutor(HEALTH_THREADS, thread_name_prefix="health")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise ValueError(f"Only HTTP is served, not {scope['type']}.")
        scope = under_prefix(scope, settings.LINEAGE_PUBLIC_URL.prefix)
        with Observed(scope, send) as observed:
            await self._reply({**scope, "observed": observed}, receive, observed.send)

    async def _reply(self, scope: Message, receive: Receive, send: Send) -> None:
        response = self.static.reply_to(scope) or await self._handle(scope, receive, send)
        if response is not None:
            encode_refusal(scope, response)
            if response.status_code not in (204, 304):
                response["Content-Length"] = len(response.content)
            await send(_start_message(response))
            await send({"type": "http.response.body", "body": response.content})
            if isinstance(response, SimpleTemplateResponse):
                # DRF ties a reply into cycles, where megabytes of it would wait for a collector that runs rarely.
                vars(response).clear()

    async def _handle(self, scope: Message, receive: Receive, send: Send) -> HttpResponse | None:
        with _spool() as body:
            try:
                loop = asyncio.get_running_loop()
                admit = partial(loop.run_in_executor, self.pool, self._refusal_of_large_body, scope)
                if refused_early := await _read_body(scope, receive, body, admit):
                    return refused_early
                with closing(_Client(receive, send, watched=scope["method"] != "POST")) as client:
                    scope["is_small_event"] = self.is_small_event(scope, body)
                    return await self._in_turn(scope, partial(self._respond, scope, body, client, time.monotonic()))
            except Refused as refused:
                return refused.response

    def is_small_event(self, scope: Message, body: IO[bytes]) -> bool:
        return is_small_event(scope, _route(scope), body)

    async def _in_turn(self, scope: Message, respond: Callable[[], HttpResponse | None]) -> HttpResponse | None:
        loop = asyncio.get_running_loop()
        if _route(scope) == "/healthz":
            return await loop.run_in_executor(self.health_pool, respond)
        lane = self._reads if scope["method"] in SAFE_METHODS else self._writes
        if not await lane.enter(MAX_QUEUE_SECONDS if _is_hurried(scope) else settings.LINEAGE_QUERY_SECONDS):
            raise Refused(503, _BUSY)
        try:
            if self._convoy and scope["is_small_event"]:
                return await self._convoy.carry(respond)
            return await loop.run_in_executor(self.pool, respond)
        finally:
            lane.leave()

    def _respond(self, scope: Message, body: IO[bytes], client: "_Client", queued_at: float) -> HttpResponse | None:
        """Run on a pool thread. Return the reply, or None after streaming it."""
        if _is_hurried(scope) and time.monotonic() - queued_at > MAX_QUEUE_SECONDS:
            raise Refused(503, _BUSY)
        request = self._start_request(scope, body)
        get_response = self._for_producers if scope["is_small_event"] else self.get_response
        # Closing sends request_finished, which must happen on the thread that owns the connection.
        with abandoned_when(client.gone), closing(get_response(request)) as response:
            if isinstance(response, HttpResponse):
                return response
            if kept := self.static.keep(scope, response):
                return kept
            assert isinstance(response, StreamingHttpResponse)
            client.stream(response)
            return None

    def _refusal_of_large_body(self, scope: Message) -> HttpResponse | None:
        from lineage_viewer.gate import admit_large_body  # needs the models, which load after this module

        return admit_large_body(self._start_request(scope, BytesIO()))

    def _start_request(self, scope: Message, body: IO[bytes]) -> ASGIRequest:
        try:
            request = ASGIRequest(scope, body)
        except UnicodeDecodeError:
            raise Refused(400, "The query string is not UTF-8.") from None
        scope["observed"].begin_on_thread(request)
        # A chunked request states no length, and Django and DRF read no body without one.
        request.META["CONTENT_LENGTH"] = str(body.tell())
        body.seek(0)
        set_script_prefix(request.META["SCRIPT_NAME"])
        signals.request_started.send(sender=type(self), scope=scope)
        return request


class _Client:
    """Lets a pool thread stream a reply, since a generator that reads the database must stay on one thread."""

    def __init__(self, receive: Receive, send: Send, *, watched: bool) -> None:
        """A post is finished whether or not its sender waits, so it is spared the cost of watching."""
        self.loop = asyncio.get_running_loop()
        self.gone = threading.Event()
        self._send = send
        self._watching = self.loop.create_task(self._wait_for_disconnect(receive)) if watched else None

    def close(self) -> None:
        if self._watching:
            self._watching.cancel()

    def stream(self, response: StreamingHttpResponse) -> None:
        if isinstance(response, FileResponse):
            response.block_size = MEGABYTE // 4
        self._send_from_thread(_start_message(response))
        for part in response:
            if self.gone.is_set():
                return
            self._send_from_thread({"type": "http.response.body", "body": part, "more_body": True})
        self._send_from_thread({"type": "http.response.body"})

    async def _wait_for_disconnect(self, receive: Receive) -> None:
        await receive()  # the body has been read, so no other message can come
        self.gone.set()

    def _send_from_thread(self, message: Message) -> None:
        sending = asyncio.wait_for(self._send(message), STALLED_CLIENT_SECONDS)
        asyncio.run_coroutine_threadsafe(sending, self.loop).result()


def _route(scope: Message) -> str:
    return str(scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/"))


def _is_hurried(scope: Message) -> bool:
    return scope["method"] == "POST" and _route(scope) != UPLOAD_PATH


@contextmanager
def _spool() -> Iterator[IO[bytes]]:
    body = SpooledTemporaryFile(max_size=BODY_BYTES_IN_MEMORY)  # noqa: SIM115
    try:
        yield body
    finally:
        with suppress(OSError):  # closing writes again what a full disk has refused
            body.close()


def _body_limit(route: str) -> BodyLimit:
    if route == UPLOAD_PATH:
        return BodyLimit(settings.LINEAGE_UPLOAD_BYTES, "LINEAGE_MAX_UPLOAD_MB")
    if route.startswith(("/api/", "/v1/")):
        return BodyLimit(settings.LINEAGE_LIMITS.request_bytes, "LINEAGE_MAX_REQUEST_MB")
    return BodyLimit(LARGEST_FORM, "the largest form")


async def _read_body(
    scope: Message, receive: Receive, body: IO[bytes], admit: Callable[[], Awaitable[HttpResponse | None]]
) -> HttpResponse | None:
    """Returns the gate's refusal, if the body is bound for the disk and its sender may not post."""
    limit = _body_limit(_route(scope))
    stated = next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)
    _check_size(stated, limit)
    admitted = False
    while True:
        if not admitted and max(stated, body.tell()) > BODY_BYTES_IN_MEMORY:
            if refused := await admit():
                return refused
            admitted = True
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refused(400, "The connection closed before the body ended.")
        part = message.get("body", b"")
        _check_size(body.tell() + len(part), limit)
        try:
            body.write(part)
            body.flush()
        except OSError as error:
            raise Refused(503, no_room_to_spool(error)) from None
        if not message.get("more_body"):
            return None


def _check_size(size: int, limit: BodyLimit) -> None:
    if size > limit.size:
        raise Refused(413, f"The request is over the limit of {limit.size // MEGABYTE} MB ({limit.setting}).")


def _start_message(response: HttpResponseBase) -> Message:
    headers = [*response.items(), *(("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values())]
    return {
        "type": "http.response.start",
        "status": response.status_code,
        "headers": [(name.encode("ascii"), value.encode("latin-1")) for name, value in headers],
    }
