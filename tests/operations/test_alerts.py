"""Alerts, sent to a mail server and a webhook on loopback."""

from datetime import UTC, datetime

import pytest
from django.db import OperationalError, connection

from graphapp import models
from graphapp.lineage.incidents.shared_findings import forget_findings
from graphapp.operations.alerts import destinations
from graphapp.operations.alerts.delivery import deliver_alerts
from tests.support.access import token_client
from tests.support.answers import version_id
from tests.support.clock import set_clock
from tests.support.core import rebuild
from tests.support.events import at, event, ingest
from tests.support.incidents import DAY, build, failing, load, night, nights, report, step, table
from tests.support.pages import HOSTILE, Page
from tests.support.programs import wait_until
from tests.support.receivers import add_alert_route, mail_server, webhook
from tests.support.server import Process

BAD = 10 * DAY


@pytest.fixture
def hook():
    with webhook() as started:
        yield started


@pytest.fixture
def deliver(db, monkeypatch):
    """`deliver(minute, *events)` stores them then, and has a worker look at that time and once the wait is over."""

    def look(minute, *events):
        set_clock(monkeypatch, at(minute))
        ingest(*events)
        deliver_alerts()
        set_clock(monkeypatch, at(minute + 1.1))
        deliver_alerts()

    set_clock(monkeypatch, at(0))
    return look


def add_route(client, destination, status=302, **fields):
    reply = client.post("/admin/alerts", {"action": "save", "name": "on call", "destination": destination, **fields})
    assert reply.status_code == status, reply.text
    return reply


def events_of(hook):
    return [message["event"] for message in hook.messages]


def repair(minute):
    return load(minute) + build(minute + 2, refresh=True) + report(minute + 4)


def test_one_message_when_it_opens_and_one_when_it_resolves(client, deliver, hook):
    with mail_server() as mail:
        add_route(client, hook.url)
        add_route(client, mail.url)
        deliver(BAD - 60, nights())
        deliver(BAD + 30, night(10, 100, passes=False))
        deliver(BAD + 40, report(BAD + 35, passes=False))
        rebuild()
        forget_findings()
        deliver(BAD + 50)
        (opened,) = hook.messages
        deliver(BAD + 70, repair(BAD + 60))
        deliver(BAD + 90)
    assert events_of(hook) == ["opened", "resolved"]
    incident = opened["incident"]
    assert (incident["cause"]["nodeId"], incident["reach"]["datasets"]) == (version_id("raw", 10), 3)
    assert incident["url"] == f"http://testserver/incident?id={incident['id']}"
    assert [message["Subject"][:26] for message in mail.messages] == [
        "Incident: raw got 100 rows",
        "Resolved: raw got 100 rows",
    ]
    text = mail.messages[0].get_body(["plain"]).get_content()
    assert "Reached 3 datasets: raw, facts, report" in text
    assert incident["url"] in text


def test_lateness_fires_with_no_event_but_an_imported_history_sends_nothing(client, deliver, hook):
    add_route(client, hook.url)
    deliver(4 * DAY + 5, *(step("feed", day * DAY, [], ["live"]) for day in range(5)))
    old = [step("old", minute, [], ["old"]) for minute in range(4 * DAY - 600, 4 * DAY - 200, 60)]
    deliver(4 * DAY + 10, *old, step("broken", DAY, **failing("long ago")))
    assert hook.messages == []
    deliver(6 * DAY + 10, step("other", 5 * DAY + 600))
    assert [message["incident"]["cause"]["nodeId"] for message in hook.messages] == [version_id("live")]


def test_a_failure_waits_for_its_retry_and_for_its_dag_to_end(client, deliver, hook):
    add_route(client, hook.url)
    parent = {"parent": ("dag", "nightly")}
    deliver(
        5,
        event("START", "dag", "nightly", 0),
        step("task", 1, **failing("x"), **parent),
        step("lone", 1, **failing("y")),
    )
    deliver(9, step("lone", 7))
    deliver(30)
    assert hook.messages == []
    deliver(35, step("task", 31, **failing("z"), **parent), event("FAIL", "dag", "nightly", 33))
    assert [message["incident"]["cause"]["summary"] for message in hook.messages] == ["task failed 2 times: z"]


def test_an_incident_that_ends_within_the_wait_sends_nothing(client, deliver, hook):
    add_route(client, hook.url, wait_seconds=1800)
    deliver(BAD + 5, nights(), load(BAD, 100))
    deliver(BAD + 9, load(BAD + 6))
    deliver(BAD + 50)
    assert (hook.messages, models.Alert.objects.count()) == ([], 0)


def test_an_incident_that_ends_while_another_is_being_sent_sends_nothing(client, deliver, hook, monkeypatch):
    """As when a backlog of events is stored after an outage."""
    add_route(client, hook.url, wait_seconds=0)
    send = destinations.send
    retries = [step("first", 5), step("second", 5)]
    monkeypatch.setattr(destinations, "send", lambda *message: (send(*message), ingest(*retries)))
    deliver(30, step("first", 1, **failing("x")), step("second", 1, **failing("y")))
    deliver(40)
    assert events_of(hook) == ["opened", "resolved"]
    assert len({message["incident"]["id"] for message in hook.messages}) == 1


def test_late_events_that_end_an_undelivered_incident_give_one_all_clear(client, deliver, hook):
    add_route(client, hook.url)
    hook.status = 503
    deliver(30, step("task", 1, **failing("x")))
    hook.status = 200
    deliver(40, step("task", 5))
    assert events_of(hook) == ["resolved"]


@pytest.mark.django_db(transaction=True)
def test_an_outage_of_the_database_just_after_sending_repeats_nothing(client, deliver, hook):
    add_route(client, hook.url)
    errors = [OperationalError("the connection is lost")]

    def fail_once(execute, statement, *rest):
        if hook.messages and errors:
            raise errors.pop()
        return execute(statement, *rest)

    with connection.execute_wrapper(fail_once):
        deliver(30, step("task", 1, **failing("x")))
    deliver(40)
    assert (events_of(hook), errors) == (["opened"], [])


def test_a_cause_that_comes_to_light_later_is_not_a_second_alert(client, deliver, hook):
    add_route(client, hook.url)
    deliver(BAD + 15, nights(), build(BAD + 10, 100))
    deliver(BAD + 20, load(BAD, 100))
    deliver(BAD + 70, repair(BAD + 60))
    assert events_of(hook) == ["opened", "resolved"]
    assert len({message["incident"]["id"] for message in hook.messages}) == 1


def test_a_receiver_that_was_down_gets_both_in_order_and_the_failure_is_shown(client, deliver, hook, caplog):
    add_route(client, hook.url)
    hook.status = 503
    deliver(BAD + 30, nights(), night(10, 100))
    deliver(BAD + 70, repair(BAD + 60))
    assert "The webhook answered with the status 503." in Page(client, "/admin/alerts").text
    assert "1 alert has not been delivered" in Page(client, "/").text
    hook.status = 200
    deliver(BAD + 90)
    assert [(one["event"], one["incident"]["state"]) for one in hook.messages] == [
        ("opened", "open"),
        ("resolved", "resolved"),
    ]
    assert "not been delivered" not in Page(client, "/").text
    assert "s3cr3t" not in caplog.text + client.get("/admin/alerts").text + str(models.AuditEntry.objects.values())


@pytest.mark.parametrize(
    ("fields", "is_sent"),
    [
        ({"owners": "nobody\nTeam:Finance"}, True),
        ({"owners": "team:hr"}, False),
        ({"tags": "pii"}, True),
        ({"tags": "pii", "kinds": "late"}, False),
        ({"kinds": ["late", "row_count"]}, True),
        ({"namespaces": "elsewhere"}, False),
    ],
)
def test_routes_go_by_owner_tag_kind_and_namespace(client, deliver, hook, fields, is_sent):
    add_route(client, hook.url, **fields)
    labelled = table(
        "ledger", ownership={"owners": [{"name": "team:finance"}]}, tags={"tags": [{"key": "pii", "value": ""}]}
    )
    deliver(BAD + 30, nights(), load(BAD, 100), step("post", BAD + 5, ["raw"], [labelled]))
    assert events_of(hook) == ["opened"] * is_sent


def test_a_route_tells_no_more_than_its_namespaces_may_see(client, deliver, hook):
    add_route(client, hook.url, namespaces="shop")
    deliver(BAD + 30, nights(), load(BAD, 100), step("post", BAD + 5, ["raw"], [table("ours") | {"namespace": "shop"}]))
    (message,) = hook.messages
    assert message["text"].startswith("Incident: ours was built from bad data")
    assert "raw" not in str(message)
    assert "post" not in str(message)


def test_users_text_mentions_nobody_and_makes_no_link_or_header(client, deliver, hook):
    with mail_server() as mail:
        add_route(client, hook.url)
        add_route(client, mail.url)
        name = "<!channel> @everyone [x](http://evil.example) *b*\r\nBcc: x"
        deliver(30, step(name, 1, **failing(HOSTILE)))
    (sent,) = mail.messages
    assert sent["Bcc"] is None
    for text in (hook.messages[0]["text"], sent["Subject"], sent.get_body(["plain"]).get_content()):
        assert not any(live in text for live in ("<", "@everyone", "](", "http://evil", "*"))
    assert "<img" not in sent.get_body(["html", "plain"]).get_content()
    assert hook.messages[0]["incident"]["cause"]["summary"].startswith("<!channel> @everyone")


def test_saying_that_it_is_normal_sends_the_all_clear(client, deliver, hook):
    add_route(client, hook.url)
    deliver(BAD + 5, nights(), load(BAD, 100))
    client.put("/api/v1/verdicts?nodeId=dataset:db:raw@latest&verdict=normal")
    deliver(BAD + 8)
    assert events_of(hook) == ["opened", "resolved"]


@pytest.mark.django_db
def test_admins_add_try_change_and_remove_routes_and_never_see_a_destination_again(client, hook, settings):
    for destination in ("", "not an address", "file:///etc/passwd", "http://", "http://[x"):
        assert "The destination must be" in add_route(client, destination, 400).text
    assert "s3cr3t" not in add_route(client, hook.url, 400, kinds="moods").text
    add_route(client, hook.url)
    route = models.AlertRoute.objects.get().id
    assert "s3cr3t" not in client.get(f"/admin/alerts?id={route}").text
    add_route(client, "", id=route, owners="ann")
    assert "was delivered" in client.post("/admin/alerts", {"action": "test", "id": route}).text
    assert events_of(hook) == ["test"]
    hook.status = 302
    assert "the status 302" in client.post("/admin/alerts", {"action": "test", "id": route}).text
    assert "on call JSON webhook Owners: ann" in Page(client, "/admin/alerts").text
    client.post("/admin/alerts", {"action": "remove", "id": route})
    assert "There is no route yet" in Page(client, "/admin/alerts").text
    settings.LINEAGE_AUTH = "required"
    assert [token_client(*who).get("/admin/alerts").status_code for who in (("write",), ("admin", "db"))] == [403, 403]


@pytest.mark.processes
def test_several_workers_send_it_once_and_a_restart_loses_nothing(start_server, hook, request):
    server, hook.status = start_server(), 500
    add_alert_route(server, hook.url)
    now = datetime.now(UTC).isoformat()
    server.post_events(one | {"eventTime": now} for one in load(0))
    server.request("PUT", "/api/v1/verdicts?nodeId=dataset:db:raw@latest&verdict=bad").raise_for_status()
    wait_until(lambda: "the status 500" in server.get("/admin/alerts").text, "a try has failed")
    server.stop()
    hook.status = 200
    server = start_server(data_dir=server.data_dir)
    request.addfinalizer(Process("worker", data_dir=server.data_dir).stop)
    wait_until(lambda: hook.messages, "the alert has come")
    server.post_events(one | {"eventTime": datetime.now(UTC).isoformat()} for one in load(1))
    wait_until(lambda: len(hook.messages) > 1, "the all clear has come")
    assert events_of(hook) == ["opened", "resolved"]
