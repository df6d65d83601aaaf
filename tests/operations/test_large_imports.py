"""A large import parses in a child process, and a waiting writer goes before the import's next batch."""

import fcntl
import json
import os
import pickle
import signal
import sys
import threading
from contextlib import nullcontext

import pytest
from django.conf import settings

from graphapp.events.event import DELETED
from graphapp.models import Block
from tests.support.core import parse_event, sql, write_transaction
from tests.support.events import FIXTURES, dataset, event, run
from tests.support.server import run_cli

PROGRAM = """
import os, signal
from graphapp.util.child_process import produced_in_child

def produce():
    yield os.getpid()
    {then}

with produced_in_child(produce, "fork") as values:
    child = next(values)
    assert child != os.getpid()
    print(child)
    {rest}
"""


def run_forking(tmp_path, then, rest):
    """In a process of its own, since this one has threads."""
    return run_cli(data_dir=tmp_path, program=(sys.executable, "-c", PROGRAM.format(then=then, rest=rest)))


@pytest.mark.processes
def test_a_large_file_gives_the_report_of_a_small_one(tmp_path):
    padded = {"custom": {"text": "x" * 2000}}
    events = [sent for n in range(2200) for sent in run(f"r{n}", "load", n, n + 1, ["a"], ["b"], run_facets=padded)]
    file = tmp_path / "events.jsonl"
    file.write_text("\n".join([*map(json.dumps, events), json.dumps(events[0]), '{"run": 1}', ""]))
    assert file.stat().st_size > 9_000_000
    result = run_cli("ingest", file, data_dir=tmp_path / "store")
    assert (result.returncode, result.stdout) == (1, "4,400 new, 1 duplicate, 1 rejected, 0 skipped\n")
    assert "line 4402: run: must be an object" in result.stderr


def test_events_pass_between_processes_unchanged():
    deleting = event("START", "r", "load", 1, [dataset("a", schema={"_deleted": True})])
    lines = [line for file in FIXTURES.glob("*.jsonl") for line in file.read_bytes().splitlines()]
    events = [parse_event(line) for line in (json.dumps(deleting).encode(), *lines)]
    passed = pickle.loads(pickle.dumps(events))
    assert passed == events
    assert passed[0].inputs[0].known["schema"] is DELETED


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("raise OSError('the disk is gone')", "OSError: the disk is gone"),
        (f"os.kill(os.getpid(), {signal.SIGKILL:d})", "ChildDied"),
    ],
)
def test_a_failing_child_never_looks_like_the_end_of_the_input(tmp_path, then, message):
    result = run_forking(tmp_path, then, "list(values)")
    assert result.returncode == 1
    assert message in result.stderr


def test_the_child_ends_when_the_parent_stops_early(tmp_path):
    result = run_forking(tmp_path, "signal.pause()", "pass")
    with pytest.raises(ProcessLookupError):
        os.kill(int(result.stdout), 0)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("around", [write_transaction, nullcontext])
def test_a_writer_lets_the_one_at_the_turnstile_go_first(tune, around):
    if sql.is_postgres():
        pytest.skip("PostgreSQL queues its writers itself")
    tune(write_queue_tries=100_000)
    order = []
    waiting = (settings.DATA_DIR / "write.lock").open("ab")
    fcntl.flock(waiting, fcntl.LOCK_EX)
    threading.Timer(0.2, lambda: (order.append("waiting"), waiting.close())).start()
    with around():
        Block.objects.create(received_at=0, sender="import", data=b"")
    order.append("import")
    assert order == ["waiting", "import"]
