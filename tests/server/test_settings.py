import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from lineage_viewer.config import environment
from tests.support.server import MANAGE, ROOT, run_cli


def test_the_docs_list_exactly_the_variables_that_are_read():
    sources = [path.read_text() for folder in ("lineage_viewer", "graphapp") for path in (ROOT / folder).rglob("*.py")]
    read = set(re.findall(r"""["'](LINEAGE_[A-Z_]+)["']""", "".join(sources)))
    docs = "".join((ROOT / "docs" / name).read_text() for name in ("settings.md", "kafka.md"))
    documented = set(re.findall(r"^\| `(LINEAGE_[A-Z_]+)…?` \|", docs, re.MULTILINE))
    assert "LINEAGE_DATA_DIR" in read
    assert read == documented


@pytest.mark.django_db
def test_the_tests_run_on_the_database_asked_for(pytestconfig):
    on_postgres = pytestconfig.getoption("--postgres")
    with connection.cursor() as cursor:
        cursor.execute("SHOW synchronous_commit" if on_postgres else "PRAGMA journal_mode")
        assert cursor.fetchone() == ("on" if on_postgres else "wal",)


def test_servers_run_on_the_database_asked_for(server, pytestconfig):
    assert (server.data_dir / "lineage.sqlite3").exists() != pytestconfig.getoption("--postgres")


def test_racing_starts_agree_on_one_private_key(tmp_path):
    folder = tmp_path / "not" / "yet"
    with ThreadPoolExecutor(8) as pool:
        (key,) = set(pool.map(environment.secret_key, [folder] * 8))
    assert len(key) >= 50
    assert stat.S_IMODE((folder / "secret-key").stat().st_mode) == 0o600
    assert environment.secret_key(tmp_path / "other") != key


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ImproperlyConfigured, match=r"file/data.*LINEAGE_DATA_DIR"):
        environment.secret_key(tmp_path / "file" / "data")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LINEAGE_PUBLIC_URL", "https://me:hunter2@example.com"),
        ("LINEAGE_AUTH", "yes"),
        ("LINEAGE_MAX_EVENT_MB", "64MB"),
        ("LINEAGE_MAX_NESTING", "0"),
        ("LINEAGE_DATABASE_URL", "mysql://me:hunter2@localhost/lineage"),
        ("LINEAGE_DATABASE_URL", "postgres://me:hunter2@localhost:port/lineage"),
        ("LINEAGE_DATABASE_URL", "sqlite://:memory:"),
        ("LINEAGE_BROKER_URL", "hunter2@localhost:6379"),
    ],
)
def test_a_bad_value_stops_the_command_with_one_line(tmp_path, name, value):
    result = run_cli("serve", "--port", "0", data_dir=tmp_path, env={name: value})
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert name in line
    assert "hunter2" not in line


def test_a_missing_driver_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setenv("LINEAGE_DATABASE_URL", "postgresql://localhost/lineage")
    monkeypatch.setattr(environment, "find_spec", lambda module: None)
    with pytest.raises(ImproperlyConfigured, match="'postgres' extra"):
        environment.database(tmp_path, 3)


def test_limits_come_from_the_environment_and_debug_is_off(tmp_path):
    env = {"LINEAGE_MAX_EVENT_MB": "2", "LINEAGE_MAX_REQUEST_MB": "3", "LINEAGE_MAX_NESTING": "9"}
    show = "from django.conf import settings; print(settings.DEBUG, settings.LINEAGE_LIMITS)"
    result = run_cli("shell", "-v0", "-c", show, program=MANAGE, data_dir=tmp_path, env=env)
    assert result.stdout == "False Limits(event_bytes=2097152, request_bytes=3145728, nesting=9)\n"
