"""A diff says what it could not compare and what it left out of its reply, and a deploy gate then does not pass."""

import pytest
from django.core.management import CommandError, call_command

from tests.support.access import token_client
from tests.support.answers import get, version_id
from tests.support.events import at, captured, dataset, ingest, run
from tests.support.retention import days

pytestmark = pytest.mark.django_db

CANNOT_TELL = "Cannot tell whether anything changed"


def assert_cannot_tell(*arguments):
    with pytest.raises(CommandError, match=f"{CANNOT_TELL}. History was cut") as raised:
        call_command("diff", *arguments)
    assert raised.value.returncode == 2


def test_a_pruned_baseline_is_no_pass(client, capsys):
    ingest(captured("cases/diff-after-prune.jsonl"))
    call_command("prune", "--older-than", "2026-09-01")
    assert_cannot_tell("dataset:db:t")
    assert "No changes." not in capsys.readouterr().out
    reply = get("diff", to="dataset:db:t")
    assert (reply["changes"], reply["complete"], reply["pruned"]) == ([], False, True)
    assert "prune" in reply["notices"][0]
    page = client.get("/panel", {"nodeId": version_id("t"), "tab": "changes"}).text
    assert (CANNOT_TELL in page, "Nothing changed" in page) == (True, False)
    assert "prune" in get("graph", nodeId=version_id("t"), compare="previous")["comparison"]["note"]


def test_an_older_survivor_does_not_pass_for_the_one_before(client):
    ingest(*(run(f"r{n}", "make", n, n + 0.5, ["in"], ["t"], sql=f"select {n % 2}") for n in range(3)))
    first = version_id("t", 0)
    assert client.put("/api/v1/pins", query_params={"nodeId": first}).status_code == 200
    call_command("prune", "--older-than", at(100))
    assert_cannot_tell("dataset:db:t")
    assert_cannot_tell("job:etl:make")
    assert_cannot_tell("dataset:db:t", "--from-at", at(2))
    call_command("diff", first, "dataset:db:t")


def test_a_dag_that_lost_a_task_to_a_prune_is_no_pass():
    ingest(
        run("dag1", "dag", 0, 9),
        run("once", "seed", 1, 2, [], ["seeds"], parent=("dag1", "dag")),
        run("task1", "task", 3, 4, ["seeds"], ["t"], parent=("dag1", "dag"), sql="select 1"),
        run("dag2", "dag", 100, 109),
        run("task2", "task", 103, 104, ["seeds"], ["t"], parent=("dag2", "dag"), sql="select 2"),
    )
    call_command("prune", "--older-than", at(50))
    assert_cannot_tell("run:dag1", "run:dag2")


def test_a_prune_of_older_history_leaves_a_diff_complete():
    ingest(days(), *(run(f"r{n}", "make", n, n + 1, ["clean"], ["t"], sql="select 1") for n in (100, 110)))
    call_command("prune", "--older-than", at(50))
    call_command("diff", "dataset:db:t")
    reply = get("diff", to="job:etl:make")
    assert (reply["complete"], reply["notices"]) == (True, [])


def elsewhere(events):
    return [{**one, "job": {**one["job"], "namespace": "hr"}} for one in events]


HIDDEN = {
    "an input": lambda n: run(f"r{n}", "make", n, n + 2, [dataset("pay", "hr")], ["t"]),
    "the SQL": lambda n: run(f"r{n}", "make", n, n + 2, ["in"], ["t", dataset("pay", "hr")], sql=f"select {n}"),
    "a task": lambda n: [
        *run(f"r{n}", "make", n, n + 2),
        *elsewhere(run(f"c{n}", "pay", n, n + 1, sql=f"select {n}", parent=(f"r{n}", "make"))),
    ],
}


@pytest.mark.parametrize("hidden", HIDDEN)
def test_a_limited_reader_is_told_that_something_was_hidden(settings, hidden):
    ingest(HIDDEN[hidden](0), HIDDEN[hidden](10))
    settings.LINEAGE_AUTH = "required"
    reply = token_client("read", "etl", "db").get("/api/v1/diff", {"to": "job:etl:make"}).json()
    assert (reply["changes"], reply["complete"]) == ([], False)
    assert "hidden from you" in reply["notices"][0]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_one_change_in_huge_sql_gives_a_small_reply_that_shows_it(client, separator):
    rows = [f"select {n} as id union all" for n in range(20_000)]
    for n, word in enumerate(("apples", "pears")):
        rows[12_345] = f"select '{word}' union all"
        ingest(run(f"r{n}", "make", n, n + 0.5, ["in"], ["t"], sql=separator.join(rows)))
    reply = client.get("/api/v1/diff", {"to": "dataset:db:t"})
    assert len(reply.content) < 10_000
    (change,) = reply.json()["changes"]
    assert (change["clipped"], reply.json()["complete"]) == (True, True)
    assert "clipped" in reply.json()["notices"][0]
    removed, added = (line["text"] for line in change["lines"] if line["op"] in ("removed", "added"))
    assert ("apples" in removed, "pears" in added) == (True, True)
    assert "pears" in client.get("/panel", {"nodeId": version_id("t"), "tab": "changes"}).text


def test_many_long_changes_share_one_limit(client):
    for day in range(2):
        for step in range(15):
            text = "\n".join(f"select {day} as c{n}_{'x' * 200}" for n in range(150))
            minute = 100 * day + 2 * step
            ingest(run(f"r{day}-{step}", f"j{step}", minute, minute + 1, [f"t{step}"], [f"t{step + 1}"], sql=text))
    reply = client.get("/api/v1/diff", {"to": "dataset:db:t15"})
    clipped = [change["clipped"] for change in reply.json()["changes"]]
    assert (len(clipped), clipped[0], clipped[-1]) == (15, False, True)
    assert len(reply.content) < 1_200_000
