"""Logging in with a password, and what ends or slows it."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from graphapp.access import throttle
from graphapp.access.grants import BadInput
from graphapp.models import LoginAttempt, Session, User
from tests.support.access import PASSWORD, granted, token_client
from tests.support.core import users

NEW_PASSWORD = "quince-Harbour-17"


@pytest.fixture(autouse=True)
def ada(required):
    return users.create("ada", PASSWORD, granted("read"))


def log_in(client, name="ada", password=PASSWORD, address="127.0.0.1", **more):
    return client.post("/login", {"username": name, "password": password, **more}, REMOTE_ADDR=address)


def logged_in():
    client = Client()
    assert log_in(client).status_code == 302
    return client


def is_in(client):
    return client.get("/api/v1/namespaces").status_code == 200


def test_a_login_leads_back_and_a_logout_ends_it_on_the_server(client):
    assert log_in(client, next="/jobs?q=a")["Location"] == "/jobs?q=a"
    assert ">ada<" in client.get("/jobs").text
    cookie = client.cookies["lineage_session"]
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")
    assert cookie.value not in str(list(Session.objects.values()))
    copied = Client()
    copied.cookies["lineage_session"] = cookie.value
    assert client.get("/logout").status_code == 405
    assert is_in(copied)
    assert client.post("/logout")["Location"] == "/login"
    assert not is_in(copied)


@pytest.mark.parametrize("target", ["https://elsewhere.test/", "//elsewhere.test", "/\\elsewhere.test", "/a\r\nX: y"])
def test_a_login_leads_only_to_our_pages(client, target):
    assert log_in(client, next=target)["Location"] == "/"


@pytest.mark.parametrize(("name", "password"), [("ada", "wrong"), ("bob", PASSWORD), ("a\x00", "\x00"), ("", "")])
def test_every_wrong_login_gets_the_same_answer(client, name, password):
    assert "The name or the password is wrong." in log_in(client, name, password).text
    assert not is_in(client)


def test_the_login_form_needs_its_csrf_token():
    assert log_in(Client(enforce_csrf_checks=True)).status_code == 403


@pytest.mark.parametrize(
    "end",
    [
        lambda: users.set_active("ada", False),
        lambda: users.delete("ada"),
        lambda: users.set_password("ada", NEW_PASSWORD),
        lambda: users.take("ada", granted("read")),
        lambda: Session.objects.update(expires_at=timezone.now()),
    ],
)
def test_access_ends_with_the_next_request(end):
    client = logged_in()
    end()
    assert not is_in(client)


def test_a_user_with_no_role_can_still_log_out():
    client = logged_in()
    users.take("ada", granted("read"))
    assert "Log out" in client.get("/").text
    assert client.post("/logout").status_code == 302


def test_a_change_of_password_keeps_this_login_alone_and_no_longer_than_before():
    client, other = logged_in(), logged_in()
    ends = Session.objects.earliest("expires_at").expires_at
    assert timedelta(hours=11) < ends - timezone.now() <= timedelta(hours=12)

    def change(current=PASSWORD, password=NEW_PASSWORD, again=NEW_PASSWORD):
        return client.post("/password", {"current": current, "password": password, "again": again}, follow=True).text

    assert "current password is wrong" in change(current="no")
    assert "differ" in change(again="no")
    assert "too common" in change(password="password1", again="password1")
    assert is_in(other)
    assert "Your password is changed" in change()
    assert (is_in(client), is_in(other)) == (True, False)
    assert Session.objects.get().expires_at == ends
    assert log_in(other, password=NEW_PASSWORD).status_code == 302
    assert token_client("admin").get("/password").status_code == 403


def test_wrong_passwords_shut_out_their_address_for_a_while(client):
    assert [log_in(client, " ada"[i % 2 :], "wrong").status_code for i in range(6)] == [200] * 5 + [429]
    refused = log_in(client)
    assert (refused.status_code, 0 < int(refused["Retry-After"]) <= 900) == (429, True)
    assert log_in(Client(), address="192.0.2.7").status_code == 302
    assert log_in(client).status_code == 429
    LoginAttempt.objects.update(time=F("time") - throttle.WINDOW)
    assert log_in(client).status_code == 302
    assert not LoginAttempt.objects.exists()


@pytest.mark.parametrize(
    ("attempt", "most"),
    [
        (lambda i: (f"user{i}", "192.0.2.7"), throttle.MOST_FOR_ADDRESS),
        (lambda i: ("ada", f"192.0.2.{i}"), throttle.MOST_FOR_ACCOUNT),
        (lambda i: ("ada", f"2001:db8::{i:x}"), throttle.MOST_FOR_PAIR),
    ],
)
def test_spreading_the_guesses_does_not_escape_the_limit(attempt, most):
    for number in range(most):
        throttle.count_attempt(*attempt(number))
    with pytest.raises(throttle.Throttled):
        throttle.count_attempt(*attempt(most))


@pytest.mark.parametrize("name", ["ada", "ａｄａ", "local", "token:x#1", "a b", "a\x00", "\udcff", "", "a" * 151])
def test_a_name_that_could_pass_for_another_caller_is_refused(name):
    with pytest.raises(BadInput):
        users.create(name, PASSWORD, granted("read"))
    assert User.objects.count() == 1
