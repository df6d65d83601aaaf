"""Large bodies share one budget of memory, and a connection that stalls is closed."""

import gzip
import json
import re
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.outages import wait_for_empty_spool
from tests.support.programs import PATIENCE_SECONDS
from tests.support.samples import run_event

MEGABYTE = 1024 * 1024


def large_event():
    plan = [{"class": f"Project{number}", "text": "x" * 150} for number in range(325_000)]
    event = run_event()
    event["run"]["facets"] = {"plan": {"plan": plan}}
    return json.dumps(event).encode()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process's memory")
def test_six_of_the_largest_events_at_once_fit_in_little_memory_and_let_small_ones_pass(server):
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (1500 * MEGABYTE,) * 2)
    bodies = [pack(large_event()) for pack in [bytes, lambda data: gzip.compress(data, 1)] * 3]
    assert 58 * MEGABYTE < len(bodies[0]) < 64 * MEGABYTE
    with ThreadPoolExecutor(len(bodies)) as pool:
        large = [pool.submit(server.post, "/api/v1/lineage", data=body) for body in bodies]
        passed = 0
        while not all(one.done() for one in large):
            assert server.post("/api/v1/lineage", json=run_event()).ok
            passed += sum(not one.done() for one in large) > 1
    assert all(one.result().ok for one in large)
    assert passed > len(bodies)
    wait_for_empty_spool(server)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) * 1024
    print("peak", peak // MEGABYTE)
    assert peak < 1000 * MEGABYTE


def test_connections_that_stall_are_closed(server):
    head = b"POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\n"
    openings = [b"", head, head + b"Content-Length: 100\r\n\r\n{"]
    address = urlsplit(server.url)

    def reply_to(opening):
        with socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS) as connection:
            connection.sendall(opening)
            return connection.makefile("rb").read()

    with ThreadPoolExecutor(len(openings)) as pool:
        silent, in_headers, in_body = pool.map(reply_to, openings)
    assert (silent, in_headers) == (b"", b"")
    assert in_body.startswith(b"HTTP/1.1 408")
