"""Every id that we emit resolves, and every way to write one."""

import pytest

from tests.support.answers import Graph, dataset_of, get, version_id
from tests.support.events import dataset, ingest, run

pytestmark = pytest.mark.django_db

NAMES = [
    ("trino://h:1337", "1234"),
    ("jdbc:h2:mem:x", "a:b"),
    ("arn:aws:glue:r:1", "table/db/t"),
    ("abfss://c@acct.dfs.example", "a#b@c"),
    ("数据", "表 100%+%2F"),
    ("db", " line\nbreak "),
    ("db", "t/versions"),
    ("a/datasets/b", "x@latest"),
    ("db", "<img src=x onerror=alert(1)>"),
]


@pytest.mark.parametrize(("namespace", "name"), NAMES)
def test_every_id_in_a_graph_resolves_to_its_node(namespace, name):
    events = run(name, name, 0, 1, [dataset(f"{name}!", namespace)], [dataset(name, namespace, label=name)])
    ingest([event | {"job": {"namespace": namespace, "name": name}} for event in events])
    for focus in (f"run:{name}", f"job:{namespace}:{name}", f"job:{namespace}:{name}@latest"):
        nodes = get("lineage", nodeId=focus)["graph"]
        assert len(nodes) == 3
        for node in nodes:
            assert node["id"] in [found["id"] for found in get("lineage", nodeId=node["id"], depth=0)["graph"]]
    assert get("lineage", nodeId=f"dataset:{namespace}:{name}#{name}", depth=0)["graph"][0]["data"]["label"] == name


@pytest.fixture
def versions():
    ingest(run("w1", "j", 0, 1, [], [dataset("t", label="first")]), run("w2", "j", 2, 3, [], ["t"]))
    return version_id("t", 0)[-36:]


def test_a_version_is_its_uuid_a_prefix_its_label_or_latest(versions):
    for spelling in (f"@{versions}", f"#{versions.upper()}", f"@{versions[:8]}", f"@{versions[:13]}", "@first"):
        assert set(Graph(f"dataset:db:t{spelling}", depth=0).nodes) == {"t@w1#first"}
    assert set(Graph("dataset:db:t@latest", depth=0).nodes) == {"t@w2"}
    assert set(Graph("dataset:db:t@latest", depth=0, minute=2).nodes) == {"t@w1#first"}
    assert "no version" in get("lineage", status=404, nodeId=f"dataset:db:t@{versions[:7]}")["message"]


@pytest.mark.parametrize("route", ["lineage", "namespaces/anything/lineage"])
def test_the_proposals_example_urls_keep_their_version(client, versions, route):
    reply = client.get(f"/api/v1/{route}?nodeId=nodeId=dataset:db:t&@{versions}&depth=0")
    assert [node["id"] for node in reply.json()["graph"]] == [f"dataset:db:t@{versions}"]


def test_an_id_that_matches_two_things_says_so_and_separate_parameters_choose():
    ingest(run("w", "j", 0, 1, [], [dataset("b:c", "a"), dataset("c", "a:b")]))
    refusal = get("lineage", status=400, nodeId="dataset:a:b:c")
    assert "`namespace` and `name`" in refusal["message"]
    assert [(found["namespace"], found["name"]) for found in refusal["candidates"]] == [("a", "b:c"), ("a:b", "c")]
    for chosen in ({"nodeId": "dataset:a:b:c"}, {}, {"type": "DATASET", "version": "latest"}):
        (node,) = get("lineage", namespace="a:b", name="c", direction="both", depth=0, **chosen)["graph"]
        assert node["data"]["name"] == "c"
    assert len(get("lineage", nodeId=version_id("c", namespace="a:b"), depth=0)["graph"]) == 1
    assert "job:etl:j" in [node["id"] for node in get("lineage", namespace="etl", name="j")["graph"]]


@pytest.mark.parametrize(
    "typed", ["dataset:db:sales.ordrs", "dataset:wrong:sales.orders", "ordrs", "dataset:db:SALES.ORDERS@1"]
)
def test_an_unknown_id_suggests_close_names(typed):
    ingest(run("w", "j", 0, 1, ["sales.customers"], ["sales.orders"]))
    assert get("lineage", status=404, nodeId=typed)["suggestions"][0] == "dataset:db:sales.orders"


def test_names_are_case_sensitive():
    ingest(run("w", "j", 0, 1, ["T"], ["t"]))
    assert dataset_of("T")["currentVersion"] != dataset_of("t")["currentVersion"]


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"nodeId": ""}, "nodeId"),
        ({"depth": -1}, "depth"),
        ({"maxNodes": 0}, "maxNodes"),
        ({"direction": "sideways"}, "direction"),
        ({"at": "yesterday"}, "at"),
        ({"at": "2026-03-01", "to": "2026-03-02"}, "at"),
        ({"from": "2026-03-02", "to": "2026-03-01"}, "from"),
    ],
)
def test_a_bad_parameter_is_named(params, field):
    assert get("lineage", status=400, **{"nodeId": "run:r", **params})["errors"][0].startswith(f"{field}: ")


def test_an_offset_whose_plus_was_not_escaped_is_read_as_meant(client, versions):
    reply = client.get("/api/v1/lineage?nodeId=dataset:db:t&depth=0&at=2026-03-01T02:02:00+02:00")
    assert reply.json()["graph"][0]["data"]["label"] == "first"
