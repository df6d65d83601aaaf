"""Spellings of one place are one dataset with no rule, and two datasets are never one node."""

from itertools import permutations

import pytest

from tests.support.access import token_client
from tests.support.aliases import declare, undo
from tests.support.answers import Graph, dataset_of, get, route, version_id, version_names
from tests.support.core import rebuild
from tests.support.events import captured, dataset, ingest, run
from tests.support.invariant import every_fact, scratch_store
from tests.support.pages import Page

pytestmark = pytest.mark.django_db


def test_the_graph_holds_together_with_no_rule(client):
    ingest(captured("cases/one-place-two-spellings.jsonl"))
    assert Graph("run:r1", "upstream").inputs("r1") == {"shop.public.orders@w"}
    assert Graph("run:r2", "upstream").inputs("r2") == {"raw/events/@w"}
    assert dataset_of("shop.public.orders", "postgresql://DB.example")["namespace"] == "postgres://db.example:5432"
    assert get("aliases/suggestions")["suggestions"] == []
    names = Page(client, "/aliases", namespace="s3a://lake", name="raw/events")
    assert "same place" in names.text
    assert "2 datasets" not in (preview := Page(client, names.link("Cut…")).text)
    assert "1 dataset would become 2" in preview


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        (("mysql://db", "t"), ("jdbc:MySQL://DB:3306/", "t"), True),
        (("kafka://[::1]", "t"), ("kafka://[::1]:9092", "t"), True),
        (("file", "/data/t/"), ("file", "/data/t"), True),
        (("abfs://box@Acme.example", "t"), ("abfss://box@acme.example", "t/"), True),
        (("postgres://db", "t"), ("postgres://db:5433", "t"), False),
        (("postgres://db", "t"), ("postgres://db", "T"), False),
        (("kafka://k", "t/"), ("kafka://k", "t"), False),
        (("s3://lake/a", "t"), ("s3://lake/A", "t"), False),
        (("mysql://db", "t"), ("mariadb://db", "t"), False),
        (("Shop", "t"), ("shop", "t"), False),
    ],
)
def test_only_what_is_certain_is_joined(first, second, are_one):
    for number, (namespace, name) in enumerate((first, second)):
        ingest(run(f"r{number}", "j", number, number, [], [dataset(name, namespace)]))
    assert len(version_names(*first[::-1])) == 1 + are_one


def test_no_id_changes_and_a_cut_holds_whatever_comes_first_or_later():
    writes = [run(scheme, "j", 0, 1, [], [dataset("t", f"{scheme}://lake")]) for scheme in ("s3", "s3a", "s3n")]
    with scratch_store():
        ingest(writes[1])
        alone = version_id("t", namespace="s3a://lake")
    facts = []
    for steps in permutations([*writes, None]):
        with scratch_store():
            for step in steps:
                ingest(step) if step else declare("cut", "s3://lake", "t", "s3a://lake", "t")
            facts.append(every_fact())
    assert all(found == facts[0] for found in facts)
    ingest(*writes)
    assert set(Graph(alone, depth=0).nodes) == {"t@s3a"}
    cut = declare("cut", "s3://lake", "t", "s3a://lake", "t")
    assert (version_names("t", "s3://lake"), version_names("t", "s3a://lake")) == (["t@s3", "t@s3n"], ["t@s3a"])
    undo(cut)
    rebuild()
    assert len(version_names("t", "s3a://lake")) == 3


def test_a_cut_parts_a_folder_from_its_spelling_with_a_slash():
    ingest(run("r", "j", 0, 1, [dataset("t/", "s3://lake")], []), run("w", "k", 0, 0, [], [dataset("t", "s3://lake")]))
    declare("cut", "s3://lake", "t", "s3://lake", "t/")
    assert version_names("t/", "s3://lake") == ["t/@initial"]


def test_a_pattern_holds_in_every_spelling_of_its_namespace():
    ingest(run("w", "j", 0, 1, [], [dataset("t/dt=1", "s3a://lake")]))
    ingest(run("r", "k", 2, 3, [dataset("t/dt=1", "s3://lake")]))
    declare("pattern", "s3://lake", "t/dt=*")
    assert Graph("run:r", "upstream").inputs("r") == {"t@w"}


def test_sending_another_spelling_gains_a_limited_caller_nothing(settings):
    ingest(run("w", "pay", 0, 1, [], [dataset("salaries", "postgres://db:5432", columns=["ssn"], label="secret")]))
    ingest(run("r", "peek", 2, 3, [dataset("salaries", "postgresql://db")]))
    path = f"/api/v1/{route('datasets', 'salaries', 'postgresql://db')}"
    settings.LINEAGE_AUTH = "required"
    prying, trusted = (
        token_client("write", "postgresql://db"),
        token_client("read", "postgresql://db", "postgres://db:5432"),
    )
    for address in (path, f"{path}/versions"):
        assert "ssn" in trusted.get(address).text
        reply = prying.get(address)
        assert reply.status_code == 200
        assert not any(word in reply.text for word in ("ssn", "secret", "5432"))
    drop = {"eventTime": "2026-03-02", "dataset": dataset("salaries", "postgres://db:5432", lifecycle="DROP")}
    assert prying.post("/api/v1/lineage", drop, content_type="application/json").status_code == 403


def test_two_datasets_with_one_plain_id_are_two_nodes(client):
    ingest(captured("cases/two-datasets-one-id.jsonl"))
    graph = Graph("dataset:db:end", "upstream")
    assert (graph.inputs("c"), graph.inputs("b:c")) == ({"j1"}, {"j2"})
    candidates = get("lineage", 400, nodeId="dataset:a:b:c")["candidates"]
    for name, job, candidate in zip(("b:c", "c"), ("j2", "j1"), candidates, strict=True):
        node_id = graph.nodes[name]["id"]
        assert node_id in candidate.values()
        assert Graph(node_id, "upstream").inputs(name) == {job}
        assert len(Graph(f"{node_id}@latest", depth=0).nodes) == 1
        assert job in Page(client, "/dataset", nodeId=node_id).text
    assert set(Graph(version_id("c", namespace="a:b"), depth=0).nodes) == {"c@r1"}


def test_so_are_two_jobs():
    first, second = run("r1", "b:c", 0, 1, ["s1"], ["t"]), run("r2", "c", 0, 1, ["t"], ["u"])
    for event in second:
        event["job"]["namespace"] = "etl:b"
    ingest(first, second)
    graph = Graph("dataset:db:u", "upstream")
    assert (graph.inputs("c"), graph.inputs("b:c")) == ({"t"}, {"s1"})
    assert Graph(graph.nodes["c"]["id"], depth=0).outputs("c") == {"u"}
