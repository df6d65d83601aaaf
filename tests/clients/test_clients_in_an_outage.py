"""OpenLineage's own clients, with their default settings, lose no event while the database is away for a minute."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState

from tests.support.access import REQUIRED, bearer
from tests.support.java import java_emitter
from tests.support.outages import sqlite_locked, stopped, wait_for_empty_spool

OUTAGE_SECONDS = 60


def java_client(url, secret):
    transport = {"TYPE": "http", "URL": url, "AUTH__TYPE": "api_key", "AUTH__API_KEY": secret}
    return java_emitter({f"OPENLINEAGE__TRANSPORT__{name}": value for name, value in transport.items()})


@contextmanager
def python_client(url, secret):
    transport = {"type": "http", "url": url, "auth": {"type": "api_key", "apiKey": secret}}
    client = OpenLineageClient(config={"transport": transport})

    def emit(run_id):
        now = datetime.now(UTC).isoformat()
        client.emit(RunEvent(eventType=RunState.COMPLETE, eventTime=now, run=Run(run_id), job=Job("shop", "python")))

    yield emit


def emit_for(seconds, emit):
    sent, until = [], time.monotonic() + seconds
    while not sent or time.monotonic() < until:
        sent.append(str(uuid.uuid4()))
        emit(sent[-1])
        time.sleep(0.2)
    return sent


@pytest.mark.not_on_postgres("it starts both kinds of store itself")
def test_no_event_is_lost(start_server, postgres):
    servers = [start_server(env={"LINEAGE_DATABASE_URL": url, **REQUIRED}) for url in ("", postgres.create_store())]
    secrets = [server.cli("token", "create", "producer", "--role", "write").stdout.strip() for server in servers]
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        clients = [
            stack.enter_context(client(server.url, secret))
            for server, secret in zip(servers, secrets, strict=True)
            for client in (java_client, python_client)
        ]
        before = list(pool.map(emit_for, [1] * 4, clients))
        with sqlite_locked(servers[0].data_dir), stopped(postgres):
            during = list(pool.map(emit_for, [OUTAGE_SECONDS] * 4, clients))
        after = list(pool.map(emit_for, [1] * 4, clients))
    assert all(len(sent) > 1 for sent in during)
    for number, (server, secret) in enumerate(zip(servers, secrets, strict=True)):
        wait_for_empty_spool(server, headers=bearer(secret))
        sent = [run_id for phase in (before, during, after) for ids in phase[2 * number :][:2] for run_id in ids]
        stored = [json.loads(line)["run"]["runId"] for line in server.cli("export").stdout.splitlines()]
        assert sorted(stored) == sorted(sent)
