"""Dataset versions, their ids, and which of them a run read."""

import uuid

import pytest

from tests.support.answers import Graph, dataset_of, get, reads_of, run_of, version_id, version_names, versions_of
from tests.support.core import parse_event
from tests.support.events import STREAMING, at, dataset, dataset_event, event, ingest, run

pytestmark = pytest.mark.django_db


def test_ids_and_hashes_are_pinned():
    ingest(run("r1", "j", 0, 1, ["a", dataset("l", label="7")], ["b"], sql="select 1"))
    ingest(event("START", "s", "flow", 0, [], [dataset("t", label="7")], job_facets=STREAMING))
    ingest(dataset_event(0, dataset("gone", lifecycle="DROP")))
    found = {name: versions_of(name)[0]["version"] for name in ("a", "b", "l", "t", "gone")}
    assert found == {
        "a": "3d4619d2-53e9-5738-92d7-dd7160b73cf9",
        "b": "f846005f-ae6b-513f-87d6-4bddde511322",
        "l": "7a0c843b-c6b0-5f39-a3e3-37a0c003522e",
        "t": "d2aa7c40-f022-51f6-9e14-e3cabe3e75bd",
        "gone": "9c2e23f4-62e7-5081-b763-0011e7fce9a1",
    }
    assert run_of("r1")["jobVersion"]["version"] == "4363ede5-569a-5b5e-80ed-9a5a91270633"
    space = uuid.uuid5(uuid.NAMESPACE_URL, "urn:lineage-viewer:ids")
    assert found["b"] == str(uuid.uuid5(space, '["db","b","run","r1"]'))

    content = parse_event('{"outputs": [{"name": "é", "n": [1.0, 0.25, 1e-7, 18446744073709551616]}]}'.encode())
    assert (content.digest.hex(), content.run_id) == (
        "4a3dd84d22ed5dfd511e627dee6d6d01",
        "3bef1ba7-a866-52b2-9a6e-13eec6b9cafd",
    )


@pytest.mark.parametrize("outcome", ["FAIL", "ABORT", "RUNNING"])
def test_only_a_completed_run_makes_a_version(outcome):
    ingest(
        run("good", "j", 0, 1, [], ["a"]), run("bad", "j", 2, 3, [], ["a"], outcome=outcome), run("r", "k", 4, 5, ["a"])
    )
    assert version_names("a") == ["a@good"]
    assert reads_of("r") == {"a@good": ("inferred", 0.9)}
    assert Graph("run:bad").data("bad")["unwrittenOutputs"] == [{"namespace": "db", "name": "a"}]


def test_a_create_with_no_inputs_is_dated_at_its_start():
    ingest(
        run("wrap", "create", 0, 9, [], [dataset("t", lifecycle="CREATE")]), run("fill", "insert", 1, 8, ["s"], ["t"])
    )
    ingest(run("ctas", "create", 0, 9, ["s"], [dataset("u", lifecycle="CREATE")]))
    assert version_names("t") == ["t@wrap", "t@fill"]
    assert versions_of("u")[0]["createdAt"] == at(9)


def test_versions_of_one_instant_go_by_commit_number_and_then_run_id():
    for run_id, commit in [("a", 10), ("z", -2), ("m", 9), ("y", None), ("x", None)]:
        ingest(event("COMPLETE", run_id, "j", 1, [], ["t"], run_facets={"skade_commit": {"commitSeq": commit}}))
    assert version_names("t") == ["t@x", "t@y", "t@z", "t@m", "t@a"]


def test_a_drop_is_a_version():
    ingest(run("w", "j", 0, 1, [], ["a", "b"]), run("d", "k", 2, 3, [], [dataset("a", lifecycle="DROP")]))
    ingest(dataset_event(4, dataset("b", lifecycle="DROP")))
    for name in "ab":
        assert [version["lifecycleState"] for version in versions_of(name)] == [None, "DROP"]
        assert dataset_of(name)["deleted"] is True


def test_a_renamed_dataset_is_built_from_the_old_names_last_version():
    rename = {"lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": "db", "name": "old"}}
    ingest(run("w", "j", 0, 1, [], ["old"]), run("mv", "k", 2, 3, [], [dataset("new", lifecycleStateChange=rename)]))
    assert set(Graph(version_id("new"), "upstream").edges) == {("w", "old@w"), ("old@w", "mv"), ("mv", "new@mv")}
    assert version_names("old") == ["old@w"]


def test_a_dataset_event_is_an_observation_and_readers_still_lead_to_the_writer():
    ingest(run("w", "j", 0, 1, [], [dataset("a", label="1", columns=["x"])]), run("r", "k", 4, 5, ["a"]))
    ingest(dataset_event(2, dataset("a", label="1", columns=["x", "y"], documentation={"description": "Orders"})))
    assert version_names("a") == ["a@w#1"]
    assert reads_of("r") == {"a@w#1": ("inferred", 0.9)}
    assert [field["name"] for field in versions_of("a")[0]["fields"]] == ["x"]
    assert ([field["name"] for field in dataset_of("a")["fields"]], dataset_of("a")["description"]) == (
        ["x", "y"],
        "Orders",
    )


def test_a_dataset_event_makes_a_version_for_a_label_that_no_run_wrote():
    ingest(run("early", "k", 0, 1, [dataset("a", label="5")]), dataset_event(3, dataset("a", label="5")))
    assert [(version["label"], version["createdAt"]) for version in versions_of("a")] == [("5", at(3))]


def test_a_read_by_label_takes_the_newest_by_its_end_else_the_earliest():
    ingest([event("COMPLETE", f"w{minute}", "j", minute, [], [dataset("a", label="1")]) for minute in (5, 7, 20)])
    ingest(event("COMPLETE", "other", "j", 8, [], [dataset("a", label="2")]))
    ingest(run("mid", "k", 6, 10, [dataset("a", label="1")]), run("before", "k", 0, 1, [dataset("a", label=1)]))
    assert reads_of("mid") == {"a@w7#1": ("reported", 1)}
    assert reads_of("before") == {"a@w5#1": ("reported", 1)}


def test_a_label_that_was_only_read_merges_with_its_late_writer_and_both_ids_find_it():
    ingest(run("r2", "k", 8, 9, [dataset("a", label="1")]), run("r1", "k", 4, 5, [dataset("a", label="1")]))
    assert [(version["createdByRun"], version["createdAt"]) for version in versions_of("a")] == [(None, at(4))]
    early_id = version_id("a")

    ingest(run("w", "j", 0, 1, [], [dataset("a", label="1")]))
    assert version_names("a") == ["a@w#1"]
    assert version_id("a") != early_id
    assert Graph(early_id).nodes["a@w#1"]["id"] == version_id("a")


@pytest.mark.parametrize(
    ("writes", "expected"),
    [
        ([1, 2, 30], {"a@w2": ("inferred", 0.9)}),
        ([1, 10], {"a@w10": ("inferred", 0.9)}),
        ([1, 15], {"a@w1": ("inferred", 0.5)}),
        ([1, 20], {"a@w1": ("inferred", 0.5)}),
        ([12, 15], {"a@w12": ("inferred", 0.5)}),
        ([30], {"a@initial": ("inferred", 0.9)}),
    ],
)
def test_a_read_with_no_label_is_inferred_from_the_times(writes, expected):
    ingest(run("r", "k", 10, 20, ["a"]))
    ingest([event("COMPLETE", f"w{minute}", "j", minute, [], ["a"]) for minute in writes])
    assert reads_of("r") == expected
    assert ("a@initial" in version_names("a")) == ("a@initial" in expected)


def test_a_run_that_reads_its_output_goes_from_one_version_to_the_next():
    ingest(run("r1", "j", 0, 1, ["a"], ["a"]), event("COMPLETE", "r2", "j", 2, ["a"], ["a"]))
    chain = {("a@initial", "r1"), ("r1", "a@r1"), ("a@r1", "r2"), ("r2", "a@r2")}
    assert set(Graph(version_id("a"), "upstream").edges) == set(Graph(version_id("a", 0), "downstream").edges) == chain


def test_a_run_does_not_read_its_own_version_even_by_label():
    ingest(run("r", "j", 0, 1, [dataset("a", label="1")], [dataset("a", label="1")]))
    assert set(Graph("run:r").edges) == {("a@#1", "r"), ("r", "a@r#1")}


def test_a_sources_schema_change_shows_though_no_write_was_reported():
    ingest(
        run("r1", "j", 0, 1, [dataset("a", columns=["x"])]), run("r2", "j", 5, 6, [dataset("a", columns=["x", "y"])])
    )
    fields = {minute: Graph("dataset:db:a", minute=minute).data("a")["fields"] for minute in (2, 7)}
    assert [len(fields[2]), len(fields[7])] == [1, 2]
    assert version_names("a") == ["a@initial"]


def test_a_read_never_alters_a_version():
    ingest(
        run("w", "j", 0, 1, [], [dataset("a", columns=["x", "y"])]), run("r", "k", 2, 3, [dataset("a", columns=["x"])])
    )
    assert len(versions_of("a")[0]["fields"]) == len(dataset_of("a")["fields"]) == 2


def test_a_table_keeps_its_columns_through_writes_that_report_none():
    ingest(run("create", "j", 0, 1, [], [dataset("a", columns=["x"])]), run("insert", "k", 2, 3, [], ["a"]))
    assert [field["name"] for field in dataset_of("a")["fields"]] == ["x"]


@pytest.mark.parametrize("place", ["facets", "inputFacets"])
def test_results_show_on_the_version_that_was_tested(place):
    tested = {
        "namespace": "db",
        "name": "a",
        place: {"dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": False}]}},
    }
    ingest(run("w1", "j", 0, 1, [], ["a"]), run("t", "test", 2, 3, [tested]), run("w2", "j", 4, 5, [], ["a"]))
    first, second = (version["facets"].get("dataQualityAssertions") for version in versions_of("a"))
    assert [(result["assertion"], result["success"]) for result in first["assertions"]] == [("unique", False)]
    assert second is None


def test_a_path_and_its_table_are_one_dataset_however_late_the_link_arrives():
    path, table = ("hdfs://nn", "/wh/t"), ("hive://ms:9083", "db.t")
    ingest(
        run("spark", "j", 0, 1, [], [dataset(path[1], path[0])]), run("hive", "k", 2, 3, [dataset(table[1], table[0])])
    )
    written_id = version_id(path[1], namespace=path[0])
    assert reads_of("hive") == {"db.t@initial": ("inferred", 0.9)}

    ingest(run("late", "k", 50, 51, [dataset(table[1], table[0], link=(*path, "LOCATION"))]))
    assert reads_of("hive") == {"db.t@spark": ("inferred", 0.9)}
    assert Graph(written_id).nodes["db.t@spark"]["id"] == f"dataset:{table[0]}:{table[1]}@{written_id[-36:]}"
    assert dataset_of(path[1], path[0]) == dataset_of(table[1], table[0])


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        (("hive://ms", "db.t", "TABLE"), "db.t"),
        (("arn:aws:glue:r:1", "table/db/t", "TABLE"), "table/db/t"),
        (("file:/tmp/warehouse", "db.t", "TABLE"), "/wh/t"),
        (("abfss://x", "/other", "LOCATION"), "/wh/t"),
    ],
)
def test_linked_names_show_as_a_table_whose_namespace_has_no_path(link, shown):
    ingest(run("w", "j", 0, 1, [], [dataset("/wh/t", "hdfs://nn", link=link)]))
    assert dataset_of(link[1], link[0])["name"] == dataset_of("/wh/t", "hdfs://nn")["name"] == shown


def test_a_link_within_one_namespace_joins_nothing():
    ingest(
        run("w", "j", 0, 1, [], [dataset(topic, "kafka", link=("kafka", "source", "TABLE")) for topic in ("x", "y")])
    )
    assert [found["name"] for found in get("namespaces/kafka/datasets")["datasets"]] == ["x", "y"]


def test_one_run_writing_two_names_that_turn_out_linked_made_one_version():
    ingest(run("w", "j", 0, 1, [], [dataset("t"), dataset("/t", "lake")]))
    ids = [version_id("t"), version_id("/t", namespace="lake")]
    ingest(dataset_event(9, dataset("/t", "lake", link=("db", "t", "TABLE"))))
    assert version_names("t") == ["t@w"]
    assert {Graph(node_id).nodes["t@w"]["id"] for node_id in ids} == {ids[0]}


@pytest.mark.parametrize(
    "odd_read",
    [
        {"inputs": ["source"]},
        {"inputs": [dataset("source", partitions="pq")]},
        {"inputs": ["source"], "job_facets": STREAMING},
        {"inputs": [dataset("source", link=("lake", "source", "LOCATION")), dataset("source", "lake")]},
    ],
    ids=["plain", "partitions", "stream", "two names"],
)
def test_each_run_that_read_a_source_is_counted_once(odd_read):
    ingest(run("r1", "j", 1, 2, ["source"]), run("r2", "j", 3, 4, ["source"]), event("START", "r3", "k", 5, **odd_read))
    assert Graph("run:r1", depth=0).nodes["source@initial"]["beyond"]["downstream"] == 2


def test_a_run_that_named_a_label_is_no_reader_of_the_initial_version():
    ingest(run("r1", "j", 1, 2, ["source"]), run("r2", "j", 3, 4, [dataset("source", label="7")]))
    assert Graph("run:r1", depth=0).nodes["source@initial"]["beyond"]["downstream"] == 0
