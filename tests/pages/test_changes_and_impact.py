"""The Changes and Impact tabs, earlier loads, and the controls of a column."""

import csv
import json
import re
from html import unescape

import pytest

from graphapp.pages.details import changes, impact
from tests.support.details import Details, checked, findings, page, panel, typed, versions
from tests.support.events import at, captured, dataset, event, ingest, run
from tests.support.pages import HOSTILE

pytestmark = pytest.mark.django_db

DBT = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_"
ADDS = {"dbt_model": {"materialized": "incremental"}}


def write(minute, output, *inputs, job=None, **options):
    name = output if isinstance(output, str) else output["name"]
    return event("COMPLETE", f"{name}{minute}", job or f"make {name}", minute, inputs, [output], **options)


def diff_lines(shown, kind):
    return [unescape(line) for line in re.findall(rf'<li class="{kind}">(.*?)</li>', shown.html, re.DOTALL)]


def cards(shown):
    return [json.loads(unescape(ids)) for ids in re.findall(r'data-cards="([^"]*)"', shown.html)]


def mapped(name, **sources):
    fields = {
        field: {"inputFields": [{"namespace": "db", "name": "a", "field": source}]} for field, source in sources.items()
    }
    return dataset(name, columns=sources, columnLineage={"fields": fields})


@pytest.mark.parametrize("view", [panel, page])
def test_dbts_second_build_blames_fct_rentals_and_stg_bikes_reached_five_versions(client, view):
    ingest(captured("dbt-duckdb.jsonl"))
    revenue, rentals = (versions(f"{DBT}marts.{name}")[1].id for name in ("monthly_revenue", "fct_rentals"))
    shown = view(client, revenue, tab="changes")
    labels = re.findall(r"<strong>(.*?)</strong> <span class=\"muted\">· (.*?)</span>", shown.html)
    assert labels == [("fct_rentals", label) for label in ("SQL changed", "new input", "new column")]
    assert any("join" in line and "stg_stations" in line for line in diff_lines(shown, "added"))
    assert cards(shown)[2] == [f"{DBT}marts.fct_rentals"]
    assert {href for label, href in shown.links if label == "Impact" and "/graph" in href} == {
        f"/graph?nodeId={rentals}&tab=impact"
    }
    assert findings(client, revenue).text.startswith("3 0 Stale.")

    reached = view(client, versions(f"{DBT}staging.stg_bikes")[1].id, tab="impact")
    assert "It reached 5 versions : 2 current; 3 " in reached.text
    assert [ids[0].split(".")[3] for ids in cards(reached)[5:]] == ["daily_revenue", "monthly_revenue"]
    assert len(list(csv.DictReader(client.get(reached.link("Download CSV")).content.decode().splitlines()))) == 5


def test_changes_come_furthest_upstream_first_with_before_and_after(client):
    ingest(write(0, dataset("a", rows=1000)), write(1, typed("b", x="INT"), "a"), write(2, "c", "b"))
    ingest(write(3, dataset("a", rows=400)), write(4, typed("b", x="TEXT"), "a"), write(5, "c", "b", job="other"))
    ingest(run("check", "check", 6, 7, [checked("c", unique=False)]))
    shown = panel(client, "dataset:db:c@latest", tab="changes")
    assert diff_lines(shown, "removed") == ["- x  INT", "- make c", "not run → failed"]
    assert diff_lines(shown, "added") == ["+ x  TEXT", "+ other"]
    assert diff_lines(shown, "retyped") == ["1,000 → 400 rows"]
    assert shown.text.count("furthest upstream") == 1
    assert "a · row count furthest upstream a has 400 rows, was 1,000 (−60%)" in shown.text
    old, new = versions("dataset:db:a")
    assert shown.link("This version") == f"/graph?nodeId={new.id}"
    assert shown.link("The one compared with") == f"/graph?nodeId={old.id}"


def test_long_sql_is_shown_only_around_its_changed_lines(client):
    old = "select\n" + "".join(f"c{number},\n" for number in range(20)) + "z from t"
    ingest(write(0, "a", sql=old), write(1, "a", sql=old.replace("c9,", "other,")))
    shown = panel(client, "run:a1", tab="changes")
    assert "⋯ c7, c8, - c9, + other, c10, c11, ⋯ Impact" in shown.text
    assert cards(shown) == [["job:etl:make a"]]


def test_the_baseline_is_the_previous_one_or_a_node_or_a_time(client):
    ingest([write(minute, dataset("a", label=str(minute), rows=100 * 2**minute)) for minute in range(3)])

    def before(node_id="dataset:db:a@2", **parameters):
        return diff_lines(panel(client, node_id, tab="changes", **parameters), "retyped")

    assert before() == before(compare="previous") == ["200 → 400 rows"]
    assert before(compare="dataset:db:a@0") == before(compare=at(0)) == before(compareAt=at(0)) == ["100 → 400 rows"]
    assert before("dataset:db:a", at=at(1)) == ["100 → 200 rows"]
    assert "Nothing changed here or upstream" in panel(client, "run:a2", tab="changes", compare="run:a2").text
    assert "nothing to compare with" in panel(client, "dataset:db:a@0", tab="changes").text
    assert "No run has the id" in panel(client, "run:a2", tab="changes", compare="run:none").text
    assert "compareAt must be a time" in page(client, "run:a2", 400, compareAt="soon").text


def test_other_tabs_and_slider_steps_do_not_pay_for_a_diff_or_an_impact(client, monkeypatch):
    ingest(write(0, dataset("a", rows=100)), write(1, dataset("a", rows=900)), write(2, "b", "a"), write(3, "c", "a"))
    assert findings(client, "dataset:db:a@latest").text == "1 2"
    monkeypatch.delattr(changes, "changes_since_good")
    monkeypatch.delattr(impact, "assess_impact")
    assert panel(client, "dataset:db:a@latest").tabs[:3] == ["Details", "Changes", "Impact"]
    assert page(client, "run:a1").link("Impact") == "/run?nodeId=run:a1&tab=impact"


def test_impact_tells_fates_owners_partitions_links_readers_and_logical_dates(client):
    owned = dataset("days", partitions=["03"], ownership={"owners": [{"name": "team:ann"}]})
    nominal = {"nominalTime": {"nominalStartTime": "2026-02-03T00:00:00Z"}}
    ingest(write(0, dataset("src", label="7")), write(1, owned, dataset("src", label="7"), run_facets=nominal))
    ingest(event("START", "dag", "dag", 0, run_facets=nominal))
    ingest(write(2, dataset("log", **ADDS), "src", parent=("dag", "dag")), write(3, dataset("log", **ADDS)))
    ingest(write(2, "vague", "src"), write(3, "vague"))
    ingest(write(2, "gone", "src"), write(3, dataset("gone", lifecycle="OVERWRITE")))
    ingest(run("x", "export", 4, 5, ["src"]))
    text = re.sub(r"@\w{8} 1 Mar \S+ · ", "", panel(client, "dataset:db:src@7", tab="impact").text)
    for words in (
        "It reached 5 versions : 2 current; 1 still held; 1 may still be held; 1 replaced.",
        "This version itself is current.",
        "days current reported link Owner: team:ann Partition: dt=03",
        "log still held inferred link No owner reported",
        "log current holds an earlier load",
        "vague may still be held",
        "gone replaced",
        "Runs that read it and made no version 1 export Completed",
        "First repair this version, which make src made. make days For 3 Feb 2026 00:00:00 UTC",
        "make log full refresh For 3 Feb",
    ):
        assert words in text
    replaced = page(client, "dataset:db:src@7", tab="impact", only="replaced")
    assert [ids for ids in cards(replaced) if ids[0].startswith("dataset")] == [["dataset:db:gone"]]
    assert "1 dataset depends on this now" in panel(client, "dataset:db:src", tab="impact").text


def test_cycles_are_marked_and_a_cut_is_said(client, tune):
    ingest(write(0, "src"), write(1, dataset("z", **ADDS), "src"), write(2, "y", "z"))
    ingest(write(3, dataset("z", **ADDS), "y"), write(4, "a", "z"))
    whole = panel(client, "dataset:db:src@latest", tab="impact").text
    assert re.search(r"make z full refresh cycle 1 .* make y full refresh cycle 1 .* make a .*Open", whole)
    assert "more versions than are listed" not in whole
    tune(impact_rows_shown=2)
    assert "more versions than are listed" in panel(client, "dataset:db:src@latest", tab="impact").text
    assert findings(client, "dataset:db:src@latest").text == "2+"


def test_a_schema_row_leads_to_its_columns_trace_and_impact(client):
    ingest(write(0, dataset("a", columns="xy")), write(1, mapped("b", p="x"), "a"), write(1, mapped("c", q="y"), "a"))
    schema = page(client, "dataset:db:a", tab="schema")
    assert schema.link("Trace") == "/graph?nodeId=dataset:db:a&trace=dataset%3Adb%3Aa&traceField=x"
    shown = Details(client, next(href for _, href in schema.links if "field=x" in href))
    assert cards(shown) == [["dataset:db:b"], ["job:etl:make b"]]
    assert "Column: p" in shown.text
    assert "no such column" not in shown.text
    assert "no such column" in panel(client, "dataset:db:a", tab="impact", field="z").text
    assert shown.link("Download CSV") == "/api/v1/impact?nodeId=dataset:db:a&field=x&format=csv"
    assert "2 datasets depend" in Details(client, shown.link("Show all columns")).text
    assert "It reached 3 versions" in panel(client, "run:a0", tab="impact", field="x").text


def test_earlier_loads_are_counted_in_the_details_and_listed_in_pages(client):
    ingest([write(day, dataset("t", label=f"v{day}", partitions=[str(day)], rows=day)) for day in range(13)])
    shown = panel(client, "dataset:db:t@v12")
    assert "Holds this load and 12 earlier loads" in shown.text
    first = Details(client, shown.facet_urls[0])
    assert first.text.startswith("@v11 1 Mar 00:11 · 11 rows dt=11 @v10")
    assert [label for label, _ in Details(client, first.link("Next")).links] == ["@v1", "@v0", "Previous"]
    assert "earlier load" not in panel(client, "dataset:db:t@v0").text
    assert "Only a dataset" in Details(client, "/panel/loads?nodeId=run:t0", 404).text


@pytest.mark.parametrize("view", [panel, page])
def test_hostile_names_stay_text(client, view):
    owners = {"owners": [{"name": HOSTILE}]}
    for minute, columns in ((0, ["a"]), (2, ["a", HOSTILE])):
        source = dataset(HOSTILE, columns=columns)
        out = dataset(f"{HOSTILE}2", partitions=[HOSTILE], ownership=owners)
        ingest(event("COMPLETE", f"r{minute}", HOSTILE, minute, [], [source], sql=f"select {', '.join(columns)}"))
        ingest(event("COMPLETE", f"s{minute}", f"{HOSTILE}2", minute + 1, [HOSTILE], [out]))
    for tab in ("changes", "impact", "schema"):
        shown = view(client, versions(f"dataset:db:{HOSTILE}")[1].id, tab=tab, field=HOSTILE)
        assert shown.text.count("<img src=x onerror=") > 1
        assert "img" not in shown.tags
        assert cards(shown) or tab == "schema"
        assert all(HOSTILE in ids[0] for ids in cards(shown))
