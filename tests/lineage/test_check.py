"""What a change would break: by the API, the command and the page."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from graphapp import models
from tests.support import spans, traffic
from tests.support.access import token_client
from tests.support.commands import run_command
from tests.support.dbt_projects import MODELS, ingest_production, manifest_of
from tests.support.events import FIXTURES, dataset, ingest, run
from tests.support.pages import Page
from tests.support.sql_runs import sql_run

pytestmark = pytest.mark.django_db

VERDICTS = ("breaks", "blocked", "changes", "unknown")
STAGE = MODELS["stg"]


@pytest.fixture(params=[False, True], ids=["artifacts", "structured"])
def production(request):
    ingest_production(structured=request.param)


@pytest.fixture
def check(client):
    def ask(status=200, client=client, **body):
        response = client.post("/api/v1/check", body, content_type="application/json")
        assert response.status_code == status, response.content
        return response.json()

    return ask


def verdicts(reply):
    return {verdict: {found["name"] for found in reply[verdict]} for verdict in VERDICTS if reply[verdict]}


def columns(reply):
    return {
        f"{model['name']}.{column['name']}": column["change"]
        for model in reply["models"]
        for column in model["columns"]
        if column["change"] != "same"
    }


@pytest.mark.usefixtures("production")
class TestAManifest:
    def test_in_a_ci_schema_it_is_no_change_and_nor_is_formatting(self, check):
        formatted = "WITH s AS (SELECT * FROM {raw}) -- tidy\nSELECT s.id, (amount) AS amount,\n  note, day FROM s"
        for manifest in (manifest_of(), manifest_of(stg=formatted), manifest_of(place="wh.shop")):
            reply = check(manifest=manifest)
            assert (reply["ok"], reply["compared"], reply["models"], verdicts(reply)) == (True, 4, [], {})

    def test_a_column_that_goes_breaks_its_readers_in_any_tool_and_through_a_star(self, check):
        reply = check(manifest=manifest_of(stg=STAGE.replace("amount, ", "")))
        assert (reply["ok"], columns(reply)) == (False, {"stg.amount": "removed"})
        assert verdicts(reply) == {
            "breaks": {"totals", "spark_export", "loads"},
            "blocked": {"upload", "board"},
            "changes": {"wide"},
        }
        (export,) = (found for found in reply["breaks"] if found["name"] == "spark_export")
        assert export["why"] == "it uses amount of wh.shop.wide, which would be gone"
        assert (export["owners"], export["lastRan"]) == (["growth"], "2026-03-01T00:30:00Z")
        assert {owner["name"]: owner["concerns"] for owner in reply["owners"]} == {
            "growth": ["spark_export"],
            "Finance": ["board"],
        }

    def test_a_reader_that_is_mended_in_the_same_change_does_not_break(self, check):
        stage = STAGE.replace("note", "note as remark")
        assert verdicts(check(manifest=manifest_of(stg=stage)))["breaks"] == {"not_null_note"}
        mended = check(manifest=manifest_of(stg=stage, not_null_note="select remark from {stg} where remark is null"))
        assert (mended["ok"], columns(mended)) == (True, {"stg.remark": "added", "stg.note": "removed"})

    def test_a_rename_that_its_readers_follow_changes_no_value(self, check):
        mended = {"totals": "select day, sum(cents) as total from {stg} group by day"}
        mended |= {
            "wide": "select id, cents amount, note, day from {stg}",
            "loads": "select id, cents amount, day from {stg}",
        }
        reply = check(manifest=manifest_of(stg=STAGE.replace("amount", "amount as cents"), **mended))
        assert (verdicts(reply), columns(reply)) == ({}, {"stg.cents": "added", "stg.amount": "removed"})

    def test_new_logic_changes_only_the_columns_made_from_it(self, check):
        reply = check(manifest=manifest_of(stg=STAGE.replace("amount", "amount * 100 as amount")))
        assert (reply["ok"], columns(reply)) == (True, {"stg.amount": "changed"})
        assert {found["name"]: found["columns"] for found in reply["changes"] if found["kind"] != "exposure"} == {
            "wide": ["amount"],
            "totals": ["total"],
            "loads": ["amount"],
            "spark_export": ["doubled"],
        }
        assert verdicts(reply)["unknown"] == {"upload"}

    def test_the_column_by_which_an_incremental_model_finds_new_rows_changes_them_all(self, check):
        later = check(manifest=manifest_of(stg=STAGE.replace("day", "day + 1 as day")))
        assert {found["name"]: found["columns"] for found in later["changes"]}["loads"] is None
        own = check(manifest=manifest_of(loads="select id, amount, day + 1 as day from {stg}"))
        assert own["models"][0]["rowsChanged"]

    def test_a_filter_changes_every_column(self, check):
        reply = check(manifest=manifest_of(stg=f"{STAGE} where id > 0"))
        assert (reply["models"][0]["rowsChanged"], columns(reply)) == (True, {})
        assert {found["columns"] for found in reply["changes"]} == {None}

    def test_a_type_that_a_reader_cannot_compute_with_breaks_it(self, check):
        reply = check(manifest=manifest_of(stg=STAGE.replace("amount", "cast(amount as varchar) as amount")))
        assert (columns(reply), verdicts(reply)["breaks"]) == ({"stg.amount": "retyped"}, {"totals"})
        assert "spark_export" in verdicts(reply)["unknown"]  # Spark casts as needed

    def test_a_model_that_goes_breaks_only_the_readers_that_stay(self, check):
        reply = check(manifest=manifest_of(wide=None))
        assert [(model["name"], model["change"]) for model in reply["models"]] == [("wide", "removed")]
        assert verdicts(reply)["breaks"] == {"spark_export"}

    def test_a_new_model_is_checked_against_the_tables_as_they_would_be(self, check):
        assert check(manifest=manifest_of(extra="select note from {stg}"))["models"][0]["change"] == "added"
        assert verdicts(check(manifest=manifest_of(extra="select nope from {stg}"))) == {"breaks": {"extra"}}

    @pytest.mark.parametrize(("rule", "breaks"), [("ignore", True), ("fail", True), ("sync_all_columns", False)])
    def test_an_incremental_table_breaks_by_its_own_setting(self, check, rule, breaks):
        reply = check(manifest=manifest_of(loads="select id, day from {stg}", on_schema_change=rule))
        assert (reply["ok"], reply["models"][0]["rowsChanged"]) == (not breaks, False)

    def test_sql_that_cannot_be_read_leaves_all_below_it_unknown(self, check):
        reply = check(manifest=manifest_of(totals="selec )"))
        assert (reply["ok"], verdicts(reply)) == (True, {"unknown": {"totals", "board"}})


@pytest.mark.parametrize(
    ("reader", "why"),
    [
        ("select z from t join u on true", "more than one of its tables"),
        ("select * from t union all select z from u", "have 2 and 1 columns"),
        ("insert into out (p) select * from t", "inserts 2 columns into 1"),
    ],
)
def test_a_new_column_can_break_a_reader_too(check, reader, why):
    inputs = ["t", dataset("u", columns=["z"])]
    ingest(sql_run("make", 0, "select x from a", ["a"], ["t"]), sql_run("read", 2, reader, inputs, ["out"]))
    (broken,) = check(dataset="t", sql="select x, 1 as z from a")["breaks"]
    assert why in broken["why"]


def test_a_column_that_only_an_incremental_filter_uses_breaks_it_by_going(check):
    ingest(
        sql_run("make", 0, "select x, day from a", ["a"], ["wh.shop.stg"]),
        sql_run(
            "add",
            2,
            "select x from wh.shop.stg where day > (select max(x) from loads)",
            ["wh.shop.stg"],
            ["wh.shop.loads"],
        ),
    )
    edits = dict.fromkeys(("wide", "totals", "not_null_note")) | {
        "stg": "select x from a",
        "loads": "select x from {stg}",
    }
    (broken,) = check(manifest=manifest_of("wh.shop", **edits))["breaks"]
    assert broken["why"] == "it finds its new rows by day of wh.shop.stg, which would be gone"


def test_a_type_is_followed_from_the_source_through_any_number_of_models(check):
    ingest(run("load", "load", 0, 1, [], [dataset("t0", columns=["x"])]))
    for number in range(5):
        ingest(
            sql_run(
                f"r{number}", 2 * number + 2, f"select x + 1 as x from t{number}", [f"t{number}"], [f"t{number + 1}"]
            )
        )
    (column,) = check(dataset="t5", sql="select cast(x as text) as x from t4")["models"][0]["columns"]
    assert (column["change"], column["typeBefore"], column["typeAfter"]) == ("retyped", "INT", "TEXT")
    assert columns(check(dataset="t5", sql="select x + 2 as x from t4")) == {"t5.x": "changed"}


@pytest.mark.parametrize("recording", ["dbt-shop", "dbt-shop-structured"])
def test_a_change_goes_on_past_an_ephemeral_model_of_real_dbt(check, recording):
    _, *events = map(
        json.loads, gzip.decompress((FIXTURES / "producers" / f"{recording}.jsonl.gz").read_bytes()).splitlines()
    )
    ingest(events)
    sql = "select id order_id, customer_id, order_date, {} as amount, currency, load_id orders_load from wh.raw.orders"
    assert verdicts(check(dataset="stg_orders", sql=sql.format("amount"))) == {}
    reply = check(dataset="stg_orders", sql=sql.format("-amount"))
    changed = {
        one["datasetIds"][0].rpartition(".")[2]: one["columns"]
        for one in reply["changes"]
        if one["kind"] == "job" and one["datasetIds"]
    }
    assert changed["fct_orders"] == ["amount_eur"]
    assert (changed["revenue_report"], changed["top_customers"]) == (["gap_eur", "revenue_eur"], None)
    assert verdicts(reply).keys() == {"changes"}


def test_a_column_goes_through_stars_with_no_schema(check):
    ingest(
        sql_run("make", 0, "select * from a", ["a"], ["t"], "duckdb"),
        sql_run("copy", 2, "select * from t", ["t"], ["u"]),
        sql_run("read", 4, "select x from u", ["u"], ["out"]),
    )
    assert verdicts(check(dataset="t", sql="select * exclude (x) from a"))["breaks"] == {"read"}
    assert verdicts(check(dataset="t", sql="select y from a"))["breaks"] == {"read"}
    assert check(dataset="t", sql="select * exclude (y) from a")["ok"]
    assert columns(check(dataset="t", sql="select *, 1 as n from a")) == {"t.n": "added"}
    ingest(sql_run("again", 6, "select *, 1 as x from a", ["a"], ["t"], job="make"))
    assert verdicts(check(dataset="t", sql="select * from a"))["breaks"] == {"read"}


def test_a_date_that_a_template_puts_in_is_no_change_and_a_fixed_one_is(check):
    sql = "select x, '{} 08:00' as made from a where day > '{}'".format
    ingest(sql_run("make", 0, sql("2026-03-01", "2026-02-28"), ["a"], ["t"]))
    today = datetime.now(UTC).date()
    assert check(dataset="t", sql=sql(today, "2026-02-28"))["models"] == []
    assert check(dataset="t", sql=sql(today, "2020-01-01"))["models"][0]["rowsChanged"]


def test_jobs_with_no_sql_are_judged_by_their_column_lineage_or_their_tests(check):
    facet = {"fields": {"p": {"inputFields": [{"namespace": "db", "name": "t", "field": "x"}]}}}
    tests = {"assertions": [{"assertion": "not_null", "success": True, "column": "y"}]}
    ingest(
        sql_run("make", 0, "select x, y from a", ["a"], ["t"]),
        run("m", "mapped", 2, 3, ["t"], [dataset("out", columnLineage=facet)]),
        run("t", "tests", 2, 3, [dataset("t", dataQualityAssertions=tests)]),
    )
    assert verdicts(check(dataset="t", sql="select y from a")) == {"breaks": {"mapped"}}
    assert verdicts(check(dataset="t", sql="select x from a")) == {"breaks": {"tests"}, "unknown": {"mapped"}}
    assert verdicts(check(dataset="t", sql="select -x as x, y from a")) == {"changes": {"mapped"}}


def test_a_service_that_reads_a_table_may_use_the_column_that_goes(check):
    ingest(sql_run("make", 0, "select x, y from a", ["a"], [dataset("shop.public.t", "postgres://db:5432")]))
    spans.send([traffic.statement("api", "SELECT", "t", 5)])
    (service,) = check(dataset="shop.public.t", sql="select x from a")["unknown"]
    assert (service["kind"], service["name"], "loses y" in service["why"]) == ("service", "api", True)


def test_two_environments_are_told_apart_by_a_namespace_or_a_map(check):
    ingest_production()
    ingest_production(place="wh.dev")
    assert "could be any of" in check(400, manifest=manifest_of())["message"]
    reply = check(manifest=manifest_of(totals="select day from {stg}"), map={"ci.pr_7": "wh.dev"})
    assert reply["models"][0]["nodeId"] == "dataset:db:wh.dev.totals"


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({}, 400, "Give either"),
        ({"manifest": {"nodes": 1}}, 400, "$.manifest.nodes"),
        ({"manifest": {"nodes": {}}}, 400, "dbt compile"),
        ({"manifest": manifest_of()}, 400, "No model of this manifest is known"),
        ({"dataset": "dataset:db:nope", "sql": "select 1"}, 404, "nope"),
        ({"dataset": "t", "sql": "selec )"}, 400, "could not be parsed"),
        ({"dataset": "t", "sql": "select 1", "dialect": "x"}, 400, "is not known"),
        ({"dataset": "job:etl:make", "sql": "select 1"}, 400, "not a job"),
    ],
)
def test_what_cannot_be_checked_is_refused(check, body, status, said):
    ingest(sql_run("make", 0, "select x from a", ["a"], ["t"]))
    assert said in check(status, **body)["message"]


def test_a_read_token_will_do_and_nothing_is_stored(check, required):
    ingest_production()
    before = list(models.Dataset.objects.values_list("id", flat=True)), models.Event.objects.count()
    assert not check(client=token_client("read"), manifest=manifest_of(extra="select nope from {stg}"))["ok"]
    assert (list(models.Dataset.objects.values_list("id", flat=True)), models.Event.objects.count()) == before


def test_a_limited_reader_is_told_that_something_is_hidden_and_not_what(check, required):
    hidden = [
        event | {"job": event["job"] | {"namespace": "hr"}}
        for event in sql_run("covert", 2, "select y from t", ["t"], [dataset("covert", "hr")])
    ]
    ingest(sql_run("make", 0, "select x, y from a", ["a"], ["t"]), hidden)
    reply = check(client=token_client("read", "db", "etl"), dataset="t", sql="select x from a")
    assert "covert" not in json.dumps(reply)
    assert "hidden from you" in reply["notices"][0]


def test_the_command_exits_with_0_1_or_2_and_prints_each_format(tmp_path):
    ingest_production()
    (path := tmp_path / "manifest.json").write_text(json.dumps(manifest_of()))
    assert run_command("check", path).stdout == "No change: 4 models compared with production.\n"
    path.write_text(json.dumps(manifest_of(stg=STAGE.replace("amount, ", ""))))
    text, markdown, reply = (run_command("check", path, "--format", form) for form in ("text", "markdown", "json"))
    assert {text.returncode, markdown.returncode, reply.returncode} == {1}
    assert "  spark_export  (job; owned by growth; last ran 2026-03-01T00:30:00Z)" in text.stdout
    assert "[spark\\_export](http://127.0.0.1:8000/graph?nodeId=job%3Aetl%3Aspark_export&view=time)" in markdown.stdout
    assert not json.loads(reply.stdout)["ok"]
    assert (
        run_command("check", "--dataset", "totals", "--sql", "-", input="select 1 as day, 2 as total").returncode == 0
    )
    for arguments in (
        [],
        [tmp_path / "absent"],
        [__file__],
        [path, "--map", "x"],
        ["--dataset", "nope", "--sql", path],
    ):
        assert run_command("check", *arguments).returncode == 2


def test_names_stay_text_in_markdown(client):
    odd = "@all | <b>[x](http://e)\n# y"
    ingest(
        sql_run("make", 0, "select x from a", ["a"], ["t"]), sql_run("r", 2, "select x from t", ["t"], ["u"], job=odd)
    )
    body = {"dataset": "t", "sql": "select y from a"}
    text = client.post("/api/v1/check?format=markdown", body, content_type="application/json").text
    (row,) = (line for line in text.splitlines() if "all" in line)
    assert row.startswith("| [@\u2060all \\| \\<b\\>\\[x\\](http:\u2060//e)␊\\# y](http://")


def test_a_datasets_page_leads_to_trying_a_change(client):
    ingest_production()
    url = Page(client, "/dataset", nodeId="dataset:db:wh.shop.stg").link("Try a change")
    assert "select id, amount, note, day" in client.get(url).text
    tried = client.post(url, {"sql": "select id, note, day from wh.raw.orders"})
    assert "it uses amount of wh.shop.wide" in tried.text.lower()
    assert client.post(url, {"sql": "selec )"}).status_code == 400
