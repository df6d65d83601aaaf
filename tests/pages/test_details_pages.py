import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.details import Details, checked, page, panel, run_ids, site_url, typed, versions
from tests.support.events import at, captured, dataset, dataset_event, event, ingest, job_event, run
from tests.support.pages import HOSTILE, queries_of, walk

pytestmark = pytest.mark.django_db

OUT, JOB = "dataset:db:out", "job:etl:j"


def test_versions_are_paged_and_found_by_label_id_run_and_time(client):
    ingest(*(run(f"r{n}", "j", 2 * n, 2 * n + 1, outputs=[dataset("out", label=f"v{n}", rows=n)]) for n in range(60)))
    pages = walk(client, site_url("dataset", nodeId=OUT))
    assert [name for _, shown in pages for name in shown.names] == [f"@v{n}" for n in reversed(range(60))]
    assert "51–60 of 60" in pages[1][1].text
    for text in ("v7", "@v7", "r7", versions(OUT)[7].uuid[:8].upper()):
        assert page(client, OUT, q=text).rows == ["@v7 1 Mar 2026 00:15:00 UTC j 7 Details"]
    assert page(client, OUT, since=at(3), until=at(5)).names == ["@v2", "@v1"]
    assert "Nothing matches" in page(client, OUT, q="v99").text
    assert "past the end" in page(client, OUT, page=3).text


def changes(client, node_id, **filters):
    rows = page(client, node_id, tab="schema-history", **filters).rows
    return [row.removeprefix("1 Mar 2026 ").replace(":00 UTC", "") for row in rows]


def test_schema_history_tells_what_writers_and_dataset_events_changed(client):
    ingest(
        run("1", "j", 0, 1, outputs=[typed("out", a="INT", b="INT")]),
        run("partial", "reader", 2, 3, [typed("out", a="integer")]),
        run("2", "j", 2, 3, outputs=[typed("out", b="int", a="INT")]),
        run("3", "j", 4, 5, outputs=["out"]),
        run("failed", "j", 5, 6, outputs=[typed("out", z="INT")], outcome="FAIL"),
        run("4", "j", 6, 7, outputs=[typed("out", a="TEXT", c="DATE")]),
        dataset_event(8, typed("out", a="TEXT", c="DATE", d="INT")),
        run("noticing", "reader", 9, 10, [typed("out", a="TEXT", d="INT")]),
    )
    assert changes(client, OUT) == [
        "00:08 added d INT a dataset event",
        "00:07 removed b int retyped a INT → TEXT added c DATE j its writer",
        "00:01 First reported a INT b INT j its writer",
    ]
    assert changes(client, OUT, q="c") == ["00:07 added c DATE j its writer"]
    assert len(changes(client, OUT, since=at(7))) == 2


def test_a_sources_change_shows_once_however_many_readers_notice_it(client):
    reports = [
        ("wide", {"a": "INT", "b": "INT"}),
        ("narrow", {"a": "INT"}),
        ("wide", {"a": "INT", "b": "INT"}),
        ("narrow", {"a": "TEXT"}),
        ("wide", {"a": "TEXT", "c": "INT"}),
    ]
    ingest(*(run(f"r{n}", job, n, n, [typed("src", **types)]) for n, (job, types) in reversed([*enumerate(reports)])))
    assert changes(client, "dataset:db:src") == [
        "00:04 removed b INT added c INT wide a reader",
        "00:03 retyped a INT → TEXT narrow a reader",
        "00:00 First reported a INT b INT wide a reader",
    ]


def test_a_datasets_readers_writers_and_test_history(client):
    ingest(
        run("w1", "j", 0, 1, outputs=[dataset("out", label="1", **checked("out", filled=True)["facets"])]),
        run("t", "check", 2, 3, [checked("out", unique=False, not_null=True)], outcome="FAIL"),
        run("w2", "j", 4, 5, outputs=[dataset("out", label="2")]),
        dataset_event(6, checked("out", fresh=True)),
    )
    assert [row.partition(" 1 Mar")[0] for row in page(client, OUT, tab="jobs").rows] == [
        "j etl writer Completed",
        "check etl reader Failed",
    ]
    assert page(client, OUT, tab="jobs", only="reader").names == ["check"]
    assert [row.partition("UTC ")[2] for row in page(client, OUT, tab="test-history").rows] == [
        "@2 1 passed a dataset event",
        "@1 1 of 2 failed unique check",
        "@1 1 passed j",
    ]
    assert len(page(client, OUT, tab="test-history", only="passed").rows) == 2
    assert [row.partition("UTC j ")[2] for row in page(client, OUT).rows] == ["1 passed Details", "1 failed Details"]


def test_a_jobs_runs_are_charted_to_scale_and_filtered(client):
    failing = {"outcome": "FAIL", "run_facets": {"errorMessage": {"message": "disk full"}}}
    ingest(run("aa", "j", 0, 1), run("ab", "j", 10, 14, **failing), run("b", "j", 20, 22, sql="select 1"))
    shown = page(client, JOB)
    bars = re.findall(r'run:(\w+)" tabindex="-1" class="bar (\w+)">.*?height="([\d.]+)%"', shown.html)
    assert bars == [("aa", "completed", "25.00"), ("ab", "failed", "100.00"), ("b", "completed", "50.00")]
    assert "Failed disk full 4 min" in shown.rows[1]

    def found(node_id=JOB, **filters):
        return [row.split()[-1] for row in page(client, node_id, **filters).rows]

    assert found(only="FAILED") == ["ab"]
    assert found(q="A") == ["ab", "aa"]
    assert found(since=at(5), until=at(20)) == ["b", "ab"]
    assert found(f"{JOB}@latest") == ["b"]


def test_job_versions_say_what_differs(client):
    ingest(
        run("1", "j", 0, 1, ["a"], ["out"], sql="select x\nfrom a"),
        run("2", "j", 2, 3, ["a"], ["out"], sql="select x\nfrom a"),
        run("3", "j", 4, 5, ["b"], ["out"], sql="select x\nfrom b"),
        job_event("j", 6, ["b"], ["out", "log"], sql="select x\nfrom b"),
    )
    rows = page(client, JOB, tab="job-versions").rows
    assert [row.rpartition("UTC ")[2] for row in rows] == [
        "Now writes log 0 runs",
        "Now reads b No longer reads a SQL changed select x -from a +from b 1 run",
        "The first version. 2 runs",
    ]
    assert page(client, JOB, tab="job-versions", q=rows[1][:9]).rows == [rows[1]]
    datasets = page(client, JOB, tab="job-datasets", only="input")
    assert datasets.names == ["b", "a"]
    assert ["only in other runs" in row for row in datasets.rows] == [False, True]


def test_a_job_lists_its_parent_and_child_jobs(client):
    ingest(captured("airflow.jsonl"))
    shown = page(client, "job:bikeshop-airflow:workshop_nightly.build_repair_queue", tab="jobs")
    assert [row.split()[0:3:2] for row in shown.rows] == [
        ["workshop_nightly", "parent"],
        ["workshop_nightly.build_repair_queue.query.1", "child"],
    ]


def test_the_killed_task_shows_as_failed_under_its_dags_run(client):
    events = captured("airflow-killed.jsonl")
    ingest(events)
    [dag], [task] = run_ids(events, "nightly"), run_ids(events, "extract_faults")
    for node_id in (dag, task):
        assert [row.split()[:2] for row in page(client, node_id).rows] == [
            ["workshop_nightly", "Failed"],
            ["extract_faults", "Failed"],
        ]
    assert "1 child run failed workshop_nightly.extract_faults" in page(client, dag).text


def test_a_runs_family_shares_one_time_axis_and_its_children_are_paged(client):
    ingest(run("dag", "dag", 0, 100), *(run(f"c{n}", f"dag.t{n}", n, n + 10, parent=("dag", "dag")) for n in range(60)))
    ingest(run("bad", "dag.bad", 70, 95, parent=("dag", "dag"), outcome="FAIL"))
    pages = walk(client, "/run?nodeId=run:dag")
    assert [name for _, shown in pages for name in shown.names[1:]] == [*(f"t{n}" for n in range(60)), "bad"]
    failed = page(client, "run:dag", only="FAILED")
    assert re.findall(r'<rect x="([\d.]+)%" width="([\d.]+)%"', failed.html) == [("0.00", "100.00"), ("70.00", "25.00")]
    assert page(client, "run:dag", q="T59").names == ["dag", "t59"]


def test_a_parent_cycle_and_undated_events_are_shown(client):
    ingest(event("START", "a", "a", None, parent=("b", "b")), event("FAIL", "b", "b", None, parent=("a", "a")))
    assert page(client, "run:a").names == ["b", "a", "b"]
    assert page(client, "job:etl:a").rows[0].startswith("undated Running")


def test_a_runs_datasets_and_raw_events(client):
    ingest(run("r", "j", 0, 1, ["a"], [dataset("out", rows=5)]), run("other", "j", 2, 3))
    assert page(client, "run:r", tab="run-datasets").names == ["a", "out"]
    assert "made by the run 5 rows" in page(client, "run:r", tab="run-datasets", only="output").rows[0]
    sent = [client.get(url).json() for url in page(client, "run:r", tab="events").raw_events]
    assert [(each["run"]["runId"], each["eventType"]) for each in sent] == [("r", "COMPLETE"), ("r", "START")]
    assert len(page(client, "run:r", tab="events", only="START").rows) == 1


def test_an_unknown_id_suggests_and_an_ambiguous_one_offers_its_meanings(client):
    ingest(run("r", "j", 0, 1, outputs=["orders", dataset("b:c", "a", rows=1), dataset("c", "a:b", rows=2)]))
    for show in (page, panel):
        assert show(client, "dataset:db:ordres", 404).link("dataset:db:orders") == "/dataset?nodeId=dataset:db:orders"
        assert "No run has the id" in show(client, "run:nope", 404).text
        offered = show(client, "dataset:a:b:c", 400)
        for name, rows in (("b:c", 1), ("c", 2)):
            chosen = Details(client, offered.link(name))
            assert f"Row count {rows}" in Details(client, chosen.link("Readers and writers")).text
    needless = panel(client, "dataset:db:orders", namespace="db", name="orders")
    assert needless.link("Open the dataset’s page") == "/dataset?nodeId=dataset:db:orders"
    assert client.get("/job?nodeId=run:r").url == "/run?nodeId=run:r"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("/dataset", "has no nodeId"),
        ("/run?nodeId=run:r&at=soon", "at must be a time"),
        ("/run?nodeId=run:r&page=0", "page must be a whole number"),
        ("/run?nodeId=run:r&tab=events&before=x", "not a place"),
        ("/job?nodeId=job:etl:j&since=soon", "is not a time"),
        ("/job?nodeId=job:etl:j&only=BORED", "Select a valid choice"),
    ],
)
def test_a_bad_address_names_its_fault(client, url, cause):
    ingest(run("r", "j", 0, 1))
    assert cause in Details(client, url, 400).text


@pytest.mark.parametrize(
    ("namespace", "name"),
    [
        (HOSTILE, HOSTILE),
        ("trino://h:1337", "1234"),
        ("abfss://c@acct.dfs.example", "a/b#c@d%2F+ e/versions"),
        ("jdbc:h2:mem:x", "nul\0 and \ud800"),
        ("arn:aws:glue:r:1", "n" * 10_000),
    ],
    ids=["markup", "digits", "marks", "unstorable", "long"],
)
def test_awkward_names_stay_text_and_every_link_resolves(client, namespace, name):
    table = dataset(name, namespace, label=HOSTILE, columns=[HOSTILE], **checked(name, **{HOSTILE: False})["facets"])
    facets = {HOSTILE: {HOSTILE: HOSTILE}, "errorMessage": {"message": HOSTILE, "stackTrace": HOSTILE}}
    events = [
        event("COMPLETE", "first", "", 0, outputs=[table], sql="select 1", parent=(HOSTILE, HOSTILE)),
        event("FAIL", name, "", 1, [table], [table], run_facets=facets, sql=HOSTILE, parent=("first", name)),
    ]
    for each in events:
        each["job"] |= {"namespace": namespace, "name": name}
    events[1]["run"]["facets"]["parent"]["job"]["namespace"] = namespace
    ingest(events)

    seen, waiting = set(), ["/run?nodeId=run:first"]
    while waiting:
        url = waiting.pop()
        url = url.replace("/graph?", "/panel?", 1) if url.startswith("/graph?") else url
        # Each tab once for each kind of id: that covers every place where a link is made.
        path, given = urlsplit(url).path, parse_qs(urlsplit(url).query)
        place = (path, *given.get("nodeId", [""]))
        if "tab" in given or "facet" in given:
            place = (path, *given.get("tab", []), "facet" in given, given["nodeId"] == ["run:first"])
        if place in seen or not url.startswith("/") or "download=" in url or "format=" in url:
            continue
        seen.add(place)
        shown = Details(client, url)
        assert not shown.tags & {"img", "script"}
        waiting += [href for _, href in shown.links] + shown.facet_urls
    assert {path for path, *_ in seen} >= {"/dataset", "/job", "/run", "/panel", "/panel/facet"}


def test_no_list_asks_the_database_once_a_row(client):
    def add(numbers):
        for n in numbers:
            columns, facets = {f"c{n}": "INT"}, {"airflow": {"taskInstance": {"try_number": n}}}
            options = {"parent": ("dag", "dag"), "run_facets": facets, "sql": f"select {n}"}
            ingest(
                run(f"w{n}", "j", 10 * n, 10 * n + 1, [f"in{n}"], [typed("out", **columns)], **options),
                run(f"t{n}", f"check{n}", 10 * n + 2, 10 * n + 3, [checked("out", ok=False)], parent=(f"w{n}", "j")),
                event("START", f"open{n}", "j", 10 * n + 4, outputs=["out"], parent=("dag", "dag")),
                event("COMPLETE", "wide", "wide", n, [f"in{n}"], [f"out{n}"]),
            )

    def counts():
        tabs = {
            OUT: ("versions", "schema-history", "jobs", "tests", "test-history"),
            JOB: ("runs", "job-versions", "job-datasets", "jobs"),
            "run:dag": ("family",),
            "run:w1": ("family",),
            "run:wide": ("run-datasets", "events", "facets"),
        }
        urls = [site_url(node.partition(":")[0], nodeId=node, tab=tab) for node in tabs for tab in tabs[node]]
        return {url: len(queries_of(client, url)) for url in urls}

    add(range(1, 9))
    few = counts()
    add(range(9, 25))
    assert {url: count for url, count in counts().items() if count > few[url]} == {}


def test_a_run_shows_the_logical_date_of_the_task_that_started_it(client):
    nominal = {"nominalTime": {"nominalStartTime": "2026-02-03T00:00:00Z"}}
    ingest(run("t", "task", 0, 9, run_facets=nominal), run("r", "j", 1, 2, outputs=["out"], parent=("t", "task")))
    assert "3 Feb" in page(client, JOB).rows[0]
    for node_id in ("run:r", f"{OUT}@latest"):
        assert "Logical date 3 Feb 2026" in panel(client, node_id).text
