"""The two promises: programs written against a release keep working, and its store opens whole."""

import gzip
import json

import pytest
import requests

from tests.promises import breaks, interface, openapi, sample_store
from tests.promises.release import RELEASES, read_lines
from tests.support.access import PASSWORD, bearer, submit_login
from tests.support.answers import get
from tests.support.samples import run_event
from tests.support.server import ROOT, run_cli

pytestmark = pytest.mark.skipif(not RELEASES.is_dir(), reason="no release is recorded yet: run `make promises`")


@pytest.fixture(params=sorted(RELEASES.glob("*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.mark.django_db
def test_the_api_has_only_grown(release):
    released = json.loads((release / "openapi.json").read_text())
    found = breaks.in_interface(openapi.places_in(released), openapi.places_in(get("schema")))
    assert breaks.without_upgrade_step(found, (ROOT / "CHANGELOG.md").read_text()) == []


def test_commands_settings_pages_python_names_and_migrations_have_only_grown(release):
    found = breaks.in_interface(dict(read_lines(release / "interface.jsonl")), interface.current())
    assert breaks.without_upgrade_step(found, (ROOT / "CHANGELOG.md").read_text()) == []


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_its_store_gives_the_same_replies_before_and_after_a_rebuild(
    release, database, start_server, tmp_path, request
):
    env = sample_store.SETTINGS | {"LINEAGE_DATABASE_URL": ""}
    store = tmp_path / ("lineage.sqlite3" if database == "sqlite" else "backup.sqlite3")
    store.write_bytes(gzip.decompress((release / "store.sqlite3.gz").read_bytes()))
    if database == "postgresql":
        env["LINEAGE_DATABASE_URL"] = request.getfixturevalue("postgres").create_database()
        sample_store.succeed(run_cli("transfer", "--from", store, data_dir=tmp_path, env=env))
    server = start_server(data_dir=tmp_path, env=env)
    (tokens,) = read_lines(release / "tokens.json")

    def changes():
        found = []
        for released in read_lines(release / "replies.jsonl"):
            path = released.pop("path")
            if release.name == "0.1.0" and "/column-lineage?" in path:
                path += "&fromSql=false"  # the changelog's upgrade step
            reply = sample_store.ask(server, tokens[released.pop("caller")], path)
            found += breaks.in_reply(released, reply, path)
        return found

    assert changes() == []
    sample_store.succeed(server.cli("rebuild"))
    assert changes() == []
    with requests.Session() as session:
        assert submit_login(session, server.url, sample_store.USER, PASSWORD).status_code == 302
    assert server.post("/api/v1/lineage", json=run_event(), headers=bearer(tokens["admin"])).status_code == 201
