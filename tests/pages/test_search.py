import random
import re

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from graphapp.store.text_matching import Query, fold
from tests.support.access import token_client
from tests.support.events import at, captured, dataset, dataset_event, event, ingest, run

pytestmark = pytest.mark.django_db

UUID = "0195b2a4-7c1e-7000-8000-00000000abcd"


@pytest.fixture
def find(client):
    def ask(text, *fields, **parameters):
        """The whole reply, or for each result the values of `fields`."""
        response = client.get("/api/v1/find", {"q": text, **parameters})
        assert response.status_code == 200, response.content
        found = response.json()
        values = [tuple(hit[field] for field in fields) for hit in found["results"]]
        return found if not fields else [value[0] for value in values] if len(fields) == 1 else values

    return ask


def name_datasets(*names):
    ingest([dataset_event(0, dataset(name)) for name in names])


def test_best_match_first(find):
    ranked = ["orders", "shop.orders", "shop.orders_v2", "shop.daily_orders", "shop.preorders"]
    name_datasets(*reversed(ranked), "unrelated")
    assert find("Orders", "text") == ranked


def test_each_kind_is_found_by_a_part_and_leads_to_a_node(client, find):
    ingest(run(UUID, "nightly_load", 0, 1, [], [dataset("orders", columns=["customer_id"], label=9007199254740993)]))
    fields = ("kind", "text", "nodeId")
    assert find("rder", *fields) == [("dataset", "orders", "dataset:db:orders")]
    assert find("tly_", *fields) == [("job", "nightly_load", "job:etl:nightly_load")]
    assert find("stomer", *fields) == [("column", "customer_id", "dataset:db:orders")]
    assert find("7C1E-7", *fields) == [("run", UUID, f"run:{UUID}")]
    [(kind, label, node_id)] = find("40993", *fields)
    assert (kind, label) == ("version", "9007199254740993")
    assert client.get("/api/v1/lineage", {"nodeId": node_id}).status_code == 200
    assert find("@" + node_id.partition("@")[2][:8], "nodeId") == [node_id]


def test_every_linked_name_finds_the_dataset_once(find):
    path = dataset("/warehouse/sales_files", "s3://lake", link=("hive", "mart.sales", "TABLE"))
    topic = dataset("clicks", "kafka://broker", link=("kafka://broker", "flink.local_view", "TABLE"))
    ingest(run("r1", "copy", 0, 1, [topic], [path]))
    assert find("warehouse", "nodeId", "where") == [
        ("dataset:hive:mart.sales", "s3://lake · another name of mart.sales")
    ]
    assert find("sales", "nodeId", "text") == [("dataset:hive:mart.sales", "mart.sales")]
    assert find("local_view", "nodeId") == ["dataset:kafka://broker:clicks"]


def test_several_words_narrow_by_namespace_or_dataset(find):
    ingest(
        [
            dataset_event(0, dataset(name, namespace, columns=["total"]))
            for name in "xy"
            for namespace in ("prod", "test")
        ]
    )
    assert find("x prod", "nodeId") == ["dataset:prod:x"]
    assert find("total prod y", "kind", "nodeId") == [("column", "dataset:prod:y")]
    assert find("prod", "nodeId") == ["dataset:prod:x", "dataset:prod:y"]


def test_columns_come_from_the_latest_schema_of_writers_and_of_readers(find):
    ingest(
        run("r1", "load", 0, 1, [], [dataset("orders", columns=["col_old"])]),
        run("r2", "load", 2, 3, [dataset("source", columns=["col_read"])], [dataset("orders", columns=["col_new"])]),
        run("r3", "load", 4, 5, ["source"], ["orders"]),
    )
    assert find("col_", "text") == ["col_new", "col_read"]


@pytest.mark.parametrize(
    ("text", "name", "marked"),
    [
        ("ÜBER", "x.übersicht", "über"),
        ("strasse", "Große_Straße", "Straße"),
        ("ΟΔΟΣ", "οδος_x", "οδος"),
        ("caf\u00e9", "cafe\u0301s", "cafe\u0301"),
        ("数据", "😀我的数据", "数据"),
        ("%", "100%", "%"),
        ("a_b", "a_b", "a_b"),
        ("\\", "a\\b", "\\"),
        ("'", "o'clock", "'"),
    ],
)
def test_case_is_ignored_and_no_character_is_a_wildcard(find, text, name, marked):
    name_datasets(name, "axb", "ünrelated")
    ingest(event("START", f"id {name}", "job", 0))
    [(found, [(start, end)]), (run_id, _)] = find(text, "text", "highlights")
    assert (found, found[start:end], run_id) == (name, marked, f"id {name}")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=12), st.text(min_size=1, max_size=4), st.text(max_size=12))
def test_any_part_of_a_name_is_found_and_highlighted(before, part, after):
    query, name = Query(part), before + part + after
    if query.words:
        assert query.fit(name) is not None
        marked = [fold(name[start:end]) for start, end in query.spans(name)]
        assert all(any(word in text for text in marked) for word in query.words)


def test_a_cut_result_says_so(find):
    name_datasets("t1", "t2", "t3")
    assert (find("t", limit=2)["truncated"], find("t", limit=3)["truncated"]) == (True, False)
    assert find("t", "text", limit=2) == ["t1", "t2"]


def test_in_a_long_history_old_runs_and_labels_need_their_whole_text(find, tune):
    ingest(
        *(
            run(f"run-{n}", "load", n, n, [], [dataset("orders", label=f"snap-{n}", columns=["c1"])])
            for n in range(1, 5)
        )
    )
    ingest(dataset_event(0, dataset("ancient", columns=["c1"])))
    assert find("run-")["horizon"] is None
    tune(search_recent_runs=2)
    assert find("run-")["horizon"] == at(3)
    assert (find("run-", "text"), find("snap", "text")) == (["run-4", "run-3"], ["snap-4", "snap-3"])
    assert (find("run-1", "text"), find("snap-1", "text")) == (["run-1"], ["snap-1"])
    assert find("c1", "kind").count("column") == 2


def test_results_and_lists_do_not_depend_on_the_order_of_arrival(client, find):
    events = captured("dbt-duckdb.jsonl") + captured("airflow.jsonl")
    events += [event("COMPLETE", f"tie{n // 2}", f"j{n}", 0, [], [dataset(f"d{n}", label="tie")]) for n in range(60)]
    answers = []
    for seed in (1, 2):
        random.Random(seed).shuffle(events)
        with transaction.atomic():
            ingest(events[:40])
            ingest(events[40:])
            pages = [
                re.sub('csrfmiddlewaretoken" value="\\w+', "", client.get(url).text)
                for url in ("/", "/datasets?sort=recent", "/jobs", "/runs")
            ]
            answers.append(pages + [find(text) for text in ("rent", "id", "tie", "tie1", "01")])
            transaction.set_rollback(True)
    assert answers[0] == answers[1]
    assert all(found["results"] for found in answers[0][4:])


def test_blank_text_finds_nothing(find):
    name_datasets("a b")
    assert find(" ")["results"] == []


@pytest.mark.parametrize(
    ("query", "field"), [("", "q"), ("q=a&limit=0", "limit"), ("q=a%00", "q"), ("q=" + "a" * 1001, "q")]
)
def test_a_bad_parameter_is_named(client, query, field):
    response = client.get(f"/api/v1/find?{query}")
    assert response.status_code == 400
    assert response.json()["message"].startswith(field)


def facets(description=None, owner=None, tags=()):
    return {
        **({"documentation": {"description": description}} if description else {}),
        **({"ownership": {"owners": [{"name": owner}]}} if owner else {}),
        **({"tags": {"tags": [{"key": tag, "value": "true"} for tag in tags]}} if tags else {}),
    }


@pytest.fixture
def shop():
    orders = dataset(
        "shop.orders", columns=["id", "amount"], **facets("One row for each basket", "team:sales", ["pii"])
    )
    files = dataset("raw/clicks", "s3://lake")
    sql = "insert into shop.orders -- nightly\nselect id, net_price from staging where day = '2026-03-01'"
    ingest(
        run(UUID, "orders", 0, 1, [files], [orders], sql=sql),
        run(
            "r2",
            "load_refunds",
            2,
            3,
            [],
            [dataset("shop.refunds", columns=["amount"])],
            job_facets=facets(owner="bob"),
        ),
    )


ORDERS = "dataset:db:shop.orders"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("orders", ("dataset", ORDERS)),
        ("orders.amount", ("column", ORDERS)),
        ("shop.refunds.amo", ("column", "dataset:db:shop.refunds")),
        (ORDERS, ("dataset", ORDERS)),
        ("job:etl:orders", ("job", "job:etl:orders")),
        (f"run:{UUID}", ("run", f"run:{UUID}")),
        ("datasetField:db:shop.orders:amount", ("column", ORDERS)),
        ("0195b…00000abcd", ("run", f"run:{UUID}")),
        ("0195b...00000abcd", ("run", f"run:{UUID}")),
        ("s3a://lake/raw/clicks/dt=2026-03-01/part-0001.parquet", ("dataset", "dataset:s3://lake:raw/clicks")),
        ("Path does not exist: s3://lake/raw/clicks/.", ("dataset", "dataset:s3://lake:raw/clicks")),
        ('ERROR: relation "prod"."shop"."orders" does not exist', ("dataset", ORDERS)),
        ('relation "refunds" does not exist', ("dataset", "dataset:db:shop.refunds")),
        ("PII", ("dataset", ORDERS)),
        ("team:sales", ("dataset", ORDERS)),
        ("bob", ("job", "job:etl:load_refunds")),
        ("basket row", ("dataset", ORDERS)),
        ("net_price", ("job", "job:etl:orders")),
        *((typo, ("dataset", ORDERS)) for typo in ("ordrs", "oredrs", "orfers", "orderrs", "shop ordrs")),
        ("amuont", ("column", ORDERS)),
    ],
)
def test_what_people_type_or_paste_finds_the_thing_first(find, shop, text, first):
    assert find(text, "kind", "nodeId")[0] == first


def test_a_hit_says_what_matched_and_a_guess_says_how_it_was_read(find, shop):
    assert find("basket", "matched", "excerpt") == [("description", "One row for each basket")]
    assert find("pii")["labels"] == [{"kind": "tag", "name": "pii"}]
    assert (find("ordrs")["readAs"], find("orders")["readAs"]) == ("orders", None)
    assert find("nightly")["results"] == find("xyzzy")["results"] == []


def test_what_is_no_longer_said_finds_nothing_and_what_is_added_by_hand_does(client, find, shop):
    ingest(run("r3", "orders", 5, 6, [], [dataset("shop.orders", **facets("Purchases"))], sql="select gross_price"))
    assert [find(text, "nodeId") for text in ("basket", "net_price", "team:sales", "pii")] == [[]] * 4
    assert find("gross_price", "nodeId") == ["job:etl:orders"]

    assert client.post("/api/v1/namespaces/db/datasets/shop.refunds/tags/pii").status_code == 200
    assert find("pii", "nodeId") == ["dataset:db:shop.refunds"]


def test_thousands_of_poor_matches_do_not_crowd_out_the_best(find):
    name_datasets(*(f"x{number}users" for number in range(300)), "a_very_long_schema_name.users")
    assert find("users", "text", limit=2)[0] == "a_very_long_schema_name.users"


def test_a_limited_reader_finds_nothing_by_what_is_hidden(required):
    secret = dataset("salaries", "hr", columns=["bonus"], **facets("Yearly pay", "payroll", ["secret"]))
    ingest(run("r1", "report", 0, 1, [secret], ["totals"], sql="select sum(bonus) from salaries"))
    reader = token_client("read", "db", "etl")

    for text in ("salaries", "salaires", "bonus", "yearly", "payroll", "secret", "dataset:hr:salaries"):
        found = reader.get("/api/v1/find", {"q": text}).json()
        assert (found["results"], found["labels"], found["readAs"]) == ([], [], None), text
    assert reader.get("/api/v1/find", {"q": "totlas"}).json()["readAs"] == "totals"
