"""Who gets in, with views that the product does not have beside its own."""

from unittest import mock

import pytest
from django.db import OperationalError
from django.http import HttpResponse, StreamingHttpResponse
from django.test import Client
from django.urls import path

from graphapp.access.caller import current_caller
from graphapp.models import Token
from graphapp.util.times import now_micros
from lineage_viewer import urls
from lineage_viewer.management import serving
from tests.support.access import bearer, granted, token_client, user_client
from tests.support.core import LOCAL, Role, tokens


def for_admins(request):
    current_caller().require(Role.ADMIN)
    return HttpResponse()


urlpatterns = [
    path("who", lambda request: StreamingHttpResponse(current_caller().name for _ in range(1))),
    path("for-admins", for_admins),
    *urls.urlpatterns,
]
pytestmark = [pytest.mark.usefixtures("required"), pytest.mark.urls(__name__)]

EVENT = {"eventTime": "2026-03-01T00:00:00Z", "job": {"namespace": "shop", "name": "load"}}


def post(client, **headers):
    return client.post("/api/v1/lineage", EVENT, content_type="application/json", headers=headers)


@pytest.mark.parametrize("route", ["/api/v1/namespaces", "/api/v1/no-such-route", "/v1/traces", "/metrics"])
def test_a_program_without_a_token_is_challenged(client, route):
    for reply in (client.get(route), client.post(route)):
        assert (reply.status_code, reply.json()["code"]) == (401, 401)
        assert reply["WWW-Authenticate"].startswith("Bearer ")


def test_a_person_is_sent_to_log_in_and_probes_are_not(client):
    assert client.get("/jobs?q=a")["Location"] == "/login?next=/jobs%3Fq%3Da"
    assert client.get("/api/v1/docs", headers={"Upgrade-Insecure-Requests": "1"}).status_code == 302
    assert client.get("/healthz").status_code == client.get("/static/css/base.css").status_code == 200


def test_reading_and_writing_each_need_their_role():
    reader, writer = token_client("read"), token_client("write")
    assert reader.get("/api/v1/namespaces").status_code == reader.get("/jobs").status_code == 200
    assert (post(reader).status_code, post(writer).status_code) == (403, 201)
    refused = writer.get("/for-admins")
    assert refused.status_code == 403
    assert "This needs the admin role" in refused.text


def test_a_streamed_reply_is_made_as_its_caller():
    reply = user_client("read", name="ada").get("/who")
    assert reply.getvalue() == b"ada"
    assert reply["Cache-Control"] == "no-store"
    assert current_caller() is LOCAL


def test_a_wrong_expired_or_revoked_token_is_refused_and_not_repeated():
    expired, revoked = (tokens.create(name, granted("admin")) for name in ("old", "gone"))
    Token.objects.filter(name="old").update(expires_at=now_micros())
    tokens.revoke("gone")
    for secret, cause in [(expired, "expired"), (revoked, "revoked"), (f"{expired}é\x00", "not know")]:
        reply = Client(headers=bearer(secret)).get("/api/v1/namespaces")
        assert reply.status_code == 401
        assert cause in reply.text
        assert secret not in reply.text


def test_a_token_check_is_one_read(django_assert_num_queries):
    client = token_client("read")
    with django_assert_num_queries(1) as queries:
        assert client.get("/who").status_code == 200
    assert queries[0]["sql"].startswith("SELECT")


def test_a_dead_database_is_not_the_callers_fault():
    program, person = token_client("write"), user_client("read")
    with mock.patch("django.db.backends.utils.CursorWrapper._execute", side_effect=OperationalError("down")):
        replies = [post(program), person.get("/jobs")]
    assert [(reply.status_code, reply["Retry-After"]) for reply in replies] == [(503, "1")] * 2
    assert person.get("/jobs").status_code == 200


def test_a_session_needs_the_csrf_token_in_the_api_too():
    client = user_client("write", enforce_csrf_checks=True)
    client.cookies["csrftoken"] = "a" * 32
    assert "CSRF" in post(client).json()["message"]
    assert post(client, **{"X-CSRFToken": "b" * 32}).status_code == 403
    assert post(client, **{"X-CSRFToken": "a" * 32}).status_code == 201


def test_an_open_server_ignores_tokens(settings):
    settings.LINEAGE_AUTH = "off"
    assert post(Client(headers=bearer("meant for another server"))).status_code == 201


@pytest.mark.parametrize(
    ("address", "given", "settled"),
    [
        ("127.0.0.1", "", "off"),
        ("::1", "", "off"),
        ("0.0.0.0", "", "required"),
        ("192.0.2.7", "", "required"),
        ("0.0.0.0", "off", "off"),
        ("127.0.0.1", "required", "required"),
    ],
)
def test_the_default_follows_the_address(settings, address, given, settled):
    settings.LINEAGE_AUTH, settings.ALLOWED_HOSTS = given, []
    serving.admit_clients(mock.Mock(getsockname=lambda: (address, 8123)))  # tests themselves listen on loopback alone
    assert settled == settings.LINEAGE_AUTH


def test_a_stack_that_no_one_settled_is_closed_to_other_machines(settings, client):
    settings.LINEAGE_AUTH = ""
    assert client.get("/api/v1/namespaces").status_code == 200
    assert client.get("/api/v1/namespaces", REMOTE_ADDR="192.0.2.7").status_code == 401
