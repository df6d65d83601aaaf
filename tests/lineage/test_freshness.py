"""Stale datasets."""

import pytest

from tests.support.access import token_client
from tests.support.answers import get, version_id
from tests.support.events import STREAMING, at, captured, dataset, event, ingest

pytestmark = pytest.mark.django_db


def stale(minute=None):
    """Each stale dataset's name, with those of the input to blame and of the dataset that has the newer version."""

    def name(node_id):
        return node_id.partition("@")[0].rpartition(":")[2].rpartition(".")[2]

    found = get("stale", **({} if minute is None else {"at": at(minute)}))["stale"]
    return {name(one["nodeId"]): (name(one["inputId"]), name(one["newerVersionId"])) for one in found}


def write(minute, output, *inputs, **options):
    name = output if isinstance(output, str) else output["name"]
    return event("COMPLETE", f"{name}{minute}", f"make {name}", minute, inputs, [output], **options)


def test_staleness_passes_downstream_until_each_is_rebuilt():
    ingest(
        write(0, "a"), write(1, "b", "a"), write(2, "c", "b"), write(10, "a"), write(11, "b", "a"), write(12, "c", "b")
    )
    assert stale(9) == stale() == {}
    assert stale(10) == {"b": ("a", "a"), "c": ("b", "a")}
    assert stale(11) == {"c": ("b", "b")}
    (found,) = get("stale", nodeId="dataset:db:c", at=at(10))["stale"]
    assert (found["versionId"], found["builtFromId"]) == (version_id("c", 0), version_id("a", 0))


def test_inputs_on_a_cycle_do_not_count():
    ingest(write(0, "src"), write(1, "a", "a", "b", "src"), write(2, "b", "a"))
    assert stale() == {}
    ingest(write(3, "src"))
    assert stale() == {"a": ("src", "src")}


def test_a_view_is_stale_only_when_an_input_is_but_a_table_over_it_falls_behind():
    ingest(write(0, "src"), write(1, "a", "src"), write(2, dataset("v", view=True), "a"), write(3, "a", "src"))
    ingest(write(4, "t", "v"), write(10, "a", "src"), write(20, "src"))
    assert stale(5) == {}
    assert stale(10) == {"t": ("v", "a")}
    assert stale()["v"] == ("a", "src")


def test_a_running_stream_keeps_up_and_a_stopped_one_does_not():
    ingest(write(0, "a"), write(5, "a"), write(20, "a"))
    ingest(
        [
            event(kind, "s", "flow", minute, ["a"], ["out"], job_facets=STREAMING)
            for kind, minute in (("START", 1), ("FAIL", 10))
        ]
    )
    assert stale(7) == stale(15) == {}
    assert stale() == {"out": ("a", "a")}


def test_only_the_partitions_that_were_read_count():
    ingest(
        write(0, dataset("a", partitions="1")),
        write(1, "b", dataset("a", partitions="1")),
        write(2, dataset("a", partitions="2")),
    )
    assert stale() == {}
    ingest(write(3, dataset("a", partitions="1")))
    assert stale() == {"b": ("a", "a")}


def test_after_dbts_failed_build_the_two_that_were_not_rebuilt_are_stale():
    ingest(captured("dbt-duckdb.jsonl"))
    assert stale() == {
        "daily_revenue": ("fct_rentals", "fct_rentals"),
        "monthly_revenue": ("daily_revenue", "fct_rentals"),
    }


def test_nothing_is_stale_after_airflows_runs():
    ingest(captured("airflow.jsonl"))
    assert stale() == {}


def test_a_reader_who_may_not_see_the_job_behind_a_view_still_gets_an_answer(settings):
    definition = write(1, dataset("v", view=True), "a")
    definition["job"]["namespace"] = "another team"
    ingest(write(0, "a"), definition, write(2, "b"), write(3, "t", "v", "b"), write(4, "b"))
    settings.LINEAGE_AUTH = "required"
    (found,) = token_client("read", "db", "etl").get("/api/v1/stale").json()["stale"]
    assert (found["nodeId"], found["inputId"]) == ("dataset:db:t", "dataset:db:b")
