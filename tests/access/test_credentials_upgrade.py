"""A store that 0.1.0 wrote, in which one database is named with two passwords.

It has a version of each kind, and a note, tag, pin, alias, hiding, declared edge and token under those names.
`known.json` has its tokens and the ids that 0.1.0 gave its versions.
"""

import gzip
import json
import re
import sys
from urllib.parse import quote

import pytest

from tests.support.access import REQUIRED, bearer
from tests.support.events import FIXTURES
from tests.support.server import run_cli

MANAGE = (sys.executable, "manage.py")
KNOWN = json.loads((FIXTURES / "credentials/known.json").read_text())
BARE = "postgres://db.example:5432"
NAMESPACE = f"/api/v1/namespaces/{quote(BARE, safe='')}"
ON_SQLITE = REQUIRED | {"LINEAGE_DATABASE_URL": ""}


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.programs)])
def get(request, start_module_server, tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("upgraded"), ON_SQLITE
    store = folder / ("lineage.sqlite3" if request.param == "sqlite" else "backup.sqlite3")
    store.write_bytes(gzip.decompress((FIXTURES / "credentials/store.sqlite3.gz").read_bytes()))
    if request.param == "postgresql":
        # Migrating alone leaves the rest of the upgrade to the first command on PostgreSQL.
        only_migrate = {"LINEAGE_DATABASE_URL": f"sqlite:///{store}"}
        assert run_cli("migrate", data_dir=folder, env=only_migrate, program=MANAGE).returncode == 0
        env = REQUIRED | {"LINEAGE_DATABASE_URL": request.getfixturevalue("postgres").create_database()}
        copied = run_cli("transfer", "--from", store, data_dir=folder, env=env)
        assert copied.returncode == 0, copied.stderr
    server = start_module_server(data_dir=folder, env=env)

    def get(path, token="admin", **params):
        reply = server.get(path, params=params, headers=bearer(KNOWN["tokens"][token]))
        assert (reply.status_code, "Sesame" in reply.text) == (200, False), (path, params, reply.text)
        return reply

    return get


@pytest.mark.parametrize("old_id", KNOWN["versions"], ids=lambda old_id: old_id.rpartition(":")[2][:16])
def test_the_old_id_of_a_version_finds_it(get, old_id):
    subject, _, version = re.sub(r"etl:Sesame.*?@", "", old_id).rpartition("@")
    for spelling in (old_id, f"{subject}@{version[:8]}"):
        assert f"{subject}@" in get("/api/v1/lineage", nodeId=spelling, depth=0).text


def test_what_people_added_stays_with_the_dataset(get):
    orders = get(f"{NAMESPACE}/datasets/orders").json()
    assert (orders["description"], orders["tags"]) == ("Before the rotation\n\nAfter the rotation", ["PII"])
    assert get(NAMESPACE).json()["description"] == orders["description"]
    assert "scratch" not in get(f"{NAMESPACE}/datasets").text
    _, first = get(f"{NAMESPACE}/datasets/orders/versions").json()["versions"]
    assert f"dataset:{BARE}:orders@{first['version']}" in get("/api/v1/pins").text
    assert [one["rule"]["kind"] for one in get("/api/v1/aliases").json()["aliases"]] == ["dataset"]
    assert f"dataset:{BARE}:feed" in get("/api/v1/lineage", nodeId="dataset:replica:copy").text
    assert f"{BARE},orders" in get("/api/v1/relationships/declared").text
    assert f"datasetField:{BARE}:orders:id" in get("/api/v1/column-lineage", nodeId="dataset:db:totals").text


def test_a_grant_still_holds_and_no_list_has_the_password(get):
    assert get(f"{NAMESPACE}/datasets/orders", "reader").json()["name"] == "orders"
    for page in ("/admin/audit", "/admin/tokens", "/namespaces", "/datasets", "/hidden", "/api/v1/sources"):
        assert BARE in get(page).text, page
