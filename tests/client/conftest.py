import pytest

from lineage_viewer import Client
from tests.support.events import captured


@pytest.fixture(scope="module")
def shop(start_module_server):
    """A server with a dbt project's builds, which wants a token."""
    server = start_module_server(env={"LINEAGE_AUTH": "required"})
    roles = {"write": ["write"], "elsewhere": ["read", "--namespace", "elsewhere"]}
    server.tokens = {
        name: server.cli("token", "create", name, "--role", *role).stdout.strip() for name, role in roles.items()
    }
    server.client = Client(server.url, server.tokens["write"])
    server.client.send(captured("dbt-duckdb.jsonl"))
    return server
