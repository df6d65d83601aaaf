"""With --url, each command that reads prints what it does on the server's own store."""

import pytest

from tests.support.commands import output_of, run_command
from tests.support.events import captured, ingest
from tests.support.programs import free_port

RENTALS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts.fct_rentals"
AT = "2026-12-26"


@pytest.fixture(scope="module")
def shop(start_module_server):
    server = start_module_server(env={"LINEAGE_AUTH": "required"})
    roles = ("admin", "read")
    server.tokens = {role: server.cli("token", "create", role, "--role", role).stdout.strip() for role in roles}
    headers = {"Authorization": f"Bearer {server.tokens['admin']}"}
    server.post("/api/v1/lineage/batch", json=list(captured("dbt-duckdb.jsonl")), headers=headers).raise_for_status()
    return server


@pytest.fixture(autouse=True)
def _same_events_here(db, shop, monkeypatch):
    ingest(captured("dbt-duckdb.jsonl"))
    monkeypatch.setenv("LINEAGE_TOKEN", shop.tokens["admin"])


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("graph fct_rentals@latest", 0),
        ("graph fct_rentals --direction upstream --depth 1 --format json", 0),
        ("graph fct_rentals --format svg --hide-runs --hide stg_* --hide x --theme dark", 0),
        ("graph fct_rentalz", 1),
        ("impact stg_rentals@latest", 0),
        ("impact fct_rentals --field fare_cents --format csv", 0),
        ("impact fct_rentals --format json", 0),
        ("columns fct_rentals@latest --field district", 0),
        ("columns fct_rentals --format json", 0),
        ("columns --tag pii", 0),
        ("check --dataset stg_bikes --sql /dev/null", 2),
        ("diff daily_revenue", 1),
        ("diff daily_revenue --format json", 1),
        ("diff fct_rentals@latest fct_rentals@latest", 0),
        ("diff nothing", 2),
        (f"attention --at {AT}", 0),
        (f"attention --at {AT} --format json", 0),
        (f"incidents --at {AT}", 0),
        (f"incidents --at {AT} --format json", 0),
        ("export", 0),
        (f"export --namespace duckdb://bikeshop.duckdb --namespace nowhere --to {AT}", 0),
        ("export --format csv", 0),
    ],
)
def test_the_output_is_the_same(shop, tune, command, status):
    tune(remote_export_page_rows=7)
    here, there = run_command(*command.split()), run_command(*command.split(), "--url", shop.url)
    assert (there.returncode, there.stdout, there.stderr) == (status, here.stdout, here.stderr)
    assert here.returncode == status
    assert here.stdout or here.stderr


def test_a_check_needs_only_a_read_token_and_links_to_the_server(shop, monkeypatch):
    monkeypatch.setenv("LINEAGE_TOKEN", shop.tokens["read"])
    command = ["check", "--dataset", "stg_bikes", "--sql", "-"]
    here, there = (run_command(*command, *url, input="select 1 as other") for url in ([], ["--url", shop.url]))
    assert (there.returncode, there.stdout) == (1, here.stdout)
    assert (
        f"({shop.url}/graph?" in run_command(*command, "--url", shop.url, "--format=markdown", input="select 1").stdout
    )


def test_the_address_can_come_from_the_environment(shop, monkeypatch):
    monkeypatch.setenv("LINEAGE_URL", shop.url)
    monkeypatch.delenv("LINEAGE_TOKEN")
    refused = run_command("graph", RENTALS)
    assert refused.returncode == 1
    assert "This command sends LINEAGE_TOKEN." in refused.stderr


def test_a_readers_export_says_what_it_lacks(shop, monkeypatch):
    monkeypatch.setenv("LINEAGE_TOKEN", shop.tokens["read"])
    assert "the server withholds secrets" in run_command("export", "--url", shop.url).stderr


def test_diff_cannot_tell_when_the_server_is_away(tune):
    tune(asking_retry_seconds=())
    result = run_command("diff", RENTALS, "--url", f"http://127.0.0.1:{free_port()}")
    assert (result.returncode, "Gave up on" in result.stderr) == (2, True)


def test_the_export_route_pages_through_the_whole_log(client, tune):
    tune(export_page_events=10)
    pages = [client.get("/api/v1/export", {"reveal": "true"})]
    while after := pages[-1].headers.get("Lineage-Next"):
        pages.append(client.get("/api/v1/export", {"reveal": "true", "after": after}))
    assert len(pages) > 3
    assert "".join(page.text for page in pages) == output_of("export")
    assert client.get("/api/v1/export", {"after": "1_x"}).status_code == 400
