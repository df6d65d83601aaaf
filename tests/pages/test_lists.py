import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.core import open_history, resolve
from tests.support.events import at, dataset, event, ingest, job_event, run
from tests.support.pages import HOSTILE, Page, queries_of, walk

pytestmark = pytest.mark.django_db

LISTS = ["/datasets", "/jobs", "/runs", "/events"]


@pytest.fixture
def shop():
    elsewhere = event("START", "r5", "Étude", 40)
    elsewhere["job"]["namespace"] = "lab"
    ingest(
        run("r1", "load", 0, 1, ["source"], [dataset("orders", label="17", rows=1200)]),
        run(
            "r2", "copy", 10, 12, ["orders"], [dataset("/data/Übersicht", "s3://lake", link=("hive", "sales", "TABLE"))]
        ),
        run("r3", "load", 20, 21, ["source"], ["orders"], outcome="FAIL"),
        run("r4", "100%_done", 30, 31, [], ["a_b", "axb"], parent=("p1", "dag")),
        elsewhere,
        job_event("declared", 50),
    )


def many(first, last):
    ingest(
        *(
            run(
                f"r{n}",
                f"job{n:03}",
                n // 7,
                99,
                [f"in{n:03}"],
                [dataset(f"out{n:03}", columns=[f"c{n}"])],
                parent=("p", "dag"),
            )
            for n in range(first, last)
        ),
        [
            event("FAIL", f"f{n}", f"job{n:03}", None, run_facets={"errorMessage": {"message": str(n)}})
            for n in range(first, last)
        ],
    )


@pytest.mark.parametrize(
    ("url", "parameters", "names"),
    [
        ("/datasets", {}, ["a_b", "axb", "orders", "sales", "source"]),
        ("/datasets", {"sort": "recent"}, ["a_b", "axb", "sales", "orders", "source"]),
        ("/datasets", {"q": "ÜBERS"}, ["sales"]),
        ("/datasets", {"q": "a_b"}, ["a_b"]),
        ("/datasets", {"q": "ORD db"}, ["orders"]),
        ("/datasets", {"namespace": "s3://lake"}, ["sales"]),
        ("/datasets", {"namespace": "hive", "q": "orders"}, []),
        ("/datasets", {"since": at(1), "until": at(12)}, ["orders", "sales"]),
        ("/jobs", {}, ["100%_done", "copy", "dag", "declared", "load", "Étude"]),
        ("/jobs", {"q": "%"}, ["100%_done"]),
        ("/jobs", {"q": "étu"}, ["Étude"]),
        ("/jobs", {"namespace": "lab"}, ["Étude"]),
        ("/jobs", {"state": "FAILED"}, ["load"]),
        ("/jobs", {"state": "COMPLETED", "sort": "recent"}, ["100%_done", "copy"]),
        ("/jobs", {"until": at(15)}, ["copy"]),
        ("/runs", {"until": at(20)}, ["load", "copy", "load"]),
        ("/runs", {"since": at(31)}, ["Étude"]),
        ("/runs", {"q": "LOA", "state": "COMPLETED"}, ["load"]),
        ("/runs", {"q": "r2"}, ["copy"]),
        ("/runs", {"q": "r2", "namespace": "lab"}, []),
        ("/runs", {"state": "FAILED"}, ["load"]),
        ("/runs", {"state": "RUNNING"}, ["Étude"]),
        ("/runs", {"state": "NEW"}, ["dag"]),
        ("/runs", {"namespace": "lab"}, ["Étude"]),
        ("/runs", {"namespace": "nowhere"}, []),
    ],
)
def test_filters(client, shop, url, parameters, names):
    page = Page(client, url, **parameters)
    assert page.names == names
    assert ("match these filters" in page.text) == (not names)


def test_rows_tell_the_current_state_and_lead_on(client, shop):
    datasets = Page(client, "/datasets")
    assert "orders db Failed @17 1 Mar 2026 00:01:00 UTC load 1,200" in datasets.text
    assert "sales hive also /data/Übersicht" in datasets.text
    assert datasets.link("orders") == "/graph?nodeId=dataset:db:orders"
    assert datasets.link("Details") == "/dataset?nodeId=dataset:db:a_b"
    jobs = Page(client, "/jobs")
    assert "load etl Failed Failed 1 Mar 2026 00:20:00 UTC 1 min" in jobs.text
    assert "declared etl Healthy no run reported" in jobs.text
    runs = Page(client, "/runs")
    assert (runs.link("copy"), runs.link("r2")) == ("/graph?nodeId=run:r2", "/run?nodeId=run:r2")
    assert ("dag", "/run?nodeId=run:p1") in runs.links


def test_numbered_pages_hold_each_row_once_and_keep_the_filters(client):
    many(0, 110)
    pages = [page for _, page in walk(client, "/datasets", q="out")]
    assert [name for page in pages for name in page.names] == [f"out{n:03}" for n in range(110)]
    assert "101–110 of 110" in pages[-1].text
    assert Page(client, "/jobs?q=job&page=9").link("Go to its first page") == "/jobs?q=job"


@pytest.mark.parametrize(("query", "count"), [("", 221), ("?q=job", 220), ("?state=FAILED", 110)])
def test_run_pages_hold_each_run_once_in_both_directions(client, query, count):
    many(0, 110)

    def run_links(page):
        return [href for _, href in page.links if href.startswith("/graph")]

    forward = walk(client, "/runs" + query)
    seen = [href for _, page in forward for href in run_links(page)]
    assert len(seen) == len(set(seen)) == count
    backward = walk(client, forward[-1][0], "Previous")
    assert [run_links(page) for _, page in backward] == [run_links(page) for _, page in reversed(forward)]


def test_one_busy_job_can_fill_a_filtered_page(client):
    ingest([event("COMPLETE", f"r{n}", "busy" if n > 5 else f"quiet{n}", n) for n in range(60)])
    names = [name for _, page in walk(client, "/runs?namespace=etl") for name in page.names]
    assert names == ["busy"] * 54 + [f"quiet{n}" for n in range(5, -1, -1)]


@pytest.mark.parametrize("url", ["/", *LISTS, "/runs?state=FAILED", "/events?warnings=on&q=job", "/api/v1/find?q=0"])
def test_no_query_per_row_and_no_count_of_the_whole_history(client, url):
    many(0, 1)
    client.get(url)  # so that both counts include bringing kept tags and owners up to date
    many(1, 3)
    few = queries_of(client, url)
    many(3, 60)
    queries = queries_of(client, url)
    assert len(queries) <= len(few) + 2 <= (45 if url in ("/", "/datasets") or "find" in url else 30)
    assert not [query for query in queries if re.search(r'COUNT\(\*\)[^(]* FROM "?graphapp_(run|event)\b', query)]


@pytest.mark.parametrize("url", ["/", *LISTS])
@pytest.mark.parametrize("name", [HOSTILE, "long" * 2500, "nul\0 \ud800"], ids=["markup", "long", "unstorable"])
def test_hostile_names_stay_text_and_their_links_resolve(client, url, name):
    error = {"errorMessage": {"message": name}}
    ingest(run(name, name, 0, 1, [], [dataset(name, name, label=name)]), event("FAIL", "r2", name, 2, run_facets=error))
    page = Page(client, url)
    assert "img" not in page.tags
    node_ids = {parse_qs(urlsplit(href).query)["nodeId"][0] for _, href in page.links if "nodeId" in href}
    assert node_ids
    with open_history() as history:
        assert {resolve(history, node_id).id for node_id in node_ids} == node_ids


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("/runs?since=yesterday", "Started from: 'yesterday' is not a time"),
        ("/runs?since=2026-03-02&until=2026-03-01", "before the start of the range"),
        ("/runs?state=SLEEPY", "SLEEPY is not one of the available choices"),
        ("/runs?before=1_2", "not a place in the list"),
        ("/events?after=1_zz", "not a place in the list"),
        ("/datasets?page=0", "page must be a whole number"),
        ("/jobs?page=" + "9" * 30, "page must be a whole number"),
        ("/jobs?q=a%00b", "Null characters"),
    ],
)
def test_a_bad_parameter_is_named(client, url, cause):
    assert cause in Page(client, url, status=400).text


@pytest.mark.parametrize("url", LISTS)
def test_an_empty_list_says_what_to_do(client, url):
    assert Page(client, url).link("Upload events, or connect a producer") == "/upload"


def test_of_runs_that_start_together_the_later_commit_is_the_last(client):
    for run_id, kind, commit in (("a", "FAIL", 2), ("b", "COMPLETE", 1)):
        ingest(event(kind, run_id, "commits", 1, run_facets={"skade_commit": {"commitSeq": commit}}))
    for state, names in (("FAILED", ["commits"]), ("COMPLETED", [])):
        assert Page(client, "/jobs", state=state).names == names
        assert [job["name"] for job in client.get("/api/v1/jobs", {"lastRunStates": state}).json()["jobs"]] == names


def test_lists_show_and_filter_by_tag_owner_and_health_and_each_is_a_link(client):
    sales = {"ownership": {"owners": [{"name": "Sales & Co"}]}}
    tagged = dataset("people", tags={"tags": [{"key": "pii", "value": "true"}]})
    ingest(
        run("r1", "load", 0, 1, [], [tagged, "orders"], job_facets=sales),
        run("r2", "build", 2, 3, ["orders"], ["totals"], job_facets=sales),
        run("r3", "build", 4, 5, ["orders"], ["totals"], job_facets=sales, outcome="FAIL"),
        run("r4", "other", 0, 1, [], ["unowned"]),
    )

    def listed(url, **parameters):
        return Page(client, url, **parameters).names

    everything = Page(client, "/datasets")
    assert listed(everything.link("pii")) == ["people"]
    owned = everything.link("Sales & Co")
    assert listed(owned) == ["orders", "people", "totals"]
    assert listed("/datasets" + Page(client, owned).link("1 failed")) == ["totals"]
    assert listed("/datasets", owner="sales & co", health="well") == ["orders", "people"]
    assert listed("/jobs", owner="Sales & Co", health="unwell") == ["build"]
    assert listed(Page(client, "/labels").link("1 unwell")) == ["totals"]
