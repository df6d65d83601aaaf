"""The `columns`, `impact` and `attention` commands, as a user runs them."""

import csv
import io
import json

import pytest

from tests.support.commands import run_command
from tests.support.events import captured, ingest

RENTALS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts.fct_rentals"


@pytest.fixture(autouse=True)
def _dbt_builds(db):
    ingest(captured("dbt-duckdb.jsonl"))


def test_impact_lists_what_was_reached_and_then_the_reruns_in_order():
    stale = json.loads(run_command("attention", "--format", "json").stdout)["stale"]
    text = run_command("impact", stale[0]["builtFromId"]).stdout
    assert text.startswith(f"{stale[0]['builtFromId']} (replaced)\n\nAffected: 4\n")
    assert [line.split(".")[4] for line in text.partition("in this order:\n")[2].splitlines()] == [
        "daily_revenue",
        "monthly_revenue",
    ]


def test_impact_of_a_column_as_csv():
    rows = csv.DictReader(
        io.StringIO(run_command("impact", RENTALS, "--field", "fare_cents", "--format", "csv").stdout)
    )
    assert {"name": "bikeshop.main_marts.daily_revenue", "fields": "revenue_cents"}.items() <= next(rows).items()


def test_an_unknown_node_is_an_error_with_suggestions():
    result = run_command("impact", RENTALS[:-1])
    assert (result.returncode, result.stdout) == (1, "")
    assert f"Did you mean:\n  {RENTALS}" in result.stderr


def test_attention_has_a_line_for_each_problem():
    lines = run_command("attention", "--at", "2026-12-26").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["failed", "tests", "schema", "stale", "stale"]
    assert run_command("attention", "--at", "2026-01-01").stdout == "Nothing needs attention.\n"


def test_columns_prints_a_tree_in_both_directions():
    lines = run_command("columns", RENTALS, "--field", "fare_cents").stdout.splitlines()
    assert lines[0].endswith("of bikeshop.main_marts.fct_rentals")
    assert any(line.startswith("  ← cents_per_minute") for line in lines)
    assert any(line.startswith("    → revenue_cents") and "monthly_revenue" in line for line in lines)
