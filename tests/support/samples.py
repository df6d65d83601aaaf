"""Small inputs, and ways to look at the processes that read them."""

import json
import uuid
from pathlib import Path

import pytest

from tests.support.programs import wait_until


def run_event(namespace="shop", output="orders", **overrides):
    """A valid event that no other test has sent."""
    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-01T08:00:00Z",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": namespace, "name": "load"},
        "outputs": [{"namespace": namespace, "name": output}],
        **overrides,
    }


def run_events(count):
    return [run_event() for _ in range(count)]


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def mixed_file():
    """Good events on lines 1 and 5, a rejected event on 2, broken JSON on 3, a warning on 4, and a repeat on 6."""
    first = run_event()
    return (
        json_lines([first, run_event(inputs="all")])
        + b'{"eventType": "START", "run": }\n'
        + json_lines([run_event(eventTime="yesterday"), run_event(), first])
    )


def assert_stored(server, events):
    summary = server.post_events(events)
    assert (summary["new"], summary["duplicate"]) == (0, len(events))


def start_upload(server, files):
    reply = server.post("/api/v1/uploads", files=[("file", item) for item in files.items()])
    assert reply.status_code == 202, reply.text
    return reply.json()


def wait_for_upload(server, upload, until=lambda upload: upload["state"] in ("done", "failed")):
    def reached():
        current = server.get(f"/api/v1/uploads/{upload['id']}").json()
        return until(current) and current

    return wait_until(reached, "the upload has come that far")


def children(pid):
    if not Path("/proc/self/task").is_dir():
        pytest.skip("child processes are found through Linux's /proc")
    return [int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if _status(stat)[1] == str(pid)]


def is_running(pid):
    return _status(Path(f"/proc/{pid}/stat"))[0] not in ("Z", "X")


def worker_of(server):
    (worker,) = wait_until(lambda: children(server.process.pid), "the server has a worker")
    return worker


def _status(stat):
    """The process's state and its parent's id."""
    try:
        return stat.read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["X", ""]
