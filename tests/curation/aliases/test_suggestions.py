"""Suggestions and previews change nothing."""

import pytest

from tests.support.aliases import body, declare
from tests.support.answers import get
from tests.support.events import dataset, ingest, run

pytestmark = pytest.mark.django_db


def write(*datasets):
    ingest(run("w", "load", 0, 1, outputs=datasets))


def suggested():
    return {
        tuple(part for part in one["rule"].values() if part): " ".join(one["evidence"] + one["doubts"])
        for one in get("aliases/suggestions")["suggestions"]
    }


def test_namespaces_that_differ_in_spelling_are_suggested_until_declared():
    old, new = "mysql://db:3306", "mariadb://db"
    write(dataset("t", old, columns="ab"), dataset("u", old), dataset("t", new, columns="AB"), dataset("t", f"{new}2"))
    assert suggested() == {
        ("namespace", old, new): "They differ only by two words for one scheme and the default port. "
        "Names found in both: 1. Columns agree in 1 of 1 pairs compared."
    }
    found = get("aliases/preview", **body("namespace", old, "", new))
    assert (found["datasetsBefore"], found["datasetsAfter"], found["warnings"]) == (3, 2, [])
    assert [name["namespace"] for name in found["datasets"][0]["names"]] == [new, old]
    assert get("aliases")["aliases"] == []
    declare("namespace", old, "", new)
    assert suggested() == {}


def test_names_are_suggested_with_what_speaks_for_and_against():
    write(
        *(dataset("db.t", columns="ab"), dataset('"DB"."T"', columns="ac"), "files", "files/"),
        *(dataset("shop.public.orders", columns="abc"), dataset("public.orders", columns="abc")),
        *(dataset("shop.public.users", columns="abc"), dataset("public.users", columns="abd")),
    )
    assert suggested() == {
        ("dataset", "db", "db.t", "db", '"DB"."T"'): "They differ only by quoting and letter case. "
        "Their columns differ: they share 1 of 3.",
        ("dataset", "db", "files", "db", "files/"): "They differ only by a leading or trailing slash.",
        ("dataset", "db", "shop.public.orders", "db", "public.orders"): "One is the other with its database or schema "
        "in front. They have the same columns (3).",
    }
    (warning,) = get("aliases/preview", **body("dataset", "db", "db.t", "db", '"DB"."T"'))["warnings"]
    assert "not all have 'b', 'c'" in warning


def test_dated_paths_are_suggested_as_patterns():
    forms = ["a/dt=2026-03-0{}", "b/year=2026/month=3/day={}", "c/2026/03/0{}", "d_2026030{}", "e/2026-03-0{}/"]
    write(*(form.format(number) for form in [*forms, "f/region={}"] for number in (1, 2)), "g/dt=2026-03-01")
    patterns = ["a/dt=*", "b/year=*/month=*/day=*", "c/{yyyy}/{mm}/{dd}", "d_{date}", "e/{date}"]
    assert list(suggested()) == [("pattern", "db", pattern) for pattern in patterns]

    found = get("aliases/preview", **body("pattern", "db", "d_{date}"))
    assert (found["datasetsBefore"], found["datasetsAfter"]) == (2, 1)
    assert found["datasets"][0]["name"] == "d"
    assert [name["partition"] for name in found["datasets"][0]["names"]] == ["20260301", "20260302"]
    for pattern in patterns:
        declare("pattern", "db", pattern)
    assert suggested() == {}


def test_a_preview_says_what_a_rule_will_not_do():
    write("t", dataset("x", "etl"))
    assert get("aliases/preview", **body("pattern", "db", "t/dt=*"))["warnings"] == ["No name fits this pattern yet."]
    assert get("aliases/preview", **body("namespace", "new", "", "etl"))["warnings"] == [
        "No event has named the namespace 'new' yet.",
        "The jobs in 'etl' stay there, unless a job rule joins them.",
    ]
