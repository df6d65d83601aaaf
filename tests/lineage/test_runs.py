"""Runs, their attempts and their facets."""

import pytest

from graphapp import models
from graphapp.store.log import Memo
from tests.support.answers import Graph, get, job_of, reads_of, run_of, version_names, versions_of
from tests.support.events import STREAMING, at, dataset, event, ingest, run

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("marks", "state", "start", "end"),
    [
        ([("START", 1)], "RUNNING", 1, None),
        ([("RUNNING", 1), ("START", 2), ("COMPLETE", 3)], "COMPLETED", 2, 3),
        ([("RUNNING", 1), ("COMPLETE", 3)], "COMPLETED", 1, 3),
        ([("START", 1), ("FAIL", 2), ("COMPLETE", 3)], "FAILED", 1, 3),
        ([("START", 1), ("ABORT", 2), ("COMPLETE", 3)], "ABORTED", 1, 3),
        ([("START", 1), ("FAIL", 2), ("ABORT", 3)], "FAILED", 1, 3),
        ([("START", 1), ("COMPLETE", 2), ("OTHER", 3), ("RUNNING", 4)], "COMPLETED", 1, 2),
        ([("OTHER", 1)], "NEW", None, None),
        ([("complete", 1)], "COMPLETED", 1, 1),
        ([(None, 1), (None, 4)], "COMPLETED", 1, 4),
        ([(None, 1), ("OTHER", 4)], "COMPLETED", 1, 1),
        ([("START", 1), ("FAIL", 2), ("START", 3)], "FAILED", 1, 2),
        ([("START", 1), ("FAIL", 2), ("START", 3), ("RUNNING", 4)], "RUNNING", 3, None),
        ([("START", 1), ("FAIL", 2), ("START", 3), ("COMPLETE", 3)], "COMPLETED", 3, 3),
        ([("START", 1), ("COMPLETE", 2), ("START", 3), ("FAIL", 4)], "FAILED", 1, 2),
        ([("COMPLETE", 2), ("START", 3)], "COMPLETED", 2, 2),
        ([("START", 1), ("COMPLETE", None)], "COMPLETED", 1, 1),
        ([("START", None), ("COMPLETE", 5)], "COMPLETED", 5, 5),
        ([("COMPLETE", None)], "COMPLETED", None, None),
    ],
)
def test_state_and_times_follow_from_the_attempts(marks, state, start, end):
    for event_type, minute in reversed(marks):
        ingest(event(event_type, "r", "j", minute))
    found = run_of("r")
    assert (found["state"], found["startedAt"], found["endedAt"]) == (state, start and at(start), end and at(end))


@pytest.mark.parametrize("naming", ["START", "RUNNING", "COMPLETE"])
def test_datasets_count_on_whichever_event_names_them(naming):
    for minute, event_type in enumerate(["START", "RUNNING", "COMPLETE"]):
        ingest(event(event_type, "r", "j", minute, *((["a"], ["b"]) if event_type == naming else ())))
    assert set(Graph("run:r").edges) == {("a@initial", "r"), ("r", "b@r")}


def test_a_retry_under_one_run_id_reads_the_repaired_input():
    ingest(run("bad", "load", 0, 1, [], ["a"]), run("r", "j", 2, 3, ["a"], ["b"], outcome="FAIL"))
    ingest(run("repair", "load", 4, 5, [], ["a"]), run("r", "j", 6, 7, ["a"], ["b"]))
    assert reads_of("r") == {"a@repair": ("inferred", 0.9)}
    assert [attempt["state"] for attempt in Graph("run:r").data("r")["attempts"]] == ["FAILED", "COMPLETED"]
    assert version_names("b") == ["b@r"]


def test_the_latest_facet_wins_and_a_deleted_one_goes():
    ingest(event("COMPLETE", "r", "j", 2, run_facets={"kept": {"v": "end"}, "gone": {"_deleted": True}}))
    ingest(event("RUNNING", "r", "j", 2, run_facets={"kept": {"v": "tie"}, "null": None}))
    ingest(event("START", "r", "j", 1, run_facets={"kept": {"v": "start"}, "gone": {}, "early": {"v": 1}}))
    assert run_of("r")["facets"] == {"kept": {"v": "end"}, "early": {"v": 1}}


def test_a_deleted_facet_loses_its_meaning_too():
    ingest(
        event("START", "r", "j", 1, sql="select 1"),
        event("COMPLETE", "r", "j", 2, job_facets={"sql": {"_deleted": True}}),
    )
    assert Graph("run:r").data("r")["sql"] is None


def test_an_empty_schema_does_not_replace_one_with_fields():
    ingest(event("START", "r", "j", 1, [], [dataset("a", columns=["x"])]))
    ingest(event("COMPLETE", "r", "j", 2, [], [dataset("a", columns=[])]))
    (version,) = versions_of("a")
    assert [field["name"] for field in version["fields"]] == ["x"]
    assert version["facets"]["schema"]["fields"] == [{"name": "x", "type": "INT"}]


def test_uuids_ignore_case_and_other_run_ids_do_not():
    uuid = "0198C0DE-AAAA-7BBB-8CCC-DDDDEEEEFFFF"
    ingest(event("START", uuid, "j", 1), event("COMPLETE", uuid.lower(), "j", 2), event("START", "R1", "j", 3))
    assert (run_of(uuid)["id"], run_of(uuid)["durationMs"]) == (uuid.lower(), 60_000)
    get("jobs/runs/r1", status=404)


def test_two_jobs_with_one_run_id_keep_their_own_edges_and_state():
    ingest(run("r", "first", 0, 1, ["a"], ["b"]))
    report = ingest(run("r", "second", 2, 3, ["c"], ["d"], outcome="FAIL"))
    assert {warning.field for warning in report.warnings} == {"run.runId"}
    assert models.Event.objects.filter(warned=True).count() == 4
    assert [job_of(job)["latestRun"]["state"] for job in ("first", "second")] == ["COMPLETED", "FAILED"]
    assert set(Graph("job:etl:first").edges) == {("a", "first"), ("first", "b")}
    graph = Graph("run:r")
    assert (graph.inputs("r"), graph.outputs("r")) == ({"a@initial", "c@initial"}, {"b@r"})
    assert [(job["name"], job["state"]) for job in graph.data("r")["jobs"]] == [
        ("first", "COMPLETED"),
        ("second", "FAILED"),
    ]


@pytest.mark.parametrize("facet", ["parent", "parentRun"])
def test_a_parent_that_has_not_reported_is_a_placeholder(facet):
    parent = {facet: {"run": {"runId": "p"}, "job": {"namespace": "etl", "name": "dag"}}}
    ingest(event("START", "r", "task", 1, run_facets=parent), event("COMPLETE", "r", "task", 2))
    assert [job["name"] for job in get("jobs")["jobs"]] == ["task", "dag"]
    assert job_of("task")["parentJobName"] == "dag"
    assert job_of("dag.task")["name"] == "task"
    assert Graph("run:p").data("p")["placeholder"] is True

    ingest(run("p", "dag", 0, 3))
    assert Graph("run:p").data("p")["placeholder"] is False
    assert get("namespaces/etl/jobs/dag/runs")["totalCount"] == 1


def test_a_parent_cycle_does_not_hang():
    ingest(
        run("x", "j", 0, 1, parent=("y", "k")),
        run("y", "k", 0, 1, parent=("x", "j")),
        run("z", "j", 2, 3, parent=("z", "j")),
    )
    assert Graph("run:x").data("x")["parent"]["id"] == "y"
    assert Graph("run:z").data("z")["parent"] is None
    assert {card["id"] for card in get("graph", nodeId="run:x")["cards"]} == {"job:etl:j", "job:etl:k"}


def test_a_run_with_no_sql_shows_that_of_its_children_that_name_no_dataset():
    ingest(run("p", "model", 0, 9, [], ["a"]), run("c3", "other", 5, 6, ["z"], parent=("p", "model"), sql="select 3"))
    ingest(
        run("c1", "q", 3, 4, parent=("p", "model"), sql="select 2;"),
        run("c2", "q", 1, 2, parent=("p", "model"), sql="select 1"),
    )
    assert Graph("run:p").data("p")["sql"] == "select 1\n;\n\nselect 2\n;"


def test_a_heartbeat_reads_only_the_events_that_still_matter():
    ingest(event("START", "s", "flow", 0, ["in"], ["out"], job_facets=STREAMING, run_facets={"once": {"v": 1}}))
    for minute in range(1, 40):
        ingest(event("RUNNING", "s", "flow", minute, ["in"], ["out"], run_facets={"beat": {"n": minute}}))
    memo = Memo.decode(models.Run.objects.get().memo)
    assert (len(memo.event_rows), len(memo.marks)) == (2, 3)
    assert run_of("s")["facets"] == {"once": {"v": 1}, "beat": {"n": 39}}
    assert version_names("out") == ["out@s"]


def test_runs_share_a_job_version_until_edges_or_code_differ():
    location = {"sourceCodeLocation": {"type": "git", "url": "https://example.com/x", "version": "abc"}}
    ingest(run("r1", "j", 0, 1, ["a", "b"], ["c"], sql="q"), run("r2", "j", 2, 3, ["b", "a"], ["c"], sql="q"))
    ingest(run("r3", "j", 4, 5, ["a"], ["c"], sql="q"), run("r4", "j", 6, 7, ["a"], ["c"], sql="other"))
    ingest(run("r5", "j", 8, 9, ["a"], ["c"], sql="other", job_facets=location))
    ingest(run("r6", "j", 10, 11, ["a"], ["c"], sql="other", job_facets={"sourceCode": {"sourceCode": "print()"}}))
    versions = [run_of(f"r{number}")["jobVersion"]["version"] for number in range(1, 7)]
    assert versions[0] == versions[1]
    assert [version["version"] for version in get("namespaces/etl/jobs/j/versions")["versions"]] == versions[:0:-1]
    assert job_of("j")["currentVersion"] == versions[-1]


def test_two_jobs_with_one_run_id_and_one_output_both_made_its_version():
    ingest(run("wa", "load", 0, 1, [], ["a"]), run("wb", "load", 0, 1, [], ["b"]), run("r", "read", 6, 7, ["t"]))
    ingest(run("x", "first", 2, 3, ["a"], ["t"]), run("x", "second", 2, 4, ["b"], ["t"]))
    assert version_names("t") == ["t@x"]
    assert {"wa", "wb"} <= set(Graph("run:r", "upstream").nodes)
    assert all("r" in Graph(f"run:{writer}", "downstream").nodes for writer in ("wa", "wb"))
