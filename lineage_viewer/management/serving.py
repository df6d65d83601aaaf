"""Runs the web server, for `serve`, `demo` and `runserver`."""

import argparse
import errno
import gc
import ipaddress
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from urllib.parse import quote

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from graphapp.access import grants
from graphapp.access.caller import Grant, Role
from graphapp.ingest.receiving import spool_import
from graphapp.models import User
from lineage_viewer.management.local_worker import LocalWorker
from lineage_viewer.server.connections import TimedHttpProtocol
from lineage_viewer.server.handler import PooledHandler

BACKLOG = 2048


def add_address_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=_port, default=8000, help="0 picks a free one (default: %(default)s)")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535, not {text!r}")
    return int(text)


def bind(host: str, port: int) -> socket.socket:
    """Take the port before any slow work, so that a clash is reported at once."""
    host = host.strip("[]")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is already in use on {host}. Choose another port.") from None
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    except (OverflowError, TypeError) as error:
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from None
    # asyncio sets this only on sockets of its own making. Without it each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, start_node_id: str | None = None) -> None:
    """Serve until Ctrl-C or SIGTERM. A link to the graph of `start_node_id` is printed under the URL."""
    url = admit_clients(listener)
    reverse("healthz")  # imports every view now rather than in the first request
    how_to_get_in = _how_to_get_in()
    connection.close()  # requests use the pool's connections
    config = uvicorn.Config(
        PooledHandler(),
        http=TimedHttpProtocol,
        interface="asgi3",
        lifespan="off",
        ws="none",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=["127.0.0.1", "::1", *settings.LINEAGE_TRUSTED_PROXIES],
        timeout_keep_alive=75,  # longer than a proxy's usual 60 s, so that it never reuses a closing connection
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    gc.freeze()  # what is loaded by now stays for good, so no collection need look at it
    lines = [f"Lineage Viewer is at {url}", *how_to_get_in]
    if start_node_id:
        lines.append(f"Start with this graph: {url}graph?nodeId={quote(start_node_id, safe=':', errors='replace')}")
    if settings.LINEAGE_BROKER_URL:
        lines.append("A broker is set, so uploads are imported by `lineage-viewer worker`.")
    with _stopping_on_signals(server), nullcontext() if settings.LINEAGE_BROKER_URL else LocalWorker():
        spool_import.ensure_running()
        print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
        server.run([listener])


def _how_to_get_in() -> list[str]:
    public = settings.LINEAGE_PUBLIC_URL
    lines = [f"Through the proxy it is at {public.origin}{public.prefix}/"] if public.origin else []
    if settings.LINEAGE_AUTH != "required":
        return lines
    lines.append("A login or a token is required.")
    accounts = User.objects.filter(is_active=True).values_list("grants", flat=True).distinct()
    if not any(Grant(Role.ADMIN) in grants.decode(granted) for granted in accounts):
        lines += [
            "There is no admin yet. With the same settings, create one, and a token for your producers:",
            "  lineage-viewer user create NAME --role admin",
            "  lineage-viewer token create NAME --role write",
        ]
    return lines


@contextmanager
def _stopping_on_signals(server: uvicorn.Server) -> Iterator[None]:
    """uvicorn raises the signal again once it has stopped, which would skip the clean-up and fail the command."""
    # Under runserver's reloader this is not the main thread, and the reloader takes the signals.
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    for number in signals:
        signal.signal(number, server.handle_exit)
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)  # so that a further Ctrl-C ends the wait for a slow request


def admit_clients(listener: socket.socket) -> str:
    """Settle which host names and whether a login this address calls for, and return the URL to open."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if address.is_unspecified:
        host = "::1" if address.version == 6 else "127.0.0.1"
    name = f"[{host}]" if address.version == 6 else host
    settings.ALLOWED_HOSTS.append(name)
    settings.LINEAGE_AUTH = settings.LINEAGE_AUTH or ("off" if address.is_loopback else "required")
    if not address.is_loopback and not settings.LINEAGE_ALLOWED_HOSTS:
        settings.ALLOWED_HOSTS.append("*")
    if not address.is_loopback and settings.LINEAGE_AUTH == "off":
        print(
            f"Warning: listening on {address}, beyond loopback, with no authentication (LINEAGE_AUTH=off): "
            "anyone who can reach this port can read, add and erase lineage.",
            file=sys.stderr,
        )
    return f"http://{name}:{port}/"
