"""Jobs that are one: by a rule, or because a producer names each execution afresh."""

from itertools import permutations

import pytest

from tests.support.access import token_client
from tests.support.aliases import body, declare, undo
from tests.support.answers import Graph, get, job_of, route
from tests.support.commands import output_of
from tests.support.core import rebuild
from tests.support.events import at, captured, dataset, event, ingest, job_event, run
from tests.support.invariant import every_fact, scratch_store
from tests.support.pages import Page

pytestmark = pytest.mark.django_db

RULE = ("job", "moved", "new", "etl", "old")


def moved(events):
    return [one | {"job": one["job"] | {"namespace": "moved"}} for one in events]


def mapped_output():
    return dataset(
        "t", columnLineage={"fields": {"x": {"inputFields": [{"namespace": "db", "name": "s", "field": "x"}]}}}
    )


def before():
    child = run("c1", "step", 0, 1, parent=("r1", "old"))
    return [
        *run("r1", "old", 0, 1, ["s"], [mapped_output()]),
        *child,
        event("FAIL", "r2", "old", 2),
        job_event("old", 0),
    ]


def after():
    return moved(run("r3", "new", 4, 5, ["s"], [mapped_output()]))


def runs_of(name, namespace):
    return [one["id"] for one in get(f"{route('jobs', name, namespace)}/runs")["runs"]]


def listed():
    return {job["name"] for job in get("jobs")["jobs"]}


def test_a_moved_job_keeps_its_history_until_the_rule_is_undone(client):
    ingest(before(), after())
    client.post(f"/api/v1/{route('jobs', 'old', 'etl')}/tags/nightly")
    apart, version = every_fact(), get(f"{route('jobs', 'old', 'etl')}/versions")["versions"][-1]["version"]
    preview = get("aliases/preview", **body(*RULE))
    assert (preview["datasetsBefore"], preview["datasetsAfter"], preview["datasets"][0]["name"]) == (2, 1, "new")
    assert "producer_changed" in str(get("diff", to="dataset:db:t@latest"))

    rule = declare(*RULE)
    assert runs_of("old", "etl") == runs_of("new", "moved") == ["r3", "r2", "r1"]
    assert listed() == {"new", "step"}
    job = job_of("old")
    assert (job["name"], job["createdAt"], job["tags"]) == ("new", at(0), ["nightly"])
    assert get("attention")["failures"] == []
    assert "producer_changed" not in str(get("diff", to="dataset:db:t@latest"))
    assert Graph("dataset:db:s", "downstream", start=0, end=9).outputs("s") == {"new"}
    assert "new" in Graph(f"job:etl:old@{version}", depth=0).nodes
    assert "Also named old etl" in Page(client, "/job?nodeId=job:etl:old").text
    assert "step" in Page(client, "/job?nodeId=job:moved:new&tab=jobs").text
    assert Page(client, "/jobs?q=old").names == ["new"]

    undo(rule)
    assert every_fact() == apart


def test_it_makes_no_difference_when_the_rule_comes():
    facts, late = [], [event("COMPLETE", "r2", "old", 3, ["day/dt=1"])]
    for steps in permutations([before(), after(), late, RULE]):
        with scratch_store():
            declare("pattern", "db", "day/dt=*")
            for step in steps:
                declare(*step) if step is RULE else ingest(step)
            facts.append(every_fact())
    assert all(found == facts[0] for found in facts)
    ingest(before(), after(), late)
    declare("pattern", "db", "day/dt=*")
    declare(*RULE)
    rebuild()
    assert every_fact() == facts[0]


def test_undoing_one_link_of_a_chain_leaves_the_rest_joined():
    ingest(*(run(name, name, minute, minute) for minute, name in enumerate("abc")))
    first, _ = declare("job", "etl", "c", "etl", "b"), declare("job", "etl", "b", "etl", "a")
    assert (listed(), runs_of("a", "etl")) == ({"c"}, ["c", "b", "a"])
    undo(first)
    assert (listed(), runs_of("a", "etl")) == ({"b", "c"}, ["b", "a"])


def test_the_page_previews_and_declares_a_job_rule(client):
    ingest(before(), after())
    form = Page(client, "/job?nodeId=job:moved:new").link("Join another job").replace("other_namespace=moved", "")
    address = f"{form}&other_namespace=etl&other_name=old"
    assert "2 jobs would become 1" in Page(client, f"{address}&preview=1").text
    assert client.post(address).status_code == 303
    assert listed() == {"new", "step"}


def test_joining_jobs_takes_the_admin_role_for_all_their_names(settings):
    ingest(before(), after())
    declare(*RULE)
    settings.LINEAGE_AUTH = "required"
    declare("job", "etl", "mine", "etl", "old", status=403, client=token_client("admin", "etl"))
    declare("job", "etl", "mine", "etl", "old", client=token_client("admin", "etl", "moved"))


def test_queries_that_are_named_by_their_ids_are_one_job():
    ingest(captured("cases/job-named-by-query-id.jsonl"))
    (name,) = listed() - {"load"}
    assert job_of("20261224_020000_00024_abcde")["name"] == name
    assert len(runs_of(name, "etl")) > 3
    assert get("attention")["failures"] == []
    assert "producer_changed" not in str(get("diff", to="dataset:db:mart@latest"))
    assert str(get("impact", nodeId="run:l24")["rerun"]).count(f"job:etl:{name}") == 1


def test_rows_are_exported_under_the_names_that_were_sent():
    ingest(before(), after())
    rows = output_of("export", "--format", "csv")
    declare(*RULE)
    assert "old" in rows
    assert output_of("export", "--format", "csv") == rows


def test_pruned_queries_stay_one_job():
    ingest(captured("cases/job-named-by-query-id.jsonl"))
    jobs = listed()
    output_of("prune", "--older-than", "2026-12-27")
    assert listed() == jobs
