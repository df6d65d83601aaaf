"""`consume` and `serve` read a real Kafka broker, and the store ends up as it would from a file."""

import json
import re
import signal
import uuid
from contextlib import ExitStack
from datetime import UTC, date, datetime
from itertools import islice

import pytest
import requests
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState

from tests.support.core import generate_events
from tests.support.java import java_emitter
from tests.support.kafka import PASSWORD, USER, Kafka
from tests.support.outages import stopped
from tests.support.programs import certify_localhost, wait_until
from tests.support.samples import json_lines, run_event, run_events
from tests.support.server import Process, run_cli

pytestmark = pytest.mark.not_on_postgres("the test of failures starts its own")

QUICK_TO_REBALANCE = {
    "LINEAGE_KAFKA_OPTION_SESSION_TIMEOUT_MS": "4000",
    "LINEAGE_KAFKA_OPTION_HEARTBEAT_INTERVAL_MS": "300",
    "LINEAGE_KAFKA_OPTION_RECONNECT_BACKOFF_MAX_MS": "500",
}


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    key, certificate = certify_localhost(folder)
    (folder / "both.pem").write_text(key.read_text() + certificate.read_text())
    broker = Kafka(folder, pem=folder / "both.pem")
    broker.certificate = certificate
    yield broker
    broker.stop()


def reading(kafka, topic, **more):
    return {"LINEAGE_KAFKA_SERVERS": kafka.servers, "LINEAGE_KAFKA_TOPICS": topic, **more}


def catch_up(data_dir, env):
    result = run_cli("consume", "--until-caught-up", data_dir=data_dir, env=env)
    assert result.returncode == 0, result.stderr
    return result


def summary(result):
    return result.stdout.splitlines()[-1]


def metric(server, name):
    found = re.search(rf"\n{name} (\S+)\n", server.get("/metrics").text)
    return found and float(found[1])


def test_serve_takes_what_both_clients_kafka_transports_send(kafka, start_server, tmp_path):
    topic, ids = kafka.new_topic(), [str(uuid.uuid4()) for _ in range(2)]
    server = start_server(env=reading(kafka, topic))
    transport = {"type": "kafka", "topic": topic, "config": {"bootstrap.servers": kafka.servers}}
    now = datetime.now(UTC).isoformat()
    event = RunEvent(eventType=RunState.COMPLETE, eventTime=now, run=Run(ids[0]), job=Job("shop", "python"))
    OpenLineageClient(config={"transport": transport}).emit(event)
    serializer = "org.apache.kafka.common.serialization.StringSerializer"
    properties = {"bootstrap.servers": kafka.servers, "key.serializer": serializer, "value.serializer": serializer}
    settings = tmp_path / "openlineage.yml"
    settings.write_text(json.dumps({"transport": {"type": "kafka", "topicName": topic, "properties": properties}}))
    with java_emitter({"OPENLINEAGE_CONFIG": str(settings)}) as emit:
        emit(ids[1])
        wait_until(lambda: all(server.get(f"/api/v1/jobs/runs/{one}").ok for one in ids), "both runs are stored")
    wait_until(lambda: metric(server, "lineage_kafka_lag") == 0, "there is no lag")


def test_a_bad_message_is_reported_and_kept_and_blocks_nothing(kafka, start_server, tmp_path):
    topic, (first, second, third) = kafka.new_topic(1), map(json.dumps, run_events(3))
    avro, nameless = b"\x00\x00\x00\x00\x07avro", '{"eventType": "START", "job": 5, "password": "s3cret"}'
    kafka.produce(topic, [first, avro, None, nameless, f"[{second}, 7]", third, first])
    result = catch_up(tmp_path, reading(kafka, topic))
    assert summary(result) == "3 new, 1 duplicate, 3 rejected"
    assert re.findall(rf"topic {topic}, partition 0, offset (\d)", result.stderr) == ["1", "3", "4"]

    server, browser = start_server(data_dir=tmp_path), requests.Session()
    page = browser.get(f"{server.url}/admin/kafka").text
    assert "3 Kafka messages were rejected" in page
    assert "s3cret" not in page + result.stderr
    form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    kept = {
        browser.post(f"{server.url}/admin/kafka", form | {"download": key}).content
        for key in re.findall(r'name="download" value="(\S+)"', page)
    }
    assert kept == {avro, nameless.encode(), f"[{second}, 7]".encode()}
    assert server.cli("erase", "namespace", "shop", "--yes").returncode == 0
    assert metric(server, "lineage_kafka_rejected") == 2
    discard = {"discard": re.search(r'name="discard" value="(\d+)"', page)[1]}
    assert "None is kept." in browser.post(f"{server.url}/admin/kafka", form | discard).text


def test_a_token_limits_what_the_consumer_stores(kafka, tmp_path):
    topic = kafka.new_topic()
    kafka.produce(topic, map(json.dumps, [run_event("shop"), run_event("payroll")]))
    places = ("--namespace", "shop", "--outputs", run_event()["outputs"][0]["namespace"])
    token = run_cli("token", "create", "kafka", "--role", "write", *places, data_dir=tmp_path).stdout.strip()
    result = catch_up(tmp_path, reading(kafka, topic, LINEAGE_KAFKA_TOKEN=token))
    assert summary(result) == "1 new, 0 duplicate, 1 rejected"
    assert "this needs the write role" in result.stderr
    run_cli("token", "revoke", "kafka", data_dir=tmp_path)
    refused = run_cli("consume", data_dir=tmp_path, env=reading(kafka, topic, LINEAGE_KAFKA_TOKEN=token))
    assert (refused.returncode, "LINEAGE_KAFKA_TOKEN: The token is revoked." in refused.stderr) == (1, True)


def test_tls_and_sasl_work_and_their_secrets_reach_no_log(kafka, tmp_path):
    topic = kafka.new_topic()
    kafka.produce(topic, [json.dumps(run_event())])
    options = {
        "SECURITY_PROTOCOL": "SASL_SSL",
        "SSL_CA_LOCATION": str(kafka.certificate),
        "SASL_MECHANISM": "PLAIN",
        "SASL_USERNAME": USER,
        "SASL_PASSWORD": PASSWORD,
        "DEBUG": "conf,security,broker",
    }
    env = {f"LINEAGE_KAFKA_OPTION_{name}": value for name, value in options.items()} | {"LINEAGE_LOG_LEVEL": "debug"}
    env |= reading(kafka, topic) | {"LINEAGE_KAFKA_SERVERS": kafka.secured}
    result = catch_up(tmp_path, env)
    assert summary(result) == "1 new, 0 duplicate, 0 rejected"
    assert "sasl.password" in result.stderr
    assert PASSWORD not in result.stderr + result.stdout
    wrong = Process("consume", data_dir=tmp_path, env=env | {"LINEAGE_KAFKA_OPTION_SASL_PASSWORD": "mistaken"})
    wrong.wait_for_output("WARNING.*Authentication failed")
    assert (wrong.stop(), "mistaken" in wrong.output) == (0, False)


def test_each_store_gets_every_event_even_after_a_restore(kafka, tmp_path):
    topic, events = kafka.new_topic(), [json.dumps(event) for event in run_events(30)]
    env, first, second, restored = reading(kafka, topic), *(tmp_path / name for name in "abc")
    kafka.produce(topic, events[:10])
    assert summary(catch_up(first, env)) == "10 new, 0 duplicate, 0 rejected"
    assert run_cli("backup", tmp_path / "backup", data_dir=first).returncode == 0
    kafka.produce(topic, events[10:])
    original = catch_up(first, env)
    assert summary(original) == "20 new, 0 duplicate, 0 rejected"
    assert summary(catch_up(second, env)) == "30 new, 0 duplicate, 0 rejected"
    assert run_cli("transfer", "--from", tmp_path / "backup", data_dir=restored).returncode == 0
    copy = catch_up(restored, env)
    assert summary(copy) == "20 new, 0 duplicate, 0 rejected"
    # Side by side in one group, each would get only some partitions.
    assert len({re.search(r"in the group (\S+)", result.stdout)[1] for result in (original, copy)}) == 2


def test_through_kills_rebalances_and_outages_the_store_ends_as_from_a_file(kafka, postgres, tmp_path):
    topic, group = kafka.new_topic(), "shared"
    events = list(islice(generate_events(date(2026, 3, 31)), 1500))
    parts = iter([json.dumps(event) for event in events[start::5]] for start in range(5))
    env = reading(kafka, topic, LINEAGE_KAFKA_GROUP=group, LINEAGE_DATABASE_URL=postgres.create_store())

    def wait_for_committed(count):
        wait_until(lambda: kafka.committed(group, topic) == count, f"{count} messages are committed")

    with ExitStack() as running:

        def start():
            consumer = Process("consume", data_dir=tmp_path / "kafka", env=env | QUICK_TO_REBALANCE)
            running.callback(lambda: print(consumer.stop(signal.SIGKILL), consumer.output))
            consumer.wait_for_output("Reading")
            return consumer

        first = start()
        kafka.produce(topic, next(parts))
        wait_for_committed(300)
        with stopped(postgres):
            kafka.produce(topic, next(parts))
            first.wait_for_output("The consumer waits")
            assert kafka.committed(group, topic) == 300
            first.stop(signal.SIGKILL)  # with messages in hand
        second, third = start(), start()
        kafka.produce(topic, next(parts))
        wait_for_committed(900)
        kafka.stop()
        kafka.start()
        kafka.produce(topic, next(parts))
        wait_for_committed(1200)
        assert second.stop(signal.SIGTERM) == 0
        with stopped(postgres):
            kafka.produce(topic, next(parts))
            third.wait_for_output("The consumer waits")
        wait_for_committed(1500)

    (tmp_path / "events.jsonl").write_bytes(json_lines(events))
    run_cli("ingest", tmp_path / "events.jsonl", data_dir=tmp_path / "file")
    for question in (["export"], ["export", "--format", "csv"], ["graph", "daily_revenue@latest", "--format", "json"]):
        from_file = run_cli(*question, data_dir=tmp_path / "file").stdout
        from_kafka = run_cli(*question, data_dir=tmp_path / "kafka", env=env).stdout
        assert from_file
        assert from_kafka == from_file
