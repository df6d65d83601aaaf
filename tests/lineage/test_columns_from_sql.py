"""Column lineage that SQL gives, across runs and time."""

import random

import pytest

from graphapp.events.sql.columns import pool
from tests.support.answers import get, reads_of
from tests.support.commands import output_of
from tests.support.events import captured, dataset, dataset_event, ingest, run
from tests.support.invariant import scratch_store
from tests.support.pages import Page
from tests.support.sql_runs import sql_run, traced

pytestmark = pytest.mark.django_db


def reached(node_id):
    return {found["name"]: found["fields"] for found in get("impact", nodeId=node_id)["affected"]}


def fields_of(name, namespace="db"):
    return [field["name"] for field in get(f"namespaces/{namespace}/datasets/{name}")["fields"]]


@pytest.mark.parametrize("events", ["dbt-duckdb.jsonl", "dbt-structured.jsonl"])
def test_a_column_that_dbt_only_joins_on_has_dependents(events):
    ingest(captured(events))
    affected = get("impact", nodeId="stg_bikes", field="bike_id")["affected"]
    assert ("bikeshop.main_marts.fct_rentals", True) in {(found["name"], found["certain"]) for found in affected}


def star_chain():
    return [
        *sql_run("stage", 2, "select * from raw", ["raw"], ["stg"]),
        *sql_run("copy", 4, "select *, 1 as one from stg", ["stg"], ["copy"]),
        *sql_run("mart", 6, "select x as total from copy", ["copy"], ["mart"]),
    ]


def test_a_star_passes_columns_on_with_no_schema_at_all():
    ingest(star_chain())
    assert reached("datasetField:db:raw:x") == {"stg": ["x"], "copy": ["x"], "mart": ["total"]}
    assert reached("datasetField:db:raw:y") == {"stg": ["y"], "copy": ["y"]}
    graph = get("column-lineage", nodeId="datasetField:db:mart:total@latest", direction="upstream")["graph"]
    assert {(node["data"]["dataset"], node["data"]["field"]) for node in graph} == {
        *((name, "x") for name in ("raw", "stg", "copy")),
        ("mart", "total"),
    }


@pytest.mark.parametrize("version", ["", "@latest"])
def test_impact_calls_a_link_that_only_sql_gives_inferred(version):
    source = dataset("raw", version={"datasetVersion": "7"})
    mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "raw", "field": "x"}]}}}
    ingest(
        run("load", "load", 0, 1, [], [source]),
        sql_run("one", 2, "select x from raw", [source], ["parsed"]),
        sql_run("two", 2, "select x from raw", [source], [dataset("told", columnLineage=mapping)]),
    )
    affected = get("impact", nodeId=f"datasetField:db:raw:x{version}")["affected"]
    assert {one["name"]: (one["provenance"], one["certain"]) for one in affected} == {
        "parsed": ("inferred", True),
        "told": ("reported", True),
    }


def test_marquez_clients_get_a_word_for_an_unknown_type():
    ingest(star_chain())
    graph = get("column-lineage", nodeId="datasetField:db:mart:total")["graph"]
    assert {node["data"]["fieldType"] for node in graph} == {"UNKNOWN"}


def test_a_late_schema_gives_the_same_answer_as_an_early_one(client):
    events = [*run("load", "load", 0, 1, [], [dataset("raw", columns=["x", "y"])]), *star_chain()]
    answers = []
    for seed in range(4):
        random.Random(seed).shuffle(events)
        with scratch_store():
            for event in events:
                ingest([event])
                client.get("/api/v1/column-lineage?nodeId=dataset:db:copy&direction=both")  # fills every cache
            answers.append(
                (get("column-lineage", nodeId="dataset:db:copy@latest", direction="both"), fields_of("copy"))
            )
    assert answers == [answers[0]] * 4
    assert answers[0][1] == ["x", "y", "one"]


def test_each_run_is_read_against_the_schema_of_the_version_that_it_took():
    for minute, columns in ((0, ["x"]), (10, ["x", "y"])):
        ingest(
            run(f"load{minute}", "load", minute, minute + 1, [], [dataset("raw", columns=columns)]),
            sql_run(f"stage{minute}", minute + 2, "select * from raw", ["raw"], ["stg"], job="stage"),
        )
    versions = get("namespaces/db/datasets/stg/versions")["versions"]
    assert [[field["name"] for field in version["fields"]] for version in versions] == [["x", "y"], ["x"]]


def test_tables_that_copy_each_other_for_ever_still_get_an_answer():
    for turn in range(60):
        source, target = ("a", "b") if turn % 2 else ("b", "a")
        ingest(sql_run(f"r{turn}", 2 * turn, f"select * from {source}", [source], [target], job=target))
    assert reached("datasetField:db:a:x") == {"b": ["x"]}


def test_a_column_of_either_of_two_tables_with_no_schema_is_uncertain_until_one_comes():
    ingest(sql_run("r", 2, "select x from a, b", ["a", "b"], ["out"]))
    assert traced("out")["x"] == {"a.x?", "b.x?"}
    assert "columns of a and b are not known" in get("impact", nodeId="datasetField:db:b:x")["affected"][0]["why"]
    ingest([dataset_event(0, dataset("a", columns=["x"]))])
    assert traced("out")["x"] == {"a.x"}


def test_derived_edges_complete_reported_ones_and_say_which_they_are():
    facet = {"fields": {"p": {"inputFields": [{"namespace": "db", "name": "a", "field": "X"}]}}}
    ingest(sql_run("r", 0, "select x as p from a where y > 0", ["a"], [dataset("out", columnLineage=facet)]))

    def edges(**more):
        graph = get("column-lineage", nodeId="datasetField:db:out:p", direction="upstream", **more)["graph"]
        return {node["data"]["field"].lower(): edge["derived"] for node in graph for edge in node["outEdges"]}

    assert edges() == {"x": False, "y": True}
    assert edges(fromSql="false") == {"x": False}
    assert "indirect filter; from SQL" in output_of("columns", "out", "--field", "p")


def test_the_values_own_path_comes_before_the_filters_when_a_trace_is_cut():
    for number in range(4):
        sql = f"select x, f1, f2, f3 from t{number} where f1 = f2 + f3"
        ingest(sql_run(f"r{number}", 2 * number, sql, [f"t{number}"], [f"t{number + 1}"]))
    for more, truncated in (({"maxNodes": 5}, True), ({"indirect": "false"}, False)):
        reply = get("column-lineage", nodeId="datasetField:db:t4:x", direction="upstream", **more)
        assert ([node["data"]["field"] for node in reply["graph"]], reply["truncated"]) == (["x"] * 5, truncated)
    assert "f1" not in output_of("columns", "t4", "--field", "x", "--direct")


def test_a_column_that_code_adds_to_a_querys_result_may_come_from_any_of_them():
    ingest(
        sql_run("r", 0, "select x from a", [dataset("a", columns=["x", "y"])], [dataset("out", columns=["x", "score"])])
    )
    (edge,) = get("column-lineage", nodeId="datasetField:db:out:score", direction="upstream")["graph"][1]["inEdges"]
    assert (edge["origin"], edge["why"]) == ("datasetField:db:a:x", "its SQL does not give the column score")
    assert reached("datasetField:db:a:y") == {}


def test_a_table_keeps_the_columns_of_each_job_that_adds_to_it():
    ingest(
        sql_run("fill", 0, "insert into t (p) select x from a", ["a"], ["t"]),
        sql_run("patch", 2, "update t set q = b.z from b", ["b"], ["t"]),
    )
    assert traced("t") == {"p": {"a.x"}, "q": {"b.z"}, "rows": set()}


def test_a_run_that_sends_sql_alone_gets_a_graph(client):
    script = "create temp table t as select id, x from raw.a, raw.b; create table mart.out as select t.id from t"
    ingest(sql_run("r", 0, script))
    graph = get("lineage", nodeId="run:r", direction="both")["graph"]
    assert {node["data"]["name"] for node in graph if node["type"] == "DATASET"} == {"raw.a", "raw.b", "mart.out"}
    assert fields_of("mart.out", "etl") == ["id"]
    assert set(Page(client, "/datasets").names) == {"raw.a", "raw.b", "mart.out"}
    assert get("find", q="raw.a")["results"]


def test_an_input_that_only_the_sql_names_lies_beside_the_output():
    ingest(
        sql_run("r", 0, "insert into shop.out (p) select x from shop.a join b on true", ["wh.shop.a"], ["wh.shop.out"])
    )
    assert reads_of("r").keys() == {"wh.shop.a@initial", "wh.shop.b@initial"}


@pytest.mark.parametrize("order", [1, -1])
def test_names_from_sql_give_way_to_those_that_another_event_lists(client, order):
    start, end = sql_run("r", 0, "insert into out select x from a", ["shop.a"], ["shop.out"])
    for event in [start | {"inputs": end["inputs"], "outputs": end["outputs"]}, end | {"inputs": [], "outputs": []}][
        ::order
    ]:
        ingest([event])
    assert reads_of("r").keys() == {"shop.a@initial"}
    assert set(Page(client, "/datasets").names) == {"shop.a", "shop.out"}


def test_a_statement_is_parsed_when_asked_and_once_for_all_its_days(monkeypatch):
    asked, ask = [], pool._ask
    monkeypatch.setattr(pool, "_ask", lambda question: asked.append(question) or ask(question))
    for day in range(5):
        sql = f"select once as p from a where day = '2026-03-0{day + 1}'"
        ingest(sql_run(f"r{day}", day * 1440, sql, ["a"], ["out"], job="daily"))
    get("impact", nodeId="dataset:db:a@latest")
    assert asked == []
    assert len(get("impact", nodeId="datasetField:db:a:once@latest")["affected"]) == 5
    assert len(asked) == 1


def test_an_ephemeral_model_has_the_columns_that_its_readers_sql_gives_it():
    reader = "with __dbt__cte__eph as (select x + y as s, y from a) select s from __dbt__cte__eph"
    ingest(
        run("define", "eph", 0, 1, [dataset("a", columns=["x", "y", "z"])], [dataset("eph", view=True)]),
        sql_run("read", 2, reader, ["eph"], ["out"]),
    )
    assert reached("datasetField:db:a:x") == {"eph": ["s"], "out": ["s"]}
    assert reached("datasetField:db:a:z") == {}


def test_a_tag_is_followed_to_the_columns_made_from_it(client):
    tags = {"tags": [{"key": "pii", "value": "true", "field": "email"}]}
    sql = "select email raw, md5(email) hash, case when email like 'a%' then 1 end fr, id from users where email > ''"
    ingest(
        run("load", "load", 0, 1, [], [dataset("users", columns=["id", "email"], tags=tags)]),
        sql_run("stage", 2, sql, ["users"], ["stg"]),
        sql_run("mart", 4, "select upper(hash) as key, hash || raw as mixed from stg", ["stg"], ["mart"]),
        run("send", "export", 6, 7, ["mart"], ["file"]),
    )
    reply = get("tagged-columns", tag="PII")
    assert {one["field"]: (one["holds"], one["maskedBy"]) for one in reply["columns"]} == {
        "email": ("tagged", None),
        "raw": ("plain", None),
        "mixed": ("plain", None),
        "hash": ("masked", "job:etl:stage"),
        "key": ("masked", "job:etl:stage"),
        "fr": ("indirect", None),
    }
    assert [end["jobId"] for end in reply["deadEnds"]] == ["job:etl:export"]
    assert "2 not masked, 2 masked" in Page(client, "/tagged-columns", tag="pii").text
    assert "  key of mart  (masked)" in output_of("columns", "--tag", "pii")


def test_a_column_that_only_sql_gives_can_be_tagged(client):
    ingest(star_chain())
    assert client.post("/api/v1/namespaces/db/datasets/mart/fields/total/tags/secret").status_code == 200
    assert [one["nodeId"] for one in get("tagged-columns", tag="secret")["columns"]] == ["datasetField:db:mart:total"]
