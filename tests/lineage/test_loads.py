"""Incremental tables, partitions and backfills."""

import pytest

from graphapp.store.datasets.earlier_loads import earlier_loads, load_versions
from tests.support.answers import Graph, get, reads_of, version_id, version_names
from tests.support.commands import output_of
from tests.support.core import History, resolve
from tests.support.events import STREAMING, dataset, event, ingest, run
from tests.support.impact import ADDS, REPLACES, write

pytestmark = pytest.mark.django_db


def dbt(materialized):
    return {"outputs": [dataset("t", dbt_model={"config": {"materialized": materialized}})]}


def skade(verb):
    return {"outputs": ["t"], "job_facets": {"documentation": {"description": f"skade {verb} on t"}}}


def partitions(*days):
    return {"outputs": [dataset("t", partitions=days)]}


OVERWRITE = {"outputs": [dataset("t", lifecycle="OVERWRITE")]}
FULL_REFRESH = {**dbt("incremental"), "run_facets": {"dbt_run": {"full_refresh": True}}}


@pytest.mark.parametrize(
    ("writes", "held", "maybe_more"),
    [
        ([dbt("incremental"), OVERWRITE, dbt("incremental"), dbt("snapshot")], [2, 1], False),
        ([dbt("incremental"), dbt("table")], [], False),
        ([dbt("incremental"), FULL_REFRESH, dbt("incremental")], [1], False),
        ([skade("append"), skade("create"), skade("append"), skade("delete")], [2, 1], False),
        ([skade("append"), {"outputs": ["t"]}, skade("append")], [1], True),
        ([skade("append"), {"outputs": ["t"]}], [], False),
        ([OVERWRITE, {"outputs": ["t"], "job_facets": STREAMING}], [0], False),
        ([OVERWRITE, {"outputs": [dataset("t", lifecycle="DROP")]}, skade("append")], [], False),
        ([OVERWRITE, partitions("1"), partitions("2", "3"), partitions("3"), partitions("1")], [3, 2, 0], False),
    ],
)
def test_a_version_holds_the_loads_since_the_last_that_replaced_them(writes, held, maybe_more):
    ingest([event("COMPLETE", f"w{number}", "j", number, **options) for number, options in enumerate(writes)])
    history = History()
    (loads,) = earlier_loads(history, [resolve(history, version_id("t")).version], 10)
    ids = [version.id for version in load_versions(history, loads.rows)]
    assert (ids, loads.maybe_more, loads.total) == ([version_id("t", number) for number in held], maybe_more, len(held))


def load(run_id, minute, *days):
    return event("COMPLETE", run_id, "load", minute, [], [dataset("t", partitions=days)])


def test_a_backfill_is_not_the_source_of_a_reader_of_todays_partition():
    ingest(load("march3", 0, "03"), load("today", 5, "14"), load("backfill", 8, "03"))
    for run_id, days in {"of today": ["14"], "of both": ["03", "14"], "of all": None, "of old": ["01"]}.items():
        ingest(run(run_id, run_id, 10, 11, [dataset("t", partitions=days)]))
    assert set(reads_of("of today")) == {"t@today"}
    assert set(reads_of("of both")) == {"t@today", "t@backfill"}
    assert set(reads_of("of all")) == {"t@backfill"}
    assert set(reads_of("of old")) == {"t@initial"}
    assert version_names("t") == ["t@initial", "t@march3", "t@today", "t@backfill"]
    assert Graph(version_id("t", 2), "downstream").outputs("t@today") == {"of today", "of both"}


def test_a_walk_through_partitions_follows_those_alone():
    ingest(load("load1", 0, "1"), load("load2", 1, "2"))
    ingest(run("copy", "copy", 2, 3, [dataset("t", partitions="12")], [dataset("u", partitions="12")]))
    for day in "12":
        ingest(run(f"read{day}", "read", 4, 5, [dataset("u", partitions=day)]))
    upstream = Graph("run:read2", "upstream")
    assert upstream.inputs("copy") == {"t@load1", "t@load2"}
    assert {"load1", "load2"} & set(upstream.nodes) == {"load2"}
    assert Graph(version_id("t", 0), "downstream").outputs("u@copy") == {"read1"}


def incremental_history():
    for day in range(4):
        ingest(run(f"w{day}", "load", day * 10, day * 10 + 1, [], ["src"]))
        ingest(run(f"i{day}", "add", day * 10 + 2, day * 10 + 3, ["src"], **dbt("incremental")))
    ingest(run("report", "report", 50, 51, ["t"], ["out"]))


def test_earlier_loads_are_counted_and_unfold_with_all_that_they_were_built_from():
    incremental_history()
    folded = Graph(version_id("out"), "upstream")
    assert (folded.data("t@i3")["earlierLoads"], "t@i0" in folded.nodes) == (3, False)
    for loads in ("all", "dataset:db:t"):
        graph = Graph(version_id("out"), "upstream", loads=loads)
        assert graph.inputs("t@i3") == {"i3", "t@i0", "t@i1", "t@i2"}
        assert (graph.edges["t@i0", "t@i3"]["reason"], graph.inputs("i0")) == ("held", {"src@w0"})
    assert "t@i0" in Graph(version_id("t"), depth=0, loads="all").nodes
    assert Graph(version_id("out"), "upstream", loads="all", maxNodes=5).truncated


def test_a_reader_of_one_partition_got_no_load_of_the_others():
    ingest(
        load("load1", 0, "1"),
        load("load2", 1, "2"),
        run("one", "one", 4, 5, [dataset("t", partitions="2")]),
        run("all", "all", 4, 5, ["t"]),
    )
    assert [Graph(f"run:{reader}", "upstream").data("t@load2")["earlierLoads"] for reader in ("one", "all")] == [0, 1]


def test_a_dataset_listed_once_for_each_partition_has_them_all():
    ingest(
        load("load1", 0, "1"),
        load("load2", 1, "2"),
        run("r", "j", 2, 3, [dataset("t", partitions=day) for day in "12"]),
    )
    assert set(reads_of("r")) == {"t@load1", "t@load2"}


def copied(name, source, **options):
    mapping = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": source, "field": "x"}]}}}
    return dataset(name, columnLineage=mapping, **options)


def test_the_graph_its_columns_and_their_commands_agree_on_which_loads_are_certain():
    for minute, (source, mode) in enumerate([("old", REPLACES), ("eu", REPLACES), ("us", {}), ("asia", ADDS)]):
        ingest(write(minute, copied("t", source, **mode), source))
    graph = Graph(version_id("t"), "upstream", loads="all")
    held = {
        origin: edge.get("certain", True) for (origin, _), edge in graph.edges.items() if edge.get("reason") == "held"
    }
    assert held == {"t@t2": True, "t@t1": False}
    assert (graph.data("t@t3")["earlierLoads"], graph.data("t@t3")["mayHoldMore"]) == (1, True)

    column = "datasetField:db:t:x@latest"
    nodes = get("column-lineage", nodeId=column, loads="all")["graph"]
    assert {node["data"]["dataset"] for node in nodes} == {"t", "eu", "us", "asia"}
    doubted = [edge["origin"] for node in nodes for edge in node["inEdges"] if edge.get("certain") is False]
    assert [origin[-36:] for origin in doubted] == [version_id("t", 1)[-36:]]
    for command, node_id in (("columns", column), ("graph", version_id("t"))):
        assert output_of(command, node_id, "--loads", "all").count("if a later write of unknown mode kept it") == 1


def test_a_column_keeps_to_its_partition_across_a_view():
    ingest(write(0, copied("v", "t", view=True), "t"))
    ingest([write(minute, copied("t", day, partitions=[day]), day) for minute, day in ((1, "03"), (2, "14"))])
    ingest(write(3, copied("out", "v"), dataset("v", partitions=["03"])))

    def tables(node_id, direction):
        return {node["data"]["dataset"] for node in get("column-lineage", nodeId=node_id, direction=direction)["graph"]}

    assert tables("datasetField:db:out:x@latest", "upstream") == {"out", "v", "t", "03"}
    assert ["out" in tables(f"datasetField:db:{day}:x@latest", "downstream") for day in ("03", "14")] == [True, False]


def test_a_traced_column_goes_through_the_loads_that_the_picture_unfolds():
    ingest(write(0, copied("t", "eu"), "eu"), write(1, copied("t", "us"), "us"))
    picture = get("graph", nodeId=version_id("t"), loads="all", trace="dataset:db:t", traceField="x")
    assert {picture["cards"][edge["origin"]]["name"] for edge in picture["columnEdges"]} == {"eu", "us"}
