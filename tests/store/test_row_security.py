"""What a reader who is limited to some namespaces sees."""

import json

import pytest
from django.apps import apps
from django.db import connection

from graphapp.store.security.event_filter import WITHHELD
from graphapp.store.security.visible_rows import UNFILTERED, VIEWS
from tests.support import company
from tests.support.access import token_client
from tests.support.company import PLACES
from tests.support.events import dataset, dataset_event, event, ingest, run

pytestmark = pytest.mark.usefixtures("required")


@pytest.fixture
def ask():
    company.fill()
    team = token_client("read", *PLACES)

    def ask(path, status=200, client=team, **params):
        reply = client.get(f"/api/v1/{path}", params)
        assert reply.status_code == status, reply.text
        return reply.json()

    return ask


def names(graph):
    return {node["data"].get("name") or node["data"]["id"]: node.get("hidden") for node in graph["graph"]}


def test_every_table_has_a_rule():
    tables = {model._meta.db_table.removeprefix("graphapp_") for model in apps.get_app_config("graphapp").get_models()}
    assert tables <= {*UNFILTERED, *VIEWS}


def test_a_graph_ends_where_the_readers_sight_does_and_says_so(ask):
    graph = ask("lineage", nodeId="dataset:bigquery:shop.costs@latest", direction="upstream")
    assert names(graph) == {"shop.costs": None, "mixed-1": ["upstream"], "orders": ["upstream"]}
    assert graph["hidden"] is True
    assert names(ask("lineage", nodeId="dataset:db:daily", direction="downstream"))["daily"] == ["downstream"]
    assert ask("graph", nodeId="dataset:db:daily@latest")["hidden"] is True


@pytest.mark.not_on_postgres("it is about SQLite's releases")
def test_sqlite_3_34_gets_the_same_answers_without_words_that_it_lacks(ask, monkeypatch):
    def answer_and_statements():
        statements = []
        with connection.execute_wrapper(lambda execute, text, *rest: statements.append(text) or execute(text, *rest)):
            return ask("lineage", nodeId="dataset:db:daily@latest"), " ".join(statements)

    today, _ = answer_and_statements()
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    answer, statements = answer_and_statements()
    assert (answer, "WITH graphapp_" in statements, "MATERIALIZED" in statements) == (today, True, False)


def test_an_answer_that_lacks_nothing_says_nothing(ask):
    assert "hidden" not in ask("lineage", nodeId="dataset:db:lake_orders@latest", direction="downstream")
    assert "hidden" not in ask("impact", nodeId="dataset:db:lake_orders@latest")
    assert "hidden" not in ask("lineage", nodeId="dataset:db:daily", client=token_client("read"))


def test_impact_diff_and_columns_keep_what_is_visible(ask):
    impact = ask("impact", nodeId="dataset:db:orders@latest")
    assert {found["name"] for found in impact["affected"]} == {"daily", "shop.costs", "lake_orders", "report"}
    diff = ask("diff", to="dataset:db:daily@latest")
    assert {"select 1 from orders"} < {
        change["after"] for change in diff["changes"] if change["kind"] == "sql_changed"
    } | {""}
    columns = ask("column-lineage", nodeId="datasetField:bigquery:shop.costs:cost")
    assert [node["id"] for node in columns["graph"]] == [
        "datasetField:bigquery:shop.costs:cost",
        "datasetField:db:orders:total",
    ]
    assert impact["hidden"] is diff["hidden"] is columns["hidden"] is True


def test_a_version_that_a_hidden_job_made_keeps_its_id_and_columns(ask):
    path = "namespaces/db/datasets/orders/versions"
    seen, whole = ask(path)["versions"], ask(path, client=token_client("admin"))["versions"]
    assert [version["version"] for version in seen] == [version["version"] for version in whole]
    assert [field["name"] for field in seen[0]["fields"]] == ["id", "total", "tax"]
    assert (seen[0]["createdByRun"], whole[0]["createdByRun"]["id"]) == (None, "covert-1")


def test_a_hidden_name_is_answered_as_an_unknown_one(ask):
    def refusal(node_id):
        return json.dumps(ask("lineage", 404, nodeId=node_id)).replace(node_id.removeprefix("run:"), "")

    assert refusal("dataset:covert_db:covert.pay") == refusal("dataset:covert_db:covert.zzz")
    assert refusal("dataset:bigquery:hr.covert_bonus") == refusal("dataset:bigquery:hr.covert_zzzzz")
    assert refusal("run:covert-1") == refusal("run:covert-9")


def test_a_linked_dataset_shows_under_a_name_that_the_reader_may_see(ask):
    lake = token_client("read", company.PATH[0])
    graph = ask("lineage", nodeId="dataset:s3://covert-lake:covert/orders", client=lake)
    assert [node["id"] for node in graph["graph"]] == ["dataset:s3://covert-lake:covert/orders"]
    assert "lake_orders" not in json.dumps([graph, ask("find", q="orders", client=lake)])
    assert "lake_orders" in names(ask("lineage", nodeId="run:lake-1", depth=0))


@pytest.mark.parametrize(
    ("run_id", "shown"),
    [("own-1", "select 1 from orders"), *((run_id, WITHHELD) for run_id in ("mixed-1", "query-1", "lake-1", "dag-1"))],
)
def test_sql_is_withheld_only_if_it_concerns_something_hidden(ask, run_id, shown):
    graph = ask("lineage", nodeId=f"run:{run_id}", depth=0)["graph"]
    assert [node["data"]["sql"] for node in graph if node["type"] == "RUN"] == [shown]


def test_a_facet_is_left_out_only_if_it_names_something_hidden(ask):
    assert list(ask("jobs/runs/dag-1/facets", type="job")["facets"]) == ["note"]


def test_a_name_that_arrives_later_is_hidden_in_earlier_text(ask):
    ingest(run("early", "sum", 400, 401, ["orders"], ["daily"], sql="select * from payroll.staff"))
    assert "payroll.staff" in json.dumps(ask("lineage", nodeId="run:early", depth=0))
    ingest(run("late", "sum", 402, 403, [], [company.dataset("corp.payroll.staff", "covert_db")]))
    assert "payroll.staff" not in json.dumps(ask("lineage", nodeId="run:early", depth=0))


def test_a_prefix_is_matched_as_plain_text(ask):
    for prefix, expected in (("shop", ["shop.costs"]), ("sh_p", []), ("%", []), ("SHOP", []), ("'é", [])):
        found = ask("namespaces/bigquery/datasets", client=token_client("read", ("bigquery", prefix)))
        assert ([one["name"] for one in found["datasets"]], found["totalCount"]) == (expected, len(expected))


def test_a_limited_writers_events_are_folded_with_all_that_it_cannot_see(ask):
    admin = token_client("admin")
    late = run("mixed-1", "cost", 104, 106)[1]
    assert token_client("write", *PLACES).post("/api/v1/lineage", late, "application/json").status_code == 201
    graph = ask("lineage", nodeId="run:mixed-1", depth=0, client=admin)
    assert "covert.pay" in names(graph)
    assert "select covert_salary, 1" in json.dumps(graph)


def failure(message):
    return {"errorMessage": {"message": message, "stackTrace": f"Trace of {message}"}}


def all_told_of(run_id, client):
    pages = [f"/run?nodeId=run:{run_id}&tab={tab}" for tab in ("details", "facets", "code")]
    pages += ["/runs", "/attention", "/api/v1/attention", "/api/v1/events/lineage", "/api/v1/jobs"]
    pages += [f"/api/v1/lineage?nodeId=run:{run_id}", f"/api/v1/jobs/runs/{run_id}/facets?type=run"]
    return " ".join(client.get(page).text for page in pages)


STAFF = dataset("corp.people.salaries", "hr")


@pytest.mark.parametrize(
    "events",
    [
        run("r", "load", 2, 3, ["t"], sql="select * from t, Salaries where who = 'Quentin'"),
        run("r", "load", 2, 3, ["t"], job_facets={"task": {"sql": "delete from salaries -- Quentin"}}),
        run("r", "load", 2, 3, ["t"], outcome="FAIL", run_facets=failure("bad row in `salaries`: Quentin")),
        run("r", "load", 2, 3, ["t"], outcome="FAIL", run_facets=failure('"salaries_who_key" refuses Quentin')),
        run("r", "load", 2, 3, ["t"], outcome="FAIL", run_facets=failure("Key (who)=(Quentin) already exists.")),
        [
            event("START", "r", "load", 2, sql="insert into salaries select 1"),
            event("FAIL", "r", "load", 3, run_facets=failure("too long: Quentin")),
        ],
        [
            *run("before", "load", 0, 1, [STAFF]),
            *run("r", "load", 2, 3, outcome="FAIL", run_facets=failure("too long: Quentin")),
        ],
        [
            *run("child", "spark", 2, 3, [STAFF], parent=("r", "load")),
            *run("r", "load", 2, 3, outcome="FAIL", run_facets=failure("too long: Quentin")),
        ],
    ],
)
def test_no_bare_name_or_row_value_of_a_hidden_table_shows(events):
    ingest(dataset_event(0, STAFF), events)
    assert "Quentin" in all_told_of("r", token_client("read"))
    told = all_told_of("r", token_client("read", *PLACES))
    assert "run:r" in told
    assert "Quentin" not in told
    assert "salaries" not in told.lower()


def test_sql_and_errors_about_the_readers_own_table_of_the_same_name_show():
    own = run(
        "r", "load", 2, 3, ["shop.salaries"], outcome="FAIL", sql="from salaries", run_facets=failure("salaries!")
    )
    ingest(dataset_event(0, STAFF), own)
    told = all_told_of("r", token_client("read", *PLACES))
    assert "from salaries" in told
    assert "Trace of salaries!" in told


def test_a_version_of_a_hidden_run_is_not_said_to_have_no_run():
    company.fill()
    ingest(run("labelled", "sum", 400, 401, [dataset("feed", label="9")], ["daily"]))
    team = token_client("read", *PLACES)

    def page(name, **params):
        return team.get("/dataset", {"nodeId": f"dataset:db:{name}@latest", **params}).text

    assert "A run that you may not see wrote this version" in page("orders", tab="details")
    assert "No reported run wrote" not in page("orders", tab="details")
    assert "no run that you may see" in page("orders", tab="versions")
    assert "No reported run wrote" in page("feed", tab="details")


def test_pages_that_rights_leave_empty_say_so():
    company.fill()
    outsider, writer = token_client("read", "elsewhere"), token_client("write")
    assert "No events that you may see" in outsider.get("/").text
    assert "No traces that you may see" in outsider.get("/services").text
    assert "No traces have arrived yet" in writer.get("/services").text
    assert "Uploading needs the write role" in outsider.get("/upload").text
    assert "Uploading needs the write role" not in writer.get("/upload").text


def test_the_legend_explains_where_a_graph_ends():
    company.fill()
    page = token_client("read", *PLACES).get("/graph", {"nodeId": "dataset:db:orders"}).text
    assert ">hidden</text>" in page
    assert ">history cut</text>" in page
