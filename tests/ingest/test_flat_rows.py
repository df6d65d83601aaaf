"""Rows and events in one store, and rows out of it."""

import io
from itertools import permutations

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lineage_viewer.rows import to_rows
from tests.support.answers import get, run_of
from tests.support.core import rebuild
from tests.support.events import at, dataset, ingest, run
from tests.support.flat import commit, ingest_rows, micros, read, row
from tests.support.invariant import assert_same, every_reply, scratch_store

pytestmark = pytest.mark.django_db

BIG = 2**63 - 1
READS = [dataset("dim", "lake", label=-BIG - 1), dataset("raw", "shop-7", label="18")]
COMMIT = commit("c1", "load", READS, [dataset("day", "lake", label=BIG)], verb="overwrite", number=BIG)


def listed(**params):
    return get("lineage/rows", **params)["rows"]


def picture(node_id="dataset:lake:day@latest"):
    return get("graph", nodeId=node_id)


def test_rows_draw_the_graph_of_their_event():
    with scratch_store():
        ingest(COMMIT)
        expected = picture(), listed()
    assert ingest_rows(to_rows(COMMIT), "lake").new == 2
    assert (picture(), listed()) == expected
    assert listed() == to_rows(COMMIT)


@pytest.mark.parametrize("namespace", ["skade", "lake"])
def test_a_real_event_wins_in_any_order_and_leaves_no_ghost(namespace):
    with scratch_store():
        ingest(COMMIT)
        expected = every_reply()
    rows = [*to_rows(COMMIT)[:1], row("c1", "other", "ghost", "ghost2", source_instance="far", ts_micros=micros(9))]
    steps = [lambda: ingest(COMMIT), *(lambda one=one: ingest_rows([one], namespace) for one in rows)]
    for order in list(permutations(steps))[::2]:
        with scratch_store():
            for step in order:
                step()
            assert [found["name"] for found in get("namespaces")["namespaces"]] == ["lake", "shop-7"]
            assert (listed(), get("search", q="ghost")["results"]) == (to_rows(COMMIT), [])
            replies = every_reply()
            assert_same(replies, expected)


def test_rows_complete_a_run_of_which_only_the_start_came():
    ingest_rows([row("c1", "load", "raw", "day", output_snapshot=5, ts_micros=micros(3))])
    ingest(commit("c1", "real", [], [], event_type="START", minute=1))
    for _ in range(2):
        assert (run_of("c1")["state"], run_of("c1")["durationMs"]) == ("COMPLETED", 120_000)
        assert listed() == [row("c1", "real", "raw", "day", output_snapshot=5, ts_micros=micros(3))]
        assert [found["name"] for found in get("namespaces")["namespaces"]] == ["lake"]
        rebuild()


def test_a_rows_kind_of_system_is_kept_also_beside_its_event():
    systems = {"source_system": "kafka", "source_instance": "k:9092", "target_system": "spark"}
    rows = [row("c1", "load", "topic", "day", commit_seq=1, **systems)]
    ingest_rows(rows)
    assert listed() == rows
    ingest(commit("c1", "load", [dataset("topic", "k:9092")], ["day"], verb="append", number=1))
    assert listed() == rows
    badges = {card["name"]: [badge["text"] for badge in card.get("badges", ())] for card in picture()["cards"]}
    assert badges == {"topic": ["kafka"], "load": [], "day": ["spark"]}


def test_append_is_declared_only_beside_a_commit_number():
    ingest_rows([row("a", "j", None, "t"), row("b", "j", None, "t", commit_seq=0)])
    ingest_rows([row("c", "j", None, "t", operation="delete")])
    stops = get("timeline", nodeId="dataset:skade:t")["stops"]
    assert [(stop["operation"], stop["commitSeq"]) for stop in stops] == [
        (None, None),
        ("delete", None),
        ("append", "0"),
    ]


def test_only_skades_commits_mark_foreign_systems():
    ingest(COMMIT, run("r", "etl", 0, 1, ["a"], ["b"]))
    ingest_rows([row("back", "etl", "a", "c", source_system="external", source_instance="db")])

    def marked(node_id):
        cards = picture(node_id)["cards"]
        return {card["name"] for card in cards for badge in card.get("badges", ()) if badge["kind"] == "foreign"}

    assert marked("dataset:lake:day") == marked("dataset:lake:day@latest") == {"raw"}
    assert marked("dataset:db:a") == set()


@pytest.mark.parametrize("node_id", ["dataset:lake:t", "job:lake:j"])
def test_commit_numbers_order_the_stops_of_one_instant(node_id):
    numbers = dict(zip("zyxwvu", (None, -BIG - 1, -2, 9, 10, BIG), strict=True))
    ingest([commit(run_id, "j", [], ["t"], number=number) for run_id, number in numbers.items()])
    stops = get("timeline", nodeId=node_id)["stops"]
    assert [stop["runId"] for stop in stops] == [one["event_id"] for one in listed()] == list(numbers)
    assert stops[-1]["commitSeq"] == str(BIG)
    assert [get("timeline/stop", nodeId=stop["nodeId"])["stop"] for stop in stops] == stops
    assert get("namespaces/lake/jobs/j")["latestRun"]["id"] == "u"


def test_pages_cut_anywhere_and_list_completed_runs_only(tune):
    tune(row_export_runs=2)
    commits = [commit(f"c{n}", "j", ["a", "b", "c"][: n % 4], ["x", "y"][n % 2 :], minute=n // 3) for n in range(7)]
    ingest(commits[::-1], run("failed", "j", 0, 1, [], ["x"], outcome="FAIL"), run("reader", "j", 0, 1, ["x"]))
    everything = to_rows(commits)
    for offset in range(len(everything) + 1):
        assert listed(offset=offset, limit=3) == everything[offset : offset + 3]
    assert (listed(), listed(limit=0)) == (everything, [])
    assert listed(**{"from": at(1), "to": at(1)}, namespace="lake") == to_rows(commits[3:6])
    assert listed(namespace="db") == []


def test_a_page_takes_few_queries_however_long():
    ingest([commit(f"c{n}", f"j{n}", [f"a{n}"], [f"b{n}"], verb="append") for n in range(40)])
    with CaptureQueriesContext(connection) as queries:
        assert len(listed()) == 40
    assert len(queries) < 8


@pytest.mark.parametrize("form", ["json", "csv", "parquet", "arrow"])
def test_each_format_reads_back(client, form):
    ingest(COMMIT)
    data = client.get("/api/v1/lineage/rows", {"format": form}, HTTP_HOST="localhost").content
    assert [item.row for item in read(data)] == to_rows(COMMIT)
    if form in ("parquet", "arrow"):
        table = pq.read_table(io.BytesIO(data)) if form == "parquet" else pa.ipc.open_file(data).read_all()
        assert table.to_pylist() == to_rows(COMMIT)
        assert [field.name for field in table.schema if field.type == pa.int64()] == [
            *("input_snapshot", "output_snapshot", "ts_micros", "commit_seq")
        ]
