"""Two teams that use one run id neither block nor alter each other."""

import json

import pytest
from django.db import transaction

from tests.support.access import token_client
from tests.support.events import event, ingest

pytestmark = pytest.mark.django_db

DAG, TASK = "scheduled__2027-01-02", "scheduled__2027-01-02.load"


def night_of(team, outcome, sql, *, dag_reports=True):
    def of_team(made):
        return json.loads(json.dumps(made).replace('"etl"', f'"{team}"').replace('"db"', f'"{team}"'))

    date = {"nominalTime": {"nominalStartTime": f"2026-02-{len(team) + 10}T00:00:00Z"}}
    events = [
        event("START", TASK, "load", 1, ["raw"], ["out"], parent=(DAG, "dag")),
        event("COMPLETE", f"query-{team}", "query", 2, parent=(TASK, "load"), sql=sql),
        event(outcome, TASK, "load", 3, ["raw"], ["out"], parent=(DAG, "dag")),
    ]
    return [of_team(one) for one in events + [event(outcome, DAG, "dag", 4, run_facets=date)] * dag_reports]


def answers_about(client, team):
    """With the suffix that tells its runs from the other team's taken out."""
    questions = [f"jobs/runs/{run}@{team}" for run in (DAG, TASK)]
    for node in (f"run:{DAG}@{team}", f"run:{TASK}@{team}", f"dataset:{team}:out@latest", f"job:{team}:load"):
        questions += [f"{route}?nodeId={node}" for route in ("lineage", "impact", "timeline")]
    questions += [f"namespaces/{team}/jobs/load/runs", f"lineage?nodeId=dataset:{team}:out"]
    replies = {question: client.get(f"/api/v1/{question}") for question in questions}
    assert {reply.status_code for reply in replies.values()} == {200}
    texts = {question: reply.text.replace(f"@{team}", "") for question, reply in replies.items()}
    return {question: json.loads(text) for question, text in texts.items()}


@pytest.mark.parametrize("dag_reports", [True, False])
@pytest.mark.parametrize("is_first", [True, False])
def test_the_other_teams_run_changes_no_answer(client, dag_reports, is_first):
    own, other = night_of("shop", "COMPLETE", "select 1", dag_reports=dag_reports), night_of("hr", "FAIL", "select 2")
    with transaction.atomic():
        ingest(own)
        alone = answers_about(client, "shop")
        transaction.set_rollback(True)
    assert [ingest(events).warnings for events in ((own, other) if is_first else (other, own))] == [[], []]
    assert answers_about(client, "shop") == alone
    for tab in ("", "sql", "family", "events"):
        page = client.get("/run", {"nodeId": f"run:{TASK}@shop", "tab": tab}).text
        assert ("select 2" in page, "@hr" in page, "query-hr" in page) == (False, False, False)


def test_each_token_may_send_it_and_finds_its_own_by_the_plain_id(settings):
    settings.LINEAGE_AUTH = "required"
    clients = {team: token_client("write", team) for team in ("hr", "shop")}
    for (team, client), outcome in zip(clients.items(), ("FAIL", "COMPLETE"), strict=True):
        reply = client.post("/api/v1/lineage", night_of(team, outcome, "select 1"), content_type="application/json")
        assert (reply.json()["summary"]["new"], reply.json()["warnings"]) == (4, [])
    states = [client.get(f"/api/v1/jobs/runs/{DAG}").json()["state"] for client in clients.values()]
    assert states == ["FAILED", "COMPLETED"]

    reply = token_client("read").get(f"/api/v1/lineage?nodeId=run:{DAG}")
    assert reply.status_code == 400
    assert [one["nodeId"] for one in reply.json()["candidates"]] == [f"run:{DAG}@hr", f"run:{DAG}@shop"]
