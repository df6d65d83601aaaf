import os
import pty
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.core.management import get_commands

from tests.support.core import COMMANDS
from tests.support.programs import free_port
from tests.support.samples import assert_stored, json_lines, mixed_file, run_event, run_events
from tests.support.server import CLI, MANAGE, ROOT, environment, folder_databases, run_cli


def test_help_lists_every_command_without_loading_django(tmp_path):
    program = (sys.executable, "-X", "importtime", *CLI[1:])
    result = run_cli("--help", program=program, data_dir=tmp_path / "data")
    ours = {name for name, app in get_commands().items() if app in ("graphapp", "lineage_viewer")} - {
        "runserver",
        "createsuperuser",
    }
    assert set(re.findall(r"^    (\w+)\s", result.stdout, re.MULTILINE)) == set(COMMANDS) == ours
    assert "argparse" in result.stderr
    assert "django" not in result.stderr
    assert not (tmp_path / "data").exists()


def test_version_and_an_unknown_command(tmp_path):
    assert re.fullmatch(r"lineage-viewer \d+\.\d+\S*\n", run_cli("--version", data_dir=tmp_path).stdout)
    result = run_cli("srve", data_dir=tmp_path)
    assert result.returncode == 2
    assert "srve" in result.stderr
    assert "serve" in result.stderr


def test_ingest_keeps_the_good_records_and_locates_the_bad(tmp_path):
    file = tmp_path / "mixed.jsonl"
    file.write_bytes(mixed_file())
    result = run_cli("ingest", file, tmp_path / "absent.json", data_dir=tmp_path / "odd #?% folder")
    assert result.returncode == 1
    assert result.stdout == "3 new, 1 duplicate, 3 rejected, 0 skipped, 1 warning\n"
    assert f"rejected: {file}, line 2: inputs: " in result.stderr
    assert f"rejected: {file}, line 3" in result.stderr
    assert f"warning: {file}, line 4: eventTime: " in result.stderr
    assert re.search(r"rejected: .*absent\.json.*No such file", result.stderr)


def test_ingest_and_rebuild_work_beside_a_server(server, tmp_path):
    events = run_events(3)
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "events.log").write_bytes(b"starting up\nINFO:console:" + json_lines(events[:1]))
    result = server.cli("ingest", tmp_path / "folder", "-", input=json_lines(events[1:]).decode(), program=MANAGE)
    assert (result.returncode, result.stdout, result.stderr) == (0, "3 new, 0 duplicate, 0 rejected, 1 skipped\n", "")
    assert server.cli("rebuild").stdout == "Rebuilt the facts from 3 events\n"
    assert server.get("/api/v1/namespaces/shop/datasets/orders").status_code == 200
    assert_stored(server, events)


@pytest.mark.processes
def test_a_terminal_gets_a_progress_bar_and_no_escapes_from_the_input(tmp_path):
    file = tmp_path / "[bold]\x1b[2J.jsonl"
    file.write_bytes(json_lines([run_event(), run_event(inputs="all")]))
    screen, terminal = pty.openpty()
    env = environment(tmp_path, {"TERM": "xterm"})
    with subprocess.Popen([*CLI, "ingest", file], env=env, cwd=ROOT, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while part := os.read(screen, 65536):
                shown += part
    os.close(screen)
    assert b"Importing" in shown
    assert rb"[bold]\x1b[2J.jsonl, line 2" in shown
    assert b"\x1b[2J" not in shown


@pytest.mark.cluster
def test_commands_that_start_together_migrate_once(tmp_path):
    postgres = folder_databases.postgres
    env = {"LINEAGE_DATABASE_URL": postgres.create_database()} if postgres else {}
    text = json_lines(run_events(2)).decode()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: run_cli("ingest", "-", input=text, data_dir=tmp_path, env=env), range(3)))
    assert [result.stderr for result in results] == ["", "", ""]
    assert sum(int(result.stdout.split()[0]) for result in results) == 2


def test_a_database_that_is_down_is_explained(tmp_path):
    env = {"LINEAGE_DATABASE_URL": f"postgresql://me:hunter2@127.0.0.1:{free_port()}/lineage"}
    result = run_cli("rebuild", data_dir=tmp_path, env=env)
    assert result.returncode == 1
    assert "Cannot use the database lineage" in result.stderr
    assert "Traceback" not in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.processes
@pytest.mark.not_on_postgres("it is about SQLite's releases")
def test_a_sqlite_that_is_too_old_for_django_is_explained(tmp_path):
    script = (
        "from django.db.backends.sqlite3.base import DatabaseFeatures as Features;"
        "Features.minimum_database_version = (3, 99);"
        "from lineage_viewer.cli import main; main()"
    )
    result = run_cli("rebuild", data_dir=tmp_path, program=(sys.executable, "-c", script))
    (line,) = result.stderr.splitlines()
    assert (result.returncode, line.endswith("pip install 'django<6.1'")) == (1, True)
