"""Runs Django's synchronous stack under ASGI, on fixed pools of threads.

Django's own handler makes a thread, and so a database connection, for each request.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from io import SEEK_END, BytesIO
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import FileResponse, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import set_script_prefix

from graphapp.access.deadline import abandoned_when
from graphapp.events.limits import MEGABYTE
from lineage_viewer.config.public_url import under_prefix
from lineage_viewer.server import request_body
from lineage_viewer.server.connections import STALLED_SECONDS
from lineage_viewer.server.gate import EVENT_ROUTES, admit_large_body
from lineage_viewer.server.middleware import SAFE_METHODS
from lineage_viewer.server.otlp_errors import encode_refusal
from lineage_viewer.server.replies import Refused, refusal
from lineage_viewer.server.request_body import Receive
from lineage_viewer.server.request_log import Observed

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]

# Each kind of request has threads of its own, so that costly reads leave room for posts, and a database that hangs
# for the rest. Posts of events wait for the database only so long, and 16 of them can share one commit.
THREADS = {"read": 12, "write": 6, "events": 16, "no-database": 4}


class PooledHandler(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()
        self._pools = {kind: ThreadPoolExecutor(size, thread_name_prefix=kind) for kind, size in THREADS.items()}
        self._large_bodies = request_body.LargeBodyBudget()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise ValueError(f"Only HTTP is served, not {scope['type']}.")
        scope = under_prefix(scope, settings.LINEAGE_PUBLIC_URL.prefix)
        with Observed(scope, send) as observed:
            scope = {**scope, "observed": observed, "arrived_at": time.monotonic()}
            try:
                response = await self._handle(scope, receive, observed.send)
            except Refused as refused:
                response = refused.response
            if response is not None:
                await _send_whole(scope, response, observed.send)

    async def _handle(self, scope: Message, receive: Receive, send: Send) -> HttpResponse | None:
        route, headers = _route(scope), dict(scope["headers"])
        on_thread = partial(asyncio.get_running_loop().run_in_executor, self._pools[_kind(scope, route)])
        with request_body.empty_body() as body:
            admit = partial(on_thread, self._admit_large_body, scope)
            await request_body.receive_body(route, int(headers.get(b"content-length", 0)), receive, body, admit)
            size = request_body.largest_unpacked_size(body.tell(), headers.get(b"content-encoding", b""))
            if route == request_body.UPLOAD_PATH:
                size = 0  # it is stored piece by piece, and a worker parses it
            elif size and request_body.is_compressed(body):
                size = await on_thread(request_body.unpacked_size, body)
            with closing(_Client(receive, send, watched=scope["method"] != "POST")) as client:
                async with self._large_bodies.share(size):
                    return await on_thread(self._respond, scope, body, client, time.monotonic())

    def _respond(self, scope: Message, body: IO[bytes], client: "_Client", queued_at: float) -> HttpResponse | None:
        """Run on a pool thread. Return the reply, or None after streaming it."""
        if scope["method"] in SAFE_METHODS and time.monotonic() - queued_at > settings.LINEAGE_QUERY_SECONDS:
            return refusal(503, "The server is busy with other questions. Try again later.")
        request = self._start_request(scope, body)
        # Closing sends request_finished, which must happen on the thread that owns the connection.
        with abandoned_when(client.gone), closing(self.get_response(request)) as response:
            if isinstance(response, HttpResponse):
                return response
            assert isinstance(response, StreamingHttpResponse)
            client.stream(response)
            return None

    def _admit_large_body(self, scope: Message) -> None:
        if refused := admit_large_body(self._start_request(scope, BytesIO())):
            raise Refused(refused)

    def _start_request(self, scope: Message, body: IO[bytes]) -> ASGIRequest:
        try:
            request = ASGIRequest(scope, body)
        except UnicodeDecodeError:
            raise Refused(refusal(400, "The query string is not UTF-8.")) from None
        scope["observed"].begin_on_thread(request)
        # A chunked request states no length, and Django and DRF read no body without one.
        request.META["CONTENT_LENGTH"] = str(body.seek(0, SEEK_END))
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
        sending = asyncio.wait_for(self._send(message), 2 * STALLED_SECONDS)
        asyncio.run_coroutine_threadsafe(sending, self.loop).result()


def _route(scope: Message) -> str:
    return str(scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/"))


def _kind(scope: Message, route: str) -> str:
    if route == "/healthz" or route.startswith("/static/"):
        return "no-database"
    if scope["method"] in SAFE_METHODS:
        return "read"
    return "events" if route in EVENT_ROUTES else "write"


async def _send_whole(scope: Message, response: HttpResponse, send: Send) -> None:
    encode_refusal(scope, response)
    if response.status_code not in (204, 304):
        response["Content-Length"] = len(response.content)
    await send(_start_message(response))
    await send({"type": "http.response.body", "body": response.content})
    if isinstance(response, SimpleTemplateResponse):
        # DRF ties a reply into cycles, where megabytes of it would wait for a collector that runs rarely.
        vars(response).clear()


def _start_message(response: HttpResponseBase) -> Message:
    headers = [*response.items(), *(("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values())]
    return {
        "type": "http.response.start",
        "status": response.status_code,
        "headers": [(name.encode("ascii"), value.encode("latin-1")) for name, value in headers],
    }
