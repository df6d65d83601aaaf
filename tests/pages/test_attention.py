"""What needs attention on its page, and stale datasets in the list, on pages and in the panel."""

import pytest

from tests.support.clock import set_clock
from tests.support.details import Details, checked, findings, page, panel, typed, versions
from tests.support.events import at, captured, dataset, event, ingest, run
from tests.support.pages import HOSTILE, Page

pytestmark = pytest.mark.django_db


def ways(shown):
    return [href.removeprefix("/graph?nodeId=") for label, href in shown.links if label in ("What changed", "Impact")]


def test_a_recovered_failure_needs_no_attention_and_nothing_is_stale(client):
    ingest(captured("airflow.jsonl"))
    home = Page(client, "/attention")
    assert "Nothing needs attention." in home.text
    assert ways(home) == []
    assert "No datasets match" in Page(client, "/datasets?stale=on").text


def test_each_kind_of_trouble_is_told_in_words_and_leads_to_its_diff_or_impact(client, monkeypatch):
    set_clock(monkeypatch, at(600))
    error = {"errorMessage": {"message": "disk full\nat line 2"}}
    ingest(
        [event("COMPLETE", f"h{hour}", "hourly", 60 * hour, outputs=["feed"]) for hour in range(4)],
        run("s1", "shape", 590, 591, outputs=[typed("wide", a="INT", b="INT")]),
        run("s2", "shape", 592, 593, outputs=[typed("wide", a="TEXT", c="INT")]),
        run("t1", "check", 594, 595, [checked("wide", unique=False, filled=True)]),
        run("f1", "report", 599, 600, ["wide"], outcome="FAIL", run_facets=error),
    )
    home, wide = Page(client, "/attention"), versions("dataset:db:wide")[-1].id
    for words in (
        "Run failed report etl No run has succeeded since. disk full 1 Mar 10:00",
        "Test failed wide db 1 test failed: unique. 1 Mar 09:54",
        "Overdue feed db No new version for 7 h. It usually gets one every 1 h. 1 Mar 03:00",
        "Schema changed wide db It lost the column b, changed the type of the column a, gained the column c.",
    ):
        assert words in home.text
    of_wide = [f"{wide}&compare=previous&tab=changes", f"{wide}&tab=impact"]
    assert ways(home) == [
        "run:f1&compare=previous&tab=changes",
        "job:etl:report&view=time&tab=impact",
        *of_wide,
        "dataset:db:feed&view=time&tab=impact",
        *of_wide,
    ]


def test_a_sources_new_column_leads_to_the_diff_of_the_run_that_noticed(client):
    ingest(run("r1", "copy", 0, 1, [typed("src", a="INT")]), run("r2", "copy", 2, 3, [typed("src", a="INT", b="INT")]))
    home = Page(client, "/attention")
    assert "It gained the column b. Noticed by copy." in home.text
    assert ways(home) == ["run:r2&compare=previous&tab=changes", "dataset:db:src&view=time&tab=impact"]
    assert "+ b INT" in panel(client, "run:r2", tab="changes").text


def test_a_long_list_is_cut_and_the_rest_is_paged(client):
    ingest([event("FAIL", f"r{number}", f"job{number}", number) for number in range(53)])
    home = Page(client, "/attention")
    assert ways(home)[::2] == [f"run:r{number}&compare=previous&tab=changes" for number in (52, 51, 50, 49)]
    first = Page(client, home.link("49 more"))
    assert "1–50 of 53" in first.text
    assert [way.partition("&")[0] for way in ways(Page(client, first.link("Next")))[::2]] == [
        "run:r2",
        "run:r1",
        "run:r0",
    ]
    assert "There are none now" in Page(client, "/attention?topic=overdue").text
    assert "topic must be one of failures" in Page(client, "/attention?topic=now", 400).text


def test_hostile_names_stay_text(client):
    error = {"errorMessage": {"message": HOSTILE}}
    ingest(
        run("r1", "load", 0, 1, outputs=[dataset(HOSTILE, columns=["a"])]),
        run("r2", "build", 2, 3, [HOSTILE], ["out"]),
        run("r3", "load", 4, 5, outputs=[dataset(HOSTILE, columns=["a", HOSTILE])]),
        run("r4", HOSTILE, 6, 7, outcome="FAIL", run_facets=error),
    )
    for shown in (
        Page(client, "/"),
        Page(client, "/attention"),
        Page(client, "/datasets?stale=on"),
        findings(client, "dataset:db:out"),
    ):
        assert "<img src=x onerror=" in shown.text
        assert "img" not in shown.tags
    assert "new column" in Details(client, "/panel?nodeId=" + ways(Page(client, "/attention"))[2]).text


@pytest.fixture
def overtaken():
    ingest(
        run("r1", "load", 0, 1, outputs=[dataset("raw", label="1")]),
        run("r2", "clean", 2, 3, ["raw"], ["clean"]),
        run("r3", "report", 4, 5, ["clean"], ["report"]),
        run("r4", "load", 6, 7, outputs=[dataset("raw", label="2")]),
    )


def test_the_list_names_the_input_to_blame_and_can_keep_to_stale_datasets(client, overtaken):
    rows = Details(client, "/datasets").rows
    assert [row.partition(" @")[0] for row in rows] == [
        "clean db stale raw has a newer version Healthy",
        "raw db Healthy",
        "report db stale clean is itself stale Healthy",
    ]
    assert Details(client, "/datasets?stale=on").rows == [rows[0], rows[2]]
    assert Page(client, "/datasets?stale=on&q=rep").names == ["report"]
    ingest(run("r5", "clean", 8, 9, ["raw"], ["clean"]))
    assert Page(client, "/datasets?stale=on").names == ["report"]


def test_the_page_and_the_panel_say_stale_as_of_their_time(client, overtaken):
    assert "Stale. Its input raw has a newer version, @2 1 Mar 00:07" in page(client, "dataset:db:clean").text
    assert "Its input clean is behind: further upstream, raw has" in findings(client, "dataset:db:report@latest").text
    assert "Stale" not in findings(client, "dataset:db:clean", at=at(6)).text
    ingest(run("r5", "clean", 8, 9, ["raw"], ["clean"]))
    assert "Stale as of 1 Mar 00:08" in findings(client, "dataset:db:clean", at=at(8)).text
    for node_id in ("dataset:db:clean", versions("dataset:db:clean")[0].id):
        assert "Stale" not in findings(client, node_id).text
