import json
import re
import uuid

from openlineage.client import OpenLineageClient, event_v2

from tests.support.events import at
from tests.support.fake_servers import serving
from tests.support.server import ROOT


def test_the_documented_settings_reach_every_server_although_one_refuses(start_server, tmp_path, monkeypatch):
    server = start_server(env={"LINEAGE_AUTH": "required"})
    token = server.cli("token", "create", "producer", "--role", "write").stdout.strip()
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/sending-events.md").read_text(), re.DOTALL)
    (config,) = [block for block in blocks if "type: composite" in block]
    run_id, received = str(uuid.uuid4()), {}

    def catalog(request):
        received[request.path] = request.headers["Authorization"], json.loads(request.body)["run"]["runId"]
        return (400 if "OPENMETADATA" in request.headers["Authorization"] else 200), {}, {}

    with serving(catalog) as catalog_url:
        config = re.sub(r"http://\S+", lambda url: server.url if url[0].endswith(":8000") else catalog_url, config)
        (tmp_path / "openlineage.yml").write_text(config.replace("LINEAGE_VIEWER_TOKEN", token))
        monkeypatch.setenv("OPENLINEAGE_CONFIG", str(tmp_path / "openlineage.yml"))
        run, job = event_v2.Run(run_id), event_v2.Job("etl", "load")
        start = event_v2.RunEvent(
            eventType=event_v2.RunState.START, eventTime=at(1), run=run, job=job, producer="urn:t"
        )
        OpenLineageClient().emit(start)

    assert received == {
        "/api/v1/openlineage/lineage": ("Bearer OPENMETADATA_TOKEN", run_id),
        "/openapi/openlineage/api/v1/lineage": ("Bearer DATAHUB_TOKEN", run_id),
    }
    assert server.get(f"/api/v1/jobs/runs/{run_id}", headers={"Authorization": f"Bearer {token}"}).status_code == 200
