"""Error pages, and the filters that all pages share."""

import pytest
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.test import Client

from graphapp.pages.templatetags.lineage import duration, moment, shorten
from graphapp.store import shared_answers
from tests.support.pages import DURATIONS, Page


def test_an_unknown_address_is_named_as_text(client):
    page = Page(client, "/<img src=x>", status=404)
    assert "There is nothing at /<img src=x>." in page.text
    assert "img" not in page.tags


def test_an_unknown_api_address_answers_in_json(client):
    response = client.get("/api/v1/nothing-here")
    assert (response.status_code, response.json()["code"]) == (404, 404)


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (PermissionDenied("You may not read this."), 403, "You may not read this."),
        (OperationalError("secret"), 503, "busy or down"),
        (RuntimeError("secret"), 500, "Its log has the cause"),
    ],
)
def test_a_failure_gets_a_page_without_the_database(monkeypatch, failure, status, message):
    def fail():
        raise failure

    monkeypatch.setattr(shared_answers, "open_history", fail)
    page = Page(Client(raise_request_exception=False), "/", status=status)
    assert message in page.text
    assert "secret" not in page.text
    assert page.link("Go to the home page") == "/"


def test_durations():
    assert {ms: duration(ms * 1000) for ms in DURATIONS} == DURATIONS
    assert duration(None) == ""


def test_moments():
    assert moment(1777881600000250).startswith('<time datetime="2026-05-04T08:00:00.000250Z"')
    assert ">4 May 2026 08:00:00 UTC<" in moment(1777881600000250)
    assert ">4 May 08:00<" in moment(1777881600000250, "short")
    assert ">undated<" in moment(0)


def test_a_long_name_keeps_its_end():
    assert shorten("warehouse.sales.orders_2026", 15) == "wareh…ders_2026"
    assert shorten("orders", 6) == "orders"
