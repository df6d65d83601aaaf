import pytest

from tests.support.server import run_cli


@pytest.mark.processes
def test_the_repair_resolves_the_bad_load_in_a_running_demo(start_server, tmp_path):
    assert "nothing to repair yet" in run_cli("demo", "--repair", data_dir=tmp_path).stderr
    demo = start_server(command=("demo", "--port", "0"), data_dir=tmp_path)
    load = demo.get("/api/v1/incidents?state=open").json()["incidents"][0]
    assert load["cause"]["kind"] == "row_count"
    assert " new, 0 duplicate, 0 rejected" in run_cli("demo", "--repair", data_dir=tmp_path).stdout
    assert demo.get(f"/api/v1/incidents/{load['id']}").json()["state"] == "resolved"
