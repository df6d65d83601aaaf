"""Clients that send without pause, and checks of what the store holds afterwards."""

import itertools
import json
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import requests

from graphapp import models
from graphapp.events.otlp.replies import NEW_SPANS_HEADER
from tests.support import spans
from tests.support.core import DERIVED_MODELS
from tests.support.events import dataset, run
from tests.support.outages import wait_for_empty_spool
from tests.support.programs import PATIENCE_SECONDS
from tests.support.server import run_cli

_numbers = itertools.count(1)
_BY_ARRIVAL = {"id", "event_id", "block_id", "position", "size", "memo", "longest_run"}


def new_run():
    number = next(_numbers)
    output = dataset(f"t{number % 7}", columns=["a", f"c{number % 3}"], rows=number)
    return run(f"r{number}", f"job{number % 5}", number, number + 1, [f"t{(number + 1) % 7}"], [output])


class Load:
    """`events` and `traces` hold what the server has acknowledged, and `refusals` its other replies."""

    KINDS = ("post", "batch", "spans")

    def __init__(self, server):
        self.url = server.url
        self.events, self.traces, self.refusals = [], [], []
        self._acknowledged = []

    def has_sent(self, count):
        counts = Counter(self._acknowledged.copy())
        return all(counts[kind] >= count for kind in self.KINDS)

    def send(self, kind):
        if kind == "spans":
            kept, sent = self.traces, spans.call("web", "api", 1, trace=next(_numbers))
            path, body = "/v1/traces", {"resourceSpans": sent}
        elif kind == "batch":
            kept, sent = self.events, [event for _ in range(10) for event in new_run()]
            path, body = "/api/v1/lineage/batch", sent
        else:
            kept, sent = self.events, new_run()[1:]
            path, body = "/api/v1/lineage", sent[0]
        reply = requests.post(self.url + path, json=body, timeout=PATIENCE_SECONDS)
        if reply.ok:
            kept.extend(sent)
            self._acknowledged.append(kind)
        else:
            self.refusals.append(reply)
        return reply

    @contextmanager
    def running(self):
        stopping = threading.Event()

        def client(kind):
            while not stopping.is_set():
                try:
                    self.send(kind)
                except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                    return

        with ThreadPoolExecutor(6) as pool:
            clients = [pool.submit(client, kind) for kind in 2 * self.KINDS]
            try:
                yield self
            finally:
                stopping.set()
        for ended in clients:
            ended.result()

    def assert_kept_by(self, server, scratch):
        wait_for_empty_spool(server)
        log = assert_facts_follow_from_log(server.data_dir, scratch)
        assert {_canonical(event) for event in self.events} <= {_canonical(event) for event in log}
        again = server.post("/v1/traces", json={"resourceSpans": self.traces})
        assert (again.status_code, again.headers[NEW_SPANS_HEADER]) == (200, "0")


def _canonical(event):
    return json.dumps(event, sort_keys=True)


def assert_facts_follow_from_log(data_dir, scratch):
    """The facts equal those of a clean import of the log, whose events are returned."""
    exported = run_cli("export", data_dir=data_dir)
    assert exported.returncode == 0, exported.stderr
    imported = run_cli("ingest", "-", data_dir=scratch / "clean", input=exported.stdout)
    assert imported.returncode == 0, imported.stdout + imported.stderr
    facts = _facts(data_dir)
    assert facts["Run"]
    assert facts == _facts(scratch / "clean")
    return [json.loads(line) for line in exported.stdout.splitlines()]


def _facts(data_dir):
    with closing(sqlite3.connect(data_dir / "lineage.sqlite3", timeout=PATIENCE_SECONDS)) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        runs = {row: names for row, *names in store.execute("SELECT id, run_id, job_id FROM graphapp_run")}
        store.row_factory = sqlite3.Row

        def plain(row):
            kept = {key: value for key, value in dict(row).items() if key not in _BY_ARRIVAL}
            return repr(kept | {"run_id": runs.get(kept.get("run_id"), kept.get("run_id"))})

        # A content that a later event superseded lingers, but nothing refers to it.
        return {
            model.__name__: sorted(map(plain, store.execute(f"SELECT * FROM {model._meta.db_table}")))
            for model in set(DERIVED_MODELS) - {models.Content, models.SearchText}
        }
