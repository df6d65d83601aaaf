"""Each kind of change, and the noise that resembles it."""

import pytest

from tests.support.answers import get, version_id
from tests.support.events import STREAMING, at, dataset, dataset_event, event, ingest, run

pytestmark = pytest.mark.django_db

DAY = 1440


def nightly(day, job, inputs=(), outputs=(), minute=0, **options):
    start = day * DAY + minute
    return run(f"{job}{day}", job, start, start + 1, inputs, outputs, **options)


def changes(to="dataset:db:out", **params):
    return get("diff", to=to, **params)["changes"]


def kinds(to="dataset:db:out", **params):
    return [change["kind"] for change in changes(to, **params)]


def twice(first, second):
    """Two nights of a job that reads `in` and writes `out`, unless told otherwise."""
    for day, options in enumerate((first, second)):
        ingest(nightly(day, **{"job": "build", "inputs": ["in"], "outputs": ["out"], **options}))


def writing(**options):
    return {"outputs": [dataset("out", **options)]}


def typed(**types):
    return {"fields": [{"name": name, "type": kind} for name, kind in types.items()]}


def mapped(**columns):
    """Each column's sources are `table.field`, or `table.field:TYPE`."""

    def source(text):
        name, _, kind = text.partition(":")
        table, field = name.split(".")
        return {"namespace": "db", "name": table, "field": field, "transformations": [{"type": kind}] if kind else []}

    fields = {name: {"inputFields": list(map(source, sources.split()))} for name, sources in columns.items()}
    return writing(columnLineage={"fields": fields})


def checked(name, success):
    return dataset(name, dataQualityAssertions={"assertions": [{"assertion": "unique", "success": success}]})


def source_code(text):
    return {"job_facets": {"sourceCode": {"sourceCode": text}}}


def located(commit, path="build.py", **options):
    location = {"repoUrl": "r", "url": f"r/blob/{commit}/{path}", "path": path, "version": commit}
    return {"job_facets": {"sourceCodeLocation": location}, **options}


def for_day(day):
    return {"run_facets": {"nominalTime": {"nominalStartTime": at(day * DAY)}}}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, []),
        ({}, {"job": "other"}, ["producer_changed"]),
        ({}, {"inputs": ["new"]}, ["input_added", "input_removed"]),
        ({"inputs": ["in/2026-03-01.csv"]}, {"inputs": ["in/2026-03-02.csv"]}, []),
        ({"inputs": ["in/2020-01-01.csv"]}, {"inputs": ["in/2021-01-01.csv"]}, ["input_added", "input_removed"]),
        ({"sql": "select 1"}, {"sql": "select 2"}, ["sql_changed"]),
        ({"sql": "select 1"}, {}, []),
        (source_code("f(1)"), source_code("f(2)"), ["code_changed"]),
        (source_code("load 2026-03-01"), source_code("load 2026-03-02 \n"), []),
        (source_code("f(1)"), {}, []),
        (located("aaaaaaa"), located("aaaaaaa", "other.py"), ["code_changed"]),
        (located("aaaaaaa"), located("bbbbbbb"), ["code_changed"]),
        (located("aaaaaaa", sql="select 1"), located("bbbbbbb", sql="select 1"), []),
        (writing(columns="ab"), writing(columns="bc"), ["column_added", "column_removed"]),
        (writing(columns="ab"), writing(columns="ba"), []),
        (writing(columns="ab"), {}, []),
        (writing(columns=["a"]), writing(columns=["a", "b", "b.c"]), ["column_added"]),
        (writing(schema=typed(a="int")), writing(schema=typed(a="text")), ["column_retyped"]),
        (writing(schema=typed(a="int", b=None)), writing(schema=typed(a="INT", b="int")), []),
        (mapped(a="in.x"), mapped(a="in.y"), ["column_mapping_changed"]),
        (mapped(a="in.x:DIRECT"), mapped(a="in.x:INDIRECT"), ["column_mapping_changed"]),
        (mapped(a="in.x"), mapped(a="in.x:DIRECT"), []),
        (mapped(a="in.x"), mapped(a="in.x in.y:INDIRECT", b="in.y"), []),
        (mapped(a="in.x"), {}, []),
        (
            {"inputs": [dataset("in", columns="x")], **mapped(a="in.x")},
            {"inputs": [dataset("in", columns="y")], **mapped(a="in.y")},
            ["column_added", "column_removed"],
        ),
        (writing(rows=900), writing(rows=600), ["volume_changed"]),
        (writing(rows=900), writing(rows=601), []),
        (writing(rows=0), writing(rows=20), ["volume_changed"]),
        (writing(rows=2), writing(rows=12), []),
        (writing(rows=900), {}, []),
        (writing(rows=90, dbt_model={"materialized": "incremental"}), writing(rows=9000, lifecycle="CREATE"), []),
        (
            {"inputs": [dataset("in", inputStatistics={"rowCount": 900})]},
            {"inputs": [dataset("in", inputStatistics={"rowCount": 9})]},
            ["volume_changed"],
        ),
        ({"outputs": [checked("out", True)]}, {"outputs": [checked("out", False)]}, ["test_failed"]),
        ({}, {"outputs": [checked("out", False)]}, ["test_failed"]),
        ({"outputs": [checked("out", False)]}, {"outputs": [checked("out", False)]}, []),
        ({"outputs": [checked("out", False)]}, {"outputs": [checked("out", True)]}, []),
    ],
)
def test_two_versions_and_their_runs_differ_alike(first, second, expected):
    twice(first, second)
    assert kinds() == expected
    assert kinds(f"run:{second.get('job', 'build')}1", **{"from": "run:build0"}) == expected


def test_a_commit_that_every_job_of_a_repository_took_is_noise():
    for day, commit in enumerate(("aaaaaaa", "bbbbbbb")):
        ingest(nightly(day, "load", [], ["in"], **located(commit)))
        ingest(nightly(day, "build", ["in"], ["out"], 5, **located(commit)))
    assert kinds() == []


def test_nothing_upstream_of_a_new_input_counts():
    for day, inputs in enumerate((["in"], ["in", "new"])):
        ingest(nightly(day, "load", [], ["new"], sql=f"select {day}"), nightly(day, "build", inputs, ["out"], 5))
    [change] = changes()
    assert (change["kind"], change["inputId"], change["nodeId"]) == ("input_added", "dataset:db:new", version_id("out"))


def test_a_cause_comes_before_its_effect_though_it_is_also_read_directly():
    for day in range(2):
        ingest(nightly(day, "load", [], [dataset("z", rows=100 + 900 * day)]))
        ingest(nightly(day, "clean", ["z"], [dataset("a", rows=100 + 900 * day)], 5))
        ingest(nightly(day, "build", ["a", "z"], ["out"], 10))
    assert [(change["datasetIds"], change["distance"]) for change in changes()] == [
        (["dataset:db:z"], 2),
        (["dataset:db:a"], 1),
    ]


def test_a_self_reading_table_reports_a_change_once_and_only_when_it_happened():
    for day in range(40):
        ingest(nightly(day, "build", ["out", "in"], ["out"], sql=f"select {int(day >= 36)}"))
    reply = get("diff", to="dataset:db:out")
    assert (reply["changes"], reply["beyondDepth"]) == ([], False)
    assert kinds("run:build39") == []
    assert kinds(version_id("out", -4)) == kinds(**{"from": version_id("out", 30)}) == ["sql_changed"]


def test_a_table_that_is_loaded_and_then_cleaned_in_place():
    for day in range(2):
        ingest(nightly(day, "load", ["in"], ["out"], sql=f"select {day}"), nightly(day, "clean", ["out"], ["out"], 5))
    assert [change["jobId"] for change in changes(**{"from": version_id("out", 1)})] == ["job:etl:load"]


def test_a_change_shows_through_a_view_that_was_defined_once():
    ingest(nightly(0, "define", ["in"], [dataset("view", view=True)], 3))
    for day, rows in enumerate((900, 100)):
        ingest(nightly(day, "load", [], [dataset("in", rows=rows)]), nightly(day, "build", ["view"], ["out"], 5))
    assert kinds() == kinds("dataset:db:view", fromAt=at(10), toAt=at(DAY + 10)) == ["volume_changed"]


def test_a_rolling_window_of_partitions_compares_its_newest():
    for day, rows in enumerate((100, 900, 900, 900, 100)):
        ingest(nightly(day, "load", [], [dataset("in", rows=rows, partitions=[str(day)])]))
        window = [str(earlier) for earlier in range(day - 2, day + 1)]
        ingest(nightly(day, "build", [dataset("in", partitions=window)], ["out"], 5))
    assert kinds(version_id("out", 3)) == []
    assert [(change["before"], change["after"]) for change in changes()] == [(900, 100)]


def test_exact_edges_keep_other_outputs_inputs_out():
    out = dataset("out", lineage={"inputs": [{"namespace": "db", "name": "in"}]})
    twice({"outputs": [out, "other"]}, {"inputs": ["in", "new"], "outputs": [out, "other"]})
    assert (kinds(), kinds("dataset:db:other")) == ([], ["input_added"])


def test_a_source_changes_without_a_new_version():
    for day in range(2):
        ingest(dataset_event(day * DAY, dataset("in", columns="ab"[: day + 1])))
        ingest(nightly(day, "check", [checked("in", not day)], minute=2), nightly(day, "build", ["in"], ["out"], 5))
    expected = ["column_added", "test_failed"]
    assert kinds() == kinds("dataset:db:in", fromAt=at(10), toAt=at(DAY + 10)) == expected


@pytest.mark.parametrize(
    ("loaded", "options", "days_reported"),
    [
        ((0, 1, 2, 3), {}, [4]),
        ((0, 2, 4), {}, []),
        ((0,), {}, []),
        ((), {}, []),
        ((0, 1, 2, 3), {"view": True}, []),
    ],
)
def test_an_input_that_was_not_refreshed(loaded, options, days_reported):
    ingest(*(nightly(day, "load", [], [dataset("in", **options)]) for day in loaded))
    ingest(*(nightly(day, "build", ["in"], ["out"], 5) for day in range(6)))
    assert [day for day in range(1, 6) if kinds(f"run:build{day}")] == days_reported
    if days_reported:
        [change] = changes(**{"from": version_id("out", 2)})
        assert (change["kind"], change["after"]) == ("input_not_refreshed", version_id("in"))


def test_a_streams_output_is_never_unrefreshed():
    for day in range(5):
        if day < 4:
            ingest(event("RUNNING", "s", "flow", day * DAY, [], [dataset("in", label=str(day))], job_facets=STREAMING))
        ingest(nightly(day, "build", ["in"], ["out"], 5))
    assert kinds() == []


def test_the_baseline_of_a_backfill():
    for day in (0, 1, 3, 4):
        ingest(nightly(day, "load", [], ["in"]), nightly(day, "build", ["in"], ["out"], 5, **for_day(day)))
    ingest(run("again", "build", 4 * DAY + 20, 4 * DAY + 21, ["in"], ["out"], **for_day(3)))
    ingest(run("gap", "build", 4 * DAY + 30, 4 * DAY + 31, ["in"], ["out"], **for_day(2)))
    replies = [get("diff", to=node_id) for node_id in ("run:again", "run:gap", version_id("out", 4), "dataset:db:out")]
    assert [(reply["from"]["nodeId"], reply["baseline"], reply["changes"]) for reply in replies] == [
        ("run:build3", "same_logical_date", []),
        ("run:build1", "earlier_logical_date", []),
        (version_id("out", 2), "same_logical_date", []),
        (version_id("out", 1), "earlier_logical_date", []),
    ]


def test_a_failed_run_that_lists_nothing_has_lost_nothing():
    ingest(nightly(0, "build", ["in"], ["out"], sql="select 1"))
    ingest(*(nightly(day, "build", outcome="FAIL", sql="select x") for day in (1, 2)))
    reply = get("diff", to="job:etl:build")
    assert (reply["from"]["nodeId"], reply["baseline"]) == ("run:build0", "last_completed")
    assert [(change["kind"], change["nodeId"]) for change in reply["changes"]] == [("sql_changed", "run:build2")]


def test_a_cut_is_reported_and_invents_nothing():
    for day in range(2):
        ingest(nightly(day, "load", [], ["in"], sql=f"select {day}"), nightly(day, "build", ["in"], ["out"], 5))
    replies = [get("diff", to="dataset:db:out", **limit) for limit in ({"maxNodes": 3}, {"depth": 1}, {"depth": 2})]
    assert [(len(reply["changes"]), reply["truncated"], reply["beyondDepth"]) for reply in replies] == [
        (0, True, False),
        (0, False, True),
        (1, False, False),
    ]


@pytest.mark.parametrize(
    ("params", "status", "message"),
    [
        ({}, 400, "to: This field is required"),
        ({"to": "dataset:db:out"}, 404, "nothing to compare with: 'out' has no version before"),
        ({"to": "run:build0"}, 404, "nothing to compare with: 'build' has no completed run before"),
        ({"to": "dataset:db:out", "from": "run:absent"}, 404, "No run has the id 'absent'"),
        ({"to": "dataset:db:out", "fromAt": "2020-01-01"}, 404, "has no version by 2020-01-01"),
        ({"to": "dataset:db:out", "toAt": "soon"}, 400, "toAt: 'soon' is not a time"),
        ({"to": "dataset:db:out", "depth": -1}, 400, "depth:"),
        ({"to": "dataset:db:in", "from": "run:build0"}, 400, "cannot be compared with a run"),
    ],
)
def test_a_question_with_no_answer_says_why(params, status, message):
    ingest(nightly(0, "build", ["in"], ["out"]))
    assert message in get("diff", status, **params)["message"]


def test_a_job_that_shares_its_run_id_is_compared_alone():
    twice({}, {"sql": "select 1"})
    ingest(run("build1", "other", DAY, DAY + 1, ["new"], ["elsewhere"], outcome="FAIL"))
    assert kinds() == []


def test_sparks_create_around_an_insert_is_no_baseline():
    for day in (0, 1):
        wrapper = run(f"create{day}", "create", day * DAY, day * DAY + 9, [], [dataset("out", lifecycle="CREATE")])
        ingest(wrapper, nightly(day, "insert", ["in"], ["out"], minute=2))
    reply = get("diff", to="dataset:db:out")
    assert (reply["from"]["nodeId"], reply["changes"]) == (version_id("out", 1), [])


def test_then_against_now_looks_through_a_view_now():
    ingest(nightly(0, "load", [], ["in"], sql="select 1"), nightly(1, "load", [], ["in"], sql="select 2"))
    ingest(nightly(0, "define", ["in"], [dataset("out", view=True)], minute=2))
    assert kinds(fromAt=at(5)) == ["sql_changed"]
