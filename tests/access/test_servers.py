"""Real servers that ask for a login, and the real clients that send them tokens."""

import logging
import re
import socket
import sys

import pytest
import requests
from marquez_client import MarquezClient
from marquez_client.errors import APIError
from marquez_client.models import JobType
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from openlineage.client.uuid import generate_new_uuid
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.trace import SpanKind

from tests.support.access import PASSWORD, REQUIRED, bearer, submit_login
from tests.support.commands import run_command
from tests.support.core import Redact
from tests.support.postgres import Postgres
from tests.support.programs import PATIENCE_SECONDS, free_port, wait_until
from tests.support.samples import json_lines, run_event
from tests.support.server import MANAGE, Process, run_cli


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server(env=REQUIRED)


@pytest.fixture(scope="module")
def token(server):
    printed = server.cli("token", "create", "shop", "--role", "write", "--namespace", "shop").stdout
    assert re.fullmatch(r"\w+\n", printed)
    return printed.strip()


@pytest.fixture
def marquez(server, monkeypatch):
    def client_with(secret):
        # All of a process's clients share these, and with them the newest one's token.
        monkeypatch.setattr("marquez_client.client._HEADERS", {})
        return MarquezClient(server.url, api_key=secret)

    return client_with


def test_the_first_start_says_how_to_get_in(server):
    assert "lineage-viewer user create NAME --role admin" in server.output


def test_the_openlineage_client(server, token, marquez, monkeypatch):
    def emit(namespace):
        run, job = Run(str(generate_new_uuid())), Job(namespace, "by_client")
        OpenLineageClient().emit(RunEvent(eventType=RunState.START, eventTime="2026-03-01T00:00:00Z", run=run, job=job))

    monkeypatch.setenv("OPENLINEAGE_URL", server.url)
    with pytest.raises(requests.HTTPError, match="401"):
        emit("shop")
    monkeypatch.setenv("OPENLINEAGE_API_KEY", token)
    emit("shop")
    with pytest.raises(requests.HTTPError, match="403"):
        emit("hr")
    assert marquez(token).get_job("shop", "by_client")["latestRun"]["state"] == "RUNNING"


@pytest.mark.filterwarnings("ignore:.* is deprecated as of")
def test_the_marquez_client_writes_only_where_its_token_may(server, token, marquez):
    everywhere = server.cli("token", "create", "all", "--role", "write").stdout.strip()
    for secret, namespace in [(token, "shop"), (everywhere, "hr")]:
        marquez(secret).create_namespace(namespace, "owner")
        marquez(secret).create_job(namespace, "declared", JobType.BATCH)
    theirs = marquez(everywhere).create_job_run("hr", "declared")["id"]
    for refused in (
        lambda: marquez(None).list_namespaces(),
        lambda: marquez(token).create_job("hr", "intruder", JobType.BATCH),
        lambda: marquez(token).mark_job_run_as_failed(theirs),
    ):
        with pytest.raises(APIError):
            refused()
    assert [job["name"] for job in marquez(everywhere).list_jobs("hr")["jobs"]] == ["declared"]
    ours = marquez(token).create_job_run("shop", "declared", run_id=theirs)["id"]  # another run, of the same id
    assert marquez(token).mark_job_run_as_failed(ours)["state"] == "FAILED"
    assert [run["state"] for run in marquez(everywhere).list_job_runs("hr", "declared")["runs"]] == ["NEW"]


def test_the_otlp_exporter(server, token, monkeypatch):
    def is_accepted(namespace):
        traces = TracerProvider(resource=Resource.create({"service.name": "web", "service.namespace": namespace}))
        span = traces.get_tracer("test").start_span("GET /", kind=SpanKind.SERVER)
        span.end()
        exporter = OTLPSpanExporter(f"{server.url}/v1/traces", timeout=PATIENCE_SECONDS)
        return exporter.export([span]) is SpanExportResult.SUCCESS

    assert not is_accepted("shop")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{token}")
    assert (is_accepted("shop"), is_accepted("hr")) == (True, False)


def test_ingest_sends_the_token_and_never_prints_it(server, token, monkeypatch):
    def send(secret):
        events = json_lines([run_event(), run_event("hr")]).decode()
        monkeypatch.setenv("LINEAGE_TOKEN", secret)
        result = run_command("ingest", "-", "--url", server.url, input=events)
        assert token[-64:] not in result.stdout + result.stderr + server.output
        return result.stdout + result.stderr

    assert re.search(r"1 new, 0 duplicate, 1 rejected.*line 2: job: this needs the write", send(token), re.DOTALL)
    assert re.search(r"401.*LINEAGE_TOKEN", send(f"{token}0"))
    assert "a character that no token has" in send(f"{token}\nx")


@pytest.mark.parametrize(("path", "status"), [("/api/v1/uploads", 401), ("/api/v1/lineage", 401), ("/login", 413)])
def test_a_stranger_is_refused_before_a_large_body_is_read(server, path, status):
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), PATIENCE_SECONDS) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 200000000\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_a_large_body_needs_no_more_than_a_token(server, token):
    def post(**options):
        return server.post("/api/v1/lineage", data=iter([b" " * 5_000_000, json_lines([run_event()])]), **options)

    assert (post().status_code, post(headers=bearer(token)).status_code) == (401, 201)


def test_under_another_asgi_server_it_is_closed(server, token):
    port = free_port()
    program = (sys.executable, "-m", "uvicorn", "lineage_viewer.asgi:application", "--lifespan", "off")
    other = Process("--port", port, data_dir=server.data_dir, program=program)

    def status(**options):
        return requests.get(f"http://127.0.0.1:{port}/api/v1/jobs", timeout=PATIENCE_SECONDS, **options).status_code

    try:
        other.wait_for_output("running on")
        assert (status(), status(headers=bearer(token))) == (401, 200)
    finally:
        other.stop()


@pytest.mark.cluster
def test_servers_that_share_only_a_database(start_server, request):
    postgres = Postgres()
    request.addfinalizer(postgres.close)
    url = re.sub(r"://([^:@]+)@", r"://\1:hunter2@", postgres.create_database())
    assert "hunter2" in url
    env = REQUIRED | {"LINEAGE_DATABASE_URL": url, "LINEAGE_BROKER_URL": f"redis://:hunter2@127.0.0.1:{free_port()}"}
    first, second = start_server(env=env), start_server(env=env)
    first.cli("user", "create", "ada", "--role", "admin", input=PASSWORD).check_returncode()
    token = first.cli("token", "create", "ci", "--role", "write").stdout.strip()

    def post_to_each():
        return {
            one.post("/api/v1/lineage", json=run_event(), headers=bearer(token)).status_code for one in (first, second)
        }

    person = requests.Session()
    assert submit_login(person, first.url, "ada", PASSWORD).status_code == 302
    assert ">ada<" in person.get(f"{second.url}/jobs").text
    guesses = [submit_login(requests.Session(), one.url, PASSWORD, "x").status_code for one in (first, second) * 3]
    assert guesses == [200] * 5 + [429]
    assert first.post("/api/v1/uploads", files={"file": b"{}"}, headers=bearer(token)).status_code == 503

    postgres.stop()
    assert post_to_each() == {202}  # spooled, since both know the token
    assert person.get(f"{second.url}/jobs").status_code == 503
    failed = first.cli("token", "list")
    assert "Cannot use the database" in failed.stderr
    postgres.start()
    wait_until(lambda: post_to_each() == {201}, "both servers are back")
    assert ">ada<" in person.get(f"{second.url}/jobs").text

    first.cli("token", "revoke", "ci").check_returncode()
    assert post_to_each() == {401}
    worker = Process("worker", data_dir=first.data_dir, env=env)
    request.addfinalizer(worker.process.kill)
    worker.wait_for_output("Cannot connect")
    printed = first.output + second.output + worker.output + failed.stderr
    assert "A login from '127.0.0.1' failed" in printed
    assert not re.search(f"hunter2|{PASSWORD}|{token[-64:]}|{person.cookies['lineage_session']}", printed)


def test_a_secret_that_a_library_logs_is_masked(token):
    try:
        raise OSError(f"cannot reach amqp://me:hun@ter2@broker/ with {token}")
    except OSError:
        record = logging.LogRecord("lib", logging.ERROR, "", 0, "%s", ("host=db password=hunter2",), sys.exc_info())
    Redact().filter(record)
    text = logging.Formatter().format(record)
    assert text.startswith("host=db password=***\n")
    assert text.endswith(f"amqp://me:***@broker/ with {token[:17]}***")


@pytest.mark.processes
def test_the_deployment_check_is_clean_behind_a_tls_proxy(tmp_path):
    def check(**env):
        return run_cli("check", "--deploy", "--fail-level", "WARNING", program=MANAGE, data_dir=tmp_path, env=env)

    clean = check(LINEAGE_PUBLIC_URL="https://example.com/lineage")
    assert (clean.returncode, clean.stderr) == (0, "")
    assert "SECURE_SSL_REDIRECT" in check().stderr
