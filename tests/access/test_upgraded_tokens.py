"""A token of release 0.1.0 goes on writing what its jobs wrote, and loses no event that writes anything else."""

import pytest

from tests.support.access import REQUIRED, bearer
from tests.support.events import dataset
from tests.support.samples import json_lines, run_event
from tests.support.server import MANAGE, run_cli


def writing(job_namespace, *names):
    return run_event(job_namespace, outputs=[dataset(name, namespace) for namespace, name in names])


@pytest.mark.processes
def test_it_gets_outputs_for_its_own_schemas(start_server, tmp_path):
    history = [
        writing("shop", ("db", "shop.orders"), ("db", "mart.sales"), ("lake", "events/dt=1")),
        writing("hr", ("db", "hr.pay"), ("db", "mart.staff")),
    ]
    assert run_cli("ingest", "-", data_dir=tmp_path, input=json_lines(history).decode()).returncode == 0
    secret = run_cli("token", "create", "shop", "--role", "write", "--namespace", "shop", data_dir=tmp_path).stdout
    back = run_cli("migrate", "graphapp", "0001", data_dir=tmp_path, program=MANAGE)
    assert back.returncode == 0, back.stderr

    server = start_server(data_dir=tmp_path, env=REQUIRED)

    def status(*name):
        return server.post("/api/v1/lineage", json=writing("shop", name), headers=bearer(secret)).status_code

    allowed = [("db", "shop.orders"), ("db", "shop.new"), ("db", "mart.sales"), ("lake", "events/dt=2")]
    assert [status(*name) for name in allowed] == [201] * 4
    assert [status("db", name) for name in ("hr.pay", "mart.staff", "mart.new")] == [403] * 3
    assert server.get("/api/v1/namespaces/db/datasets/shop.orders", headers=bearer(secret)).status_code == 404
