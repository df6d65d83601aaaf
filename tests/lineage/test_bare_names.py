"""A bare name stands for the one dataset or job that it can mean."""

import pytest

from tests.support.access import token_client
from tests.support.commands import run_command
from tests.support.events import ingest


def write(job, namespace, name):
    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-01T00:00:00Z",
        "run": {"runId": f"{job}-run"},
        "job": {"namespace": "etl", "name": job},
        "outputs": [{"namespace": namespace, "name": name}],
    }


@pytest.fixture(autouse=True)
def _tables(db):
    ingest(
        [
            write("a", "db", "shop.raw.orders"),
            write("b", "dwh", "shop.marts.ORDERS"),
            write("dag.refunds", "db", "shop.raw.refunds"),
            write("dag.copy", "s3://lake", "exports/old_refunds"),
            write("c", "db", "100%"),
        ]
    )


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({"nodeId": "refunds"}, "dataset:db:shop.raw.refunds"),
        ({"nodeId": "Old_Refunds"}, "dataset:s3://lake:exports/old_refunds"),
        ({"nodeId": "marts.orders"}, "dataset:dwh:shop.marts.ORDERS"),
        ({"nodeId": "orders", "namespace": "db"}, "dataset:db:shop.raw.orders"),
        ({"nodeId": "copy"}, "job:etl:dag.copy"),
        ({"nodeId": "100%"}, "dataset:db:100%"),
        ({"nodeId": "%"}, None),
        ({"nodeId": "funds"}, None),
    ],
)
def test_a_name_is_found_by_its_ending(client, asked, found):
    assert client.get("/api/v1/resolve", asked).json().get("nodeId") == found


def test_a_version_can_follow_it(client):
    by_id, by_name = ("dataset:db:shop.raw.refunds@latest", "refunds@latest")
    found = client.get("/api/v1/resolve", {"nodeId": by_name}).json()
    assert found == client.get("/api/v1/resolve", {"nodeId": by_id}).json()
    assert found["nodeId"].startswith(f"{found['plainId']}@")


def test_a_command_lists_what_an_ambiguous_name_can_mean():
    result = run_command("impact", "orders@latest")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[1:] == [
        "  dataset:db:shop.raw.orders@latest (--namespace db)",
        "  dataset:dwh:shop.marts.ORDERS@latest (--namespace dwh)",
    ]


@pytest.mark.usefixtures("required")
def test_a_hidden_table_is_no_candidate():
    reply = token_client("read", "db").get("/api/v1/resolve", {"nodeId": "orders"})
    assert reply.json()["nodeId"] == "dataset:db:shop.raw.orders"
