"""Column lineage, through the API and the command."""

import json
import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.answers import get, reads_of, version_id, versions_of
from tests.support.commands import output_of, run_command
from tests.support.events import (
    STREAMING,
    at,
    captured,
    dataset,
    dataset_event,
    event,
    ingest,
    needs_public_events,
    public,
    run,
)
from tests.support.invariant import scratch_store

pytestmark = pytest.mark.django_db


def source(text, **more):
    name, _, field = text.partition(".")
    return {"namespace": "db", "name": name, "field": field, **more}


def mapped(name, fields, wide=(), **options):
    """`fields` gives each output field its sources, as in "a.x b.y"."""
    facet = {"fields": {field: {"inputFields": list(map(source, text.split()))} for field, text in fields.items()}}
    return dataset(name, columnLineage={**facet, "dataset": list(wide)}, **options)


def field_at(name, field, position=-1, namespace="db"):
    return f"datasetField:{namespace}:{name}:{field}@{versions_of(name, namespace)[position]['version']}"


def ask(node_id, direction="upstream", **params):
    return get("column-lineage", nodeId=node_id, direction=direction, **params)


def edges(node_id, direction="upstream", **params):
    graph = ask(node_id, direction, **params)["graph"]
    return {(edge["origin"], edge["destination"]): edge for node in graph for edge in node["outEdges"]}


def links(node_id, direction="upstream", **params):
    """Edges without their versions, as in "a.x>b.y"."""
    short = lambda end: end.partition("@")[0].removeprefix("datasetField:db:").replace(":", ".")  # noqa: E731
    return {">".join(map(short, ends)) for ends in edges(node_id, direction, **params)}


def two_builds():
    ingest(
        run("a1", "load", 0, 1, [], [dataset("a", columns=["x", "y"])]),
        run("b1", "build", 2, 3, ["a"], [mapped("b", {"v": "a.x"}, columns=["v"])]),
        run("a2", "load", 4, 5, [], [dataset("a", columns=["x", "y"])]),
        run("b2", "build", 6, 7, ["a"], [mapped("b", {"v": "a.y"}, columns=["v"])]),
        run("c1", "report", 8, 9, ["b"], [mapped("c", {"w": "b.v"})]),
    )


def test_dbt_district_traces_to_the_second_version_of_stations_and_on_to_its_source():
    ingest(captured("dbt-duckdb.jsonl"))
    duck = "duckdb://bikeshop.duckdb"
    district = field_at("bikeshop.main_marts.fct_rentals", "district", 1, duck)
    staged = field_at("bikeshop.main_staging.stg_stations", "district", 1, duck)
    assert [ends for ends, edge in edges(district, depth=1).items() if not edge["derived"]] == [(staged, district)]
    (raw,) = (origin for origin, destination in edges(district) if destination == staged)
    assert (staged, district) in edges(raw, "downstream")


@needs_public_events
def test_spark_reports_indirect_transformations():
    ingest(public("CLL"))
    found = edges("datasetField:file:/tmp/cll_test/tbl1:agg", depth=1).values()
    assert {"JOIN", "FILTER", "AGGREGATION"} <= {step["subtype"] for edge in found for step in edge["transformations"]}


def test_each_version_run_and_time_has_its_own_mapping():
    two_builds()
    first = (field_at("a", "x", 0), field_at("b", "v", 0))
    for node_id in (first[1], first[1].replace("@", "#"), version_id("b", 0), "run:b1"):
        assert list(edges(node_id)) == [first]
    edge = edges(first[0], "downstream")[first]
    assert (edge["provenance"], edge["confidence"], edge["runId"]) == ("inferred", 0.9, "b1")
    assert links("job:etl:build@latest") == links("job:etl:build") == {"a.y>b.v"}
    assert links("datasetField:db:b:v", at=at(4)) == {"a.x>b.v"}
    assert links("datasetField:db:a:x", "downstream") == set()
    assert links("dataset:db:a", "downstream") == {"a.y>b.v", "b.v>c.w"}


def test_a_write_with_no_mapping_keeps_the_last_reported_one_for_plain_requests_only():
    two_builds()
    ingest(
        run("b3", "build", 10, 11, ["a"], [dataset("b", columns=["v"])]), dataset_event(12, mapped("b", {"v": "z.q"}))
    )
    assert links(field_at("b", "v")) == set()
    assert links("datasetField:db:b:v", at=at(11)) == {"a.y>b.v"}
    assert links("datasetField:db:z:q", "downstream", depth=1) == {"z.q>b.v"}


def test_marquez_requests_get_reversed_in_edges_and_with_downstream():
    two_builds()
    a, b = get("namespaces/any/column-lineage", nodeId="datasetField:db:b:v", withDownstream="False")["graph"]
    assert [(edge["origin"], edge["destination"]) for edge in b["inEdges"]] == [(b["id"], a["id"])]
    assert (b["type"], b["data"]["fieldType"], b["data"]["inputFields"][0]["field"]) == ("DATASET_FIELD", "INT", "y")
    assert b["beyond"] == {"upstream": 0, "downstream": 1}
    assert len(get("column-lineage", nodeId=b["id"], withDownstream="True")["graph"]) == 3
    assert ask(b["id"])["graph"][1]["inEdges"][0]["origin"] == a["id"]
    cut = ask("datasetField:db:c:w", maxNodes=2)
    assert (cut["truncated"], cut["graph"][0]["beyond"]["upstream"]) == (True, 1)


def test_a_dataset_that_only_a_mapping_names_is_traced_and_found_but_is_no_input():
    ingest(run("r", "j", 0, 1, [], [mapped("t", {"absent": "raw.x"}, columns=["other"])]))
    ((origin, destination),) = edges("run:r")
    assert list(edges(origin, "downstream")) == [(origin, destination)]
    assert links("datasetField:db:raw:x", "downstream") == {"raw.x>t.absent"}
    assert reads_of("r") == {}
    assert get("lineage", nodeId="dataset:db:raw")["graph"][0]["outEdges"] == []
    assert [found["nodeId"] for found in get("search", q="raw")["results"]] == ["dataset:db:raw"]


def test_a_view_passes_on_the_version_that_stood_when_its_reader_began():
    ingest(
        run("view", "define", 2, 3, ["a"], [mapped("v", {"x": "a.x"}, view=True)]),
        *(run(f"a{minute}", "load", minute, minute + 1, [], ["a"]) for minute in (0, 4)),
        run("read", "report", 6, 7, ["v"], [mapped("t", {"x": "v.x"})]),
    )
    path = {(field_at("a", "x", 1), field_at("v", "x")), (field_at("v", "x"), field_at("t", "x"))}
    assert set(edges("run:read")) == set(edges(field_at("a", "x", 1), "downstream")) == path
    assert links(field_at("a", "x", 0), "downstream") == {"a.x>v.x"}


def test_transformations_in_every_form():
    hashed = source("a.email", transformations=[{"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True}])
    facet = {
        "fields": {
            "new": {"inputFields": [hashed]},
            "old": {
                "inputFields": [source("a.email")],
                "transformationType": "MASKED",
                "transformationDescription": "md5",
            },
        },
        "dataset": [source("a.day", transformations=[{"type": "INDIRECT", "subtype": "FILTER"}])],
    }
    ingest(run("r", "j", 0, 1, ["a"], [dataset("t", columns=["constant"], columnLineage=facet)]))
    found = {
        (origin.split(":")[-1], destination.split(":")[-1]): [tuple(step.values()) for step in edge["transformations"]]
        for (origin, destination), edge in edges("dataset:db:t").items()
    }
    assert found == {
        ("email", "new"): [("DIRECT", "TRANSFORMATION", None, True, False, False)],
        ("email", "old"): [(None, "MASKED", "md5", True, False, False)],
        **{("day", field): [("INDIRECT", "FILTER", None, False, True, False)] for field in ("new", "old", "constant")},
    }
    assert get("impact", nodeId="datasetField:db:a:email")["affected"][0]["fields"] == ["new", "old"]


def test_the_lineage_facet_maps_fields_on_a_dataset_or_on_its_job():
    entry = {"inputs": [source("a.day")], "fields": {"v": {"inputs": [source("a.x"), {"type": "JOB"}]}}}
    on_job = {"lineage": {"entries": [{"type": "DATASET", "namespace": "db", "name": "u", **entry}]}}
    ingest(run("r", "j", 0, 1, [], [dataset("t", lineage=entry)]), run("s", "k", 0, 1, job_facets=on_job))
    assert links("run:r") == {"a.day>t.v", "a.x>t.v"}
    assert links("datasetField:db:a:x", "downstream") == {"a.x>t.v", "a.x>u.v"}


def test_a_struct_leads_to_its_member_in_any_letter_case():
    ingest(
        run("r1", "j1", 0, 1, ["a"], [mapped("b", {"home": "a.address"})]),
        run("r2", "j2", 2, 3, ["b"], [mapped("c", {"zip": "b.HOME.zip"})]),
    )
    path = {"a.address>b.home", "b.home>b.home.zip", "b.home.zip>c.zip"}
    for found in (links(field_at("c", "zip"), depth=2), links(field_at("a", "address"), "downstream")):
        assert {link.lower() for link in found} == path


def test_a_column_is_one_node_in_any_letter_case_and_is_spelled_as_in_its_schema():
    ingest(captured("cases/column-letter-case.jsonl"))
    for start in ("datasetField:db:users:EMAIL", "datasetField:db:users:Email", field_at("users", "EMAIL")):
        assert links(start, "downstream") == {"users.EMAIL>mailing.email"}
        assert "dataset:db:mailing" in str(get("impact", nodeId=start)["affected"])
    assert links("datasetField:db:mailing:email") == {"users.EMAIL>mailing.email"}
    assert [node["data"]["field"] for node in get("column-lineage", nodeId="dataset:db:users")["graph"]] == [
        "EMAIL",
        "ID",
    ]


def test_letter_case_matters_in_a_dataset_that_has_both_spellings():
    ingest(
        run("r1", "j1", 0, 1, [], [dataset("a", columns="xX")]),
        run("r2", "j2", 2, 3, ["a"], [mapped("b", {"y": "a.x"})]),
    )
    assert links("datasetField:db:a:x", "downstream") == {"a.x>b.y"}
    assert links("datasetField:db:a:X", "downstream") == set()
    assert "dataset:db:b" not in str(get("impact", nodeId=field_at("a", "X"))["affected"])


def test_ids_are_looked_up_and_mistakes_explained():
    ingest(run("r", "j", 0, 1, [], [mapped("t:u", {"v@w": "a.x"}), mapped("t", {"u:v@w": "a.y", "total": "a.z"})]))
    node_id = "datasetField:db:t:u:v@w"
    assert [found["name"] for found in get("column-lineage", 400, nodeId=node_id)["candidates"]] == ["t", "t:u"]
    assert links(node_id, field="v@w") == {"a.x>t.u.v"}
    assert len(get("column-lineage", namespace="db", name="t", field="u:v@w", version="latest")["graph"]) == 2
    assert get("column-lineage", 404, nodeId="datasetField:db:t:TOTALS")["suggestions"] == ["datasetField:db:t:total"]
    assert "no version 'nine'" in get("column-lineage", 404, nodeId="datasetField:db:t:total@nine")["message"]
    assert "field" in get("column-lineage", 400, nodeId="run:r", field="x")["message"]


def test_a_wide_table_takes_no_more_queries_than_a_narrow_one():
    counts = []
    for name, width in (("narrow", 2), ("wide", 2000)):
        fields = {f"c{number}": f"{name}_in.c{number}" for number in range(width)}
        ingest(run(name, name, 0, 1, [f"{name}_in"], [mapped(name, fields, columns=list(fields))]))
        with CaptureQueriesContext(connection) as queries:
            assert len(ask(f"run:{name}", "both", maxNodes=5000)["graph"]) == 2 * width
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_command_prints_a_tree_or_the_reply_of_the_api():
    two_builds()

    def printed(*arguments):
        return output_of("columns", *arguments)

    assert printed("datasetField:db:c:w").splitlines() == ["w of c", "  ← v INT of b", "    ← y INT of a"]
    assert json.loads(printed("run:b2", "--direction", "both", "--format", "json")) == ask("run:b2", "both")
    refused = run_command("columns", "datasetField:db:b:vv")
    assert (refused.returncode, "no field 'vv'" in refused.stderr) == (1, True)


def random_history(dice, *, passing):
    """Few names and instants, with cycles, labels, links, partitions and sources that are no input."""
    events = []
    for number in range(9):
        start, output = dice.randrange(12), dice.choice("abcd")
        fields = {field: f"{dice.choice('abcdg')}.{dice.choice('xy')}" for field in "xy"}
        options = {"label": dice.choice([None, None, "1"]), "view": passing and output == "c"}
        options |= (
            {"link": ("lake", output, "TABLE")}
            if dice.random() < 0.1
            else {"partitions": dice.choice([None, "p", "q"])}
        )
        inputs = [
            dataset(name, label=dice.choice([None, None, "1"]), partitions=dice.choice([None, "p", "pq"]))
            for name in dice.sample("abcd", 2)
        ]
        outcome, facets = dice.choice(["COMPLETE"] * 5 + ["FAIL"]), STREAMING if passing and output == "d" else None
        written = [mapped(output, fields, **options)]
        events += run(
            f"r{number}", output, start, start + dice.randrange(3), inputs, written, outcome=outcome, job_facets=facets
        )
    return [*events, event("COMPLETE", "all", "touch", 20, list("abcd"))]


@pytest.mark.parametrize("seed", range(6))
def test_downstream_is_the_reverse_of_upstream(seed):
    ingest(random_history(random.Random(seed), passing=False))
    versions = [f"dataset:db:{name}@{version['version']}" for name in "abcd" for version in versions_of(name)]
    for ids, params in ((versions, {}), ([f"dataset:db:{name}" for name in "abcd"], {"at": at(9)})):
        upward = {ends: edge for node_id in ids for ends, edge in edges(node_id, depth=1, **params).items()}
        starts = {*ids, *(origin for origin, _ in upward)}
        downward = {
            ends: edge for start in starts for ends, edge in edges(start, "downstream", depth=1, **params).items()
        }
        assert upward
        assert downward == upward


@pytest.mark.parametrize("seed", range(4))
def test_order_of_arrival_changes_no_reply(seed):
    dice = random.Random(seed)
    events, replies = random_history(dice, passing=True), []
    for batches in ([events], [[one] for one in dice.sample(events, len(events))]):
        with scratch_store():
            for batch in batches:
                ingest(batch)
            ids = [*(f"dataset:db:{name}" for name in "abcd"), *(f"run:r{number}" for number in range(9))]
            replies.append([ask(node_id, "both", maxNodes=9) for node_id in ids])
    assert replies[0] == replies[1]
    assert any(node["inEdges"] for reply in replies[0] for node in reply["graph"])
