"""Each check of the promises can fail, and lets an addition pass."""

import argparse
import copy
import re
from types import SimpleNamespace

import pytest
from django.urls import path

from tests.promises import breaks, interface, openapi
from tests.support.answers import get


def assert_verdict(found, expected):
    assert any(re.search(expected, change) for change in found) if expected else not found, found


@pytest.fixture
def schema(db):
    return get("schema")


def lineage(schema):
    return schema["paths"]["/api/v1/lineage"]["get"]


def parameter(schema, name):
    return next(one for one in lineage(schema)["parameters"] if one["name"] == name)


def summary(schema):
    return schema["components"]["schemas"]["BatchSummary"]


def result(schema):
    return schema["components"]["schemas"]["BatchResult"]


def event(schema):
    return schema["paths"]["/api/v1/lineage/batch"]["post"]["requestBody"]["content"]["application/json"]["schema"]


API_CHANGES = [
    (lambda s: s["paths"].pop("/api/v1/diff"), "GET /api/v1/diff: is gone"),
    (lambda s: parameter(s, "depth").update(name="hops"), "query depth: is gone"),
    (lambda s: parameter(s, "depth").update(required=True), "query depth: is newly required"),
    (lambda s: parameter(s, "depth")["schema"].update(type="boolean"), "query depth: its type"),
    (lambda s: parameter(s, "depth")["schema"].update(default=1), "query depth: its default"),
    (lambda s: parameter(s, "depth")["schema"].update(maximum=1), "query depth: its maximum"),
    (lambda s: parameter(s, "direction")["schema"]["enum"].remove("both"), "has lost .'both'"),
    (lambda s: lineage(s)["parameters"].append({"in": "query", "name": "x", "required": True}), "x: is newly required"),
    (lambda s: lineage(s)["responses"].pop("200"), "200: is gone"),
    (lambda s: event(s)["items"].update(properties={"x": {}}, required=["x"]), "x: is newly required"),
    (lambda s: summary(s)["properties"].pop("new"), "summary > new: is gone"),
    (lambda s: summary(s)["properties"]["new"].update(type=["integer", "null"]), "summary > new: its type"),
    (lambda s: result(s)["required"].remove("status"), "status: may now be absent"),
    (lambda s: s["paths"].update({"/api/v1/more": s["paths"]["/api/v1/diff"]}), None),
    (lambda s: lineage(s)["parameters"].append({"in": "query", "name": "x"}), None),
    (lambda s: parameter(s, "direction")["schema"]["enum"].append("sideways"), None),
    (lambda s: (result(s)["properties"].update(x={"type": "string"}), result(s)["required"].append("x")), None),
    (lambda s: lineage(s).update(summary="In other words"), None),
]


def test_changes_to_the_api(schema):
    released = openapi.places_in(schema)
    for change, expected in API_CHANGES:
        changed = copy.deepcopy(schema)
        change(changed)
        assert_verdict(breaks.in_interface(released, openapi.places_in(changed)), expected)


FLAGS = {"name": {}, "--depth": {"type": int, "default": 2}, "--role": {"choices": ["read", "write"]}}


def command(flags):
    parser = argparse.ArgumentParser()
    create = parser.add_subparsers().add_parser("create")
    for name, options in flags.items():
        if options is not None:
            create.add_argument(name, **options)
    return interface.of_parser("token", parser)


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"--role": None}, "--role: is gone"),
        ({"--role": {"choices": ["read"]}}, "has lost"),
        ({"--role": {"required": True}}, "newly required"),
        ({"--role": {"action": "store_true"}}, "its type"),
        ({"--depth": {"default": 2}}, "was 'int'"),
        ({"--depth": {"type": int, "default": 3}}, "its default"),
        ({"second": {}}, "argument 2: is newly required"),
        ({"second": {"nargs": "*"}, "--more": {}, "--role": {"choices": ["read", "write", "admin"]}}, None),
        ({"name": {"nargs": "+"}}, None),
    ],
)
def test_changes_to_a_command(changed, expected):
    assert_verdict(breaks.in_interface(command(FLAGS), command(FLAGS | changed)), expected)


def module(**names):
    return interface.of_module(SimpleNamespace(__name__="rows", __all__=list(names), **names))


def takes_text(events: str, limit=1): ...
def takes_bytes(events: bytes, limit=1): ...
def takes_either(events: str | bytes, limit=1, *, more=None): ...


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"to_records": takes_text}, "to_rows: is gone"),
        ({"to_rows": lambda items, limit=1: 0}, "events: is gone"),
        ({"to_rows": lambda events, limit: 0}, "limit: is newly required"),
        ({"to_rows": lambda events, first=0, limit=1: 0}, "was 'argument 2'"),
        ({"to_rows": takes_bytes}, "events: its type"),
        ({"to_rows": takes_either, "MORE": 1}, None),
    ],
)
def test_changes_to_python_names(changed, expected):
    assert_verdict(breaks.in_interface(module(to_rows=takes_text), module(**changed)), expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('text("LINEAGE_B")', "LINEAGE_A: is gone"),
        ('whole_number("LINEAGE_A", 1)', "LINEAGE_A: its type"),
        ('text("LINEAGE_A"), text("LINEAGE_B")', None),
    ],
)
def test_changes_to_settings(source, expected):
    released = interface.of_settings('text("LINEAGE_A")')
    assert_verdict(breaks.in_interface(released, interface.of_settings(source)), expected)


def test_changes_to_pages():
    few, more = (interface.of_routes([path(route, print) for route in routes]) for routes in (["a"], ["a", "b"]))
    assert (breaks.in_interface(few, more), breaks.in_interface(more, few)) == ([], ["route /b: is gone"])


def test_changes_to_migrations(tmp_path):
    (tmp_path / "0001_initial.py").write_text("one")
    released = interface.of_migrations(tmp_path)
    (tmp_path / "0002_more.py").write_text("two")
    assert breaks.in_interface(released, interface.of_migrations(tmp_path)) == []
    (tmp_path / "0001_initial.py").write_text("edited")
    assert_verdict(breaks.in_interface(released, interface.of_migrations(tmp_path)), "0001_initial: its value")


def test_the_real_interface_has_places_of_every_kind():
    places = interface.current()
    assert places["command serve > --port"]["default"] == 8000
    assert places["command token > create > --role"]["required"]
    assert places["lineage_viewer.rows.to_rows > events"]["types"] == ["Mapping", "Sequence", "str", "bytes"]
    assert {"setting LINEAGE_DATA_DIR", "route /healthz", "route /graph", "migration 0001_initial"} <= places.keys()


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        ({"runs": [{"count": 2}]}, "count: was 1, and is 2"),
        ({"runs": [{"count": True}]}, "count: was 1, and is True"),
        ({"runs": [{}]}, "count: is gone"),
        ({"runs": []}, "had 1 items"),
        ({"runs": None}, "runs: was"),
        ({"runs": [{"count": 1, "more": 0}], "more": 0}, None),
    ],
)
def test_changes_to_a_reply(current, expected):
    assert_verdict(breaks.in_reply({"runs": [{"count": 1}]}, current, "/runs"), expected)


def test_only_an_upgrade_step_that_names_the_thing_allows_a_break():
    found = ["setting LINEAGE_A: is gone", "setting LINEAGE_B: is gone", "migration 0001_initial: its value was 1"]
    changelog = "### Upgrading\n- Remove `LINEAGE_A`, and `0001_initial`.\n### Changed\n- `LINEAGE_B`\n"
    assert breaks.without_upgrade_step(found, changelog) == found[1:]
