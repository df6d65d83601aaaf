"""`lineage-viewer diff`, as a deploy gate runs it."""

import json

import pytest

from tests.support.events import FIXTURES
from tests.support.server import run_cli

MARTS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts."


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    assert run_cli("ingest", FIXTURES / "dbt-duckdb.jsonl", data_dir=store).returncode == 0
    return lambda *arguments, **options: run_cli("diff", *arguments, data_dir=store, **options)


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
def test_a_database_that_cannot_be_used_exits_with_2(diff, tmp_path, url):
    broken = tmp_path / "broken.db"
    broken.write_text("This is no database. " * 100)
    result = diff("run:r1", env={"LINEAGE_DATABASE_URL": url.format(broken=broken)})
    assert result.returncode == 2
    assert "Error: " in result.stderr
    assert "Traceback" not in result.stderr
