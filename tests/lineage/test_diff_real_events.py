"""The diff on captured events and on the demo's month."""

from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphapp.lineage.diff import DiffQuestion, Point, default_baseline, find_changes
from graphapp.lineage.graph.build import build_graph
from graphapp.lineage.graph.model import Question
from tests.support.answers import get
from tests.support.core import generate_events, landmarks, open_history, resolve, sql, story
from tests.support.events import captured, ingest
from tests.support.invariant import scratch_store

pytestmark = pytest.mark.django_db

MARTS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts."
LAST_DAY = date(2026, 3, 31)


def blamed(reply):
    """Each change's kind, table, and input or column."""
    return [
        (change["kind"], *(name.rpartition(":")[2] for name in names if name))
        for change in reply["changes"]
        for names in [(*change["datasetIds"], change["inputId"], change["column"])]
    ]


def test_dbt_blames_fct_rentals_and_nothing_else():
    ingest(captured("dbt-duckdb.jsonl"))
    reply = get("diff", to=f"{MARTS}monthly_revenue@latest")
    table = "bikeshop.main_marts.fct_rentals"
    assert blamed(reply) == [
        ("sql_changed", table),
        ("input_added", table, "bikeshop.main_staging.stg_stations"),
        ("column_added", table, "district"),
    ]
    assert {(change["nodeId"].partition("@")[0], change["distance"]) for change in reply["changes"]} == {
        (f"{MARTS}fct_rentals", 2)
    }
    assert [change["badge"] for change in reply["changes"]] == ["SQL +3 −1", "+1 input", "+1 column"]
    assert {"op": "added", "text": "       s.district"} in reply["changes"][0]["lines"]
    assert (reply["truncated"], reply["beyondDepth"], reply["baseline"]) == (False, False, "previous")
    assert get("diff", to=f"{MARTS}fct_rentals")["changes"] == []


def test_dbt_with_its_sql_on_child_runs():
    ingest(captured("dbt-structured.jsonl"))
    reply = get("diff", to=f"{MARTS}monthly_revenue")
    assert {change[1] for change in blamed(reply)} == {"bikeshop.main_marts.fct_rentals"}
    [query] = [change for change in reply["changes"] if change["kind"] == "sql_changed"]
    assert query["badge"] == "SQL +3 −1"
    assert "s.district" in query["after"]
    assert "s.district" not in query["before"]


@pytest.mark.parametrize(
    ("file", "job", "mapped"),
    [
        ("dbt-duckdb.jsonl", "bikeshop.main_marts.bikeshop.daily_revenue.build.run", ["revenue_cents"]),
        ("dbt-structured.jsonl", "model.bikeshop.daily_revenue", []),
    ],
)
def test_a_failed_dbt_model_is_blamed_on_its_sql(file, job, mapped):
    events = captured(file)
    ingest(events)
    [failed] = [event for event in events if event["job"]["name"] == job and event["eventType"] == "FAIL"]
    run_id = f"run:{failed['run']['runId']}"
    reply = get("diff", to=run_id)
    assert reply["baseline"] == "last_completed"
    query, *others = reply["changes"]
    assert (query["kind"], query["nodeId"], query["badge"]) == ("sql_changed", run_id, "SQL +1 −1")
    assert [(change["kind"], change["column"]) for change in others] == [("column_mapping_changed", c) for c in mapped]


def test_each_change_names_a_node_upstream_of_each_side():
    ingest(captured("dbt-duckdb.jsonl"))
    with open_history() as history:
        focus = resolve(history, f"{MARTS}monthly_revenue")
        found = find_changes(history, DiffQuestion(Point(focus)))
        assert default_baseline(history, focus).focus == found.before.focus
        assert default_baseline(history, found.before.focus) is None
        before, after = (build_graph(history, side.focus, Question("upstream")) for side in (found.before, found.after))
    assert len(found.changes) == 3
    for change in found.changes:
        assert change.node_id in after.digraph
        assert change.from_node_id in before.digraph


@pytest.fixture(scope="class")
def month(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), scratch_store():
        ingest(list(generate_events(LAST_DAY)))
        if sql.is_postgres():
            # Earlier tests rolled back, so its planner takes the tables to be empty.
            sql.execute("ANALYZE")
        yield


@pytest.mark.usefixtures("month")
class TestTheDemo:
    @staticmethod
    def on(day, node_id=landmarks.START_NODE_ID, clock="23:59", **params):
        return get("diff", to=node_id, toAt=f"{LAST_DAY - timedelta(days=day)}T{clock}:00Z", **params)

    def test_the_bad_load_leads(self):
        reply = get("diff", to=landmarks.START_NODE_ID)
        assert blamed(reply) == [
            ("volume_changed", "raw.orders"),
            ("volume_changed", "curated.order_lines"),
            ("volume_changed", "analytics.landing.order_lines"),
            ("volume_changed", "analytics.marts.fct_orders"),
            ("test_failed", "analytics.marts.daily_revenue", "revenue_eur"),
        ]
        first = reply["changes"][0]
        assert first["datasetIds"] == [landmarks.BAD_LOAD_NODE_ID]
        assert first["badge"] == f"rows −{1 - first['after'] / first['before']:.0%}"

    def test_the_day_that_the_sql_changed(self):
        table = "analytics.marts.daily_revenue"
        assert blamed(self.on(story.SQL_CHANGE_DAY)) == [
            ("sql_changed", table),
            ("input_added", table, "analytics.staging.stg_refunds"),
            ("column_added", table, "refunded_eur"),
        ]

    def test_the_day_that_the_shop_added_a_column(self):
        copies = ("raw.orders", "curated.order_lines", "analytics.landing.order_lines")
        assert blamed(self.on(story.SCHEMA_CHANGE_DAY)) == [
            ("column_added", "shop.public.orders", "discount_code"),
            *(
                change
                for table in copies
                for change in (("sql_changed", table), ("column_added", table, "discount_code"))
            ),
        ]

    def test_every_other_day_is_quiet(self):
        eventful = (story.BAD_LOAD_DAY, story.SQL_CHANGE_DAY, story.SCHEMA_CHANGE_DAY)
        replies = {day: self.on(day) for day in range(story.FIRST_DAY) if day not in eventful}
        assert {day: blamed(reply) for day, reply in replies.items() if reply["changes"]} == {}

    def test_a_backfill_shows_only_the_column_that_it_was_run_to_fill(self):
        untouched = self.on(story.BACKFILL_DAY, landmarks.BAD_LOAD_NODE_ID.replace("orders", "payments"))
        assert (untouched["baseline"], untouched["changes"]) == ("same_logical_date", [])
        filled = self.on(story.BACKFILL_DAY, landmarks.BACKFILL_NODE_ID)
        assert filled["from"]["time"].startswith(str(LAST_DAY - timedelta(days=story.BACKFILLED_DAYS[-1])))
        assert {(change[0], *change[2:]) for change in blamed(filled)} == {
            ("column_added", "discount_code"),
            ("sql_changed",),
        }
        next_night = self.on(story.BACKFILL_DAY - 1, landmarks.BACKFILL_NODE_ID)
        assert (next_night["baseline"], next_night["changes"]) == ("earlier_logical_date", [])

    def test_a_dag_run_stands_for_its_tasks(self):
        assert blamed(get("diff", to="job:larkspur-airflow:lake_nightly")) == [
            ("volume_changed", "raw.orders"),
            ("volume_changed", "curated.order_lines"),
        ]

    def test_the_cost_follows_the_answer_and_not_the_history(self):
        counts = []
        for day in (story.FIRST_DAY - 2, 2):
            with CaptureQueriesContext(connection) as queries:
                self.on(day)
            counts.append(len(queries))
        assert counts[1] <= counts[0] + 15 < 200
