"""The diff names the columns whose logic changed, and can keep to what reaches one column."""

import pytest

from tests.support.answers import get
from tests.support.commands import run_command
from tests.support.events import dataset, ingest, run
from tests.support.pages import Page
from tests.support.sql_runs import sql_run

pytestmark = pytest.mark.django_db

STAGE = "select id, x as p, y as q from raw"


def build(minute, stage=STAGE, columns=("id", "x", "y"), rows=100):
    ingest(
        run(f"load{minute}", "load", minute, minute + 1, [], [dataset("raw", columns=list(columns), rows=rows)]),
        sql_run(f"stage{minute}", minute + 2, stage, ["raw"], ["stg"], job="stage"),
        sql_run(f"mart{minute}", minute + 4, "select p * 2 as dp, q from stg", ["stg"], ["mart"], job="mart"),
    )


def kinds(field):
    return [change["kind"] for change in get("diff", to="mart", field=field)["changes"]]


@pytest.mark.parametrize(
    ("stage", "columns", "said", "reaches"),
    [
        ("select id, x + 1 as p, y as q from raw", ["p"], "The logic of p changed", {"dp"}),
        ("with r as (select * from raw) select r.id, (x) p, y q from r", [], "No column's logic changed", set()),
        (f"{STAGE} where id > 0", None, "It may bear on every column", {"dp", "q"}),
        ("selec nothing", None, "It may bear on every column", {"dp", "q"}),
    ],
)
def test_a_change_of_sql_names_its_columns_and_reaches_only_those_made_from_them(stage, columns, said, reaches):
    build(0)
    build(10, stage)
    (change,) = get("diff", to="mart")["changes"]
    assert change["columns"] == columns
    assert said in run_command("diff", "mart").stdout
    assert {field for field in ("dp", "q") if kinds(field)} == reaches


def test_a_change_of_rows_reaches_every_column_and_an_unused_column_none():
    build(0)
    build(10, columns=("id", "x", "y", "extra"), rows=5)
    assert kinds("q") == ["volume_changed"]
    assert get("diff", to="mart", field="q")["leftOut"] == 1
    assert "1 change cannot reach q" in run_command("diff", "mart", "--field", "q").stdout


def test_the_changes_tab_names_the_columns_and_keeps_to_a_traced_one(client):
    build(0)
    build(10, "select id, x + 1 as p, y as q from raw")
    asked = {"nodeId": "dataset:db:mart", "tab": "changes"}
    assert "The logic of p changed." in Page(client, "/dataset", **asked).text
    assert "1 change cannot reach the column q" in Page(client, "/dataset", **asked, field="q").text


def test_a_mistyped_column_is_refused():
    build(0)
    build(10)
    assert "no field 'qq'" in get("diff", 404, to="mart", field="qq")["message"]
