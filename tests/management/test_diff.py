"""`lineage-viewer diff`, as a deploy gate runs it."""

import json

import pytest

from tests.support.commands import run_command
from tests.support.events import captured, ingest
from tests.support.server import run_cli

MARTS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts."


@pytest.fixture
def diff(db):
    ingest(captured("dbt-duckdb.jsonl"))
    return lambda *arguments: run_command("diff", *arguments)


def test_a_change_is_listed_and_exits_with_1(diff):
    result = diff(f"{MARTS}monthly_revenue")
    assert (result.returncode, result.stderr) == (1, "")
    assert "(2 runs upstream)\n  sql_changed: " in result.stdout
    assert "+        s.district\n" in result.stdout
    assert result.stdout.endswith("3 changes.\n")


def test_no_change_exits_with_0(diff):
    result = diff(f"{MARTS}fct_rentals@latest", f"{MARTS}fct_rentals", "--format", "json")
    assert (result.returncode, json.loads(result.stdout)["changes"]) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([f"{MARTS}monthly_revenu"], "Did you mean"),
        ([f"{MARTS}monthly_revenue", "--from-at", "soon"], "--from-at: 'soon' is not a time"),
        ([f"{MARTS}monthly_revenue", "--max-nodes", "2"], "Raise --max-nodes"),
    ],
)
def test_trouble_exits_with_2(diff, arguments, message):
    result = diff(*arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("url", ["sqlite:///{broken}", "nonsense"])
def test_a_database_that_cannot_be_used_exits_with_2(tmp_path, url):
    broken = tmp_path / "broken.db"
    broken.write_text("This is no database. " * 100)
    result = run_cli("diff", "run:r1", data_dir=tmp_path, env={"LINEAGE_DATABASE_URL": url.format(broken=broken)})
    assert result.returncode == 2
    assert "Error: " in result.stderr
    assert "Traceback" not in result.stderr
