"""The quick parser gives what the lenient one gives, or nothing."""

import json
from copy import deepcopy

import pytest
from hypothesis import given, settings

from graphapp.events.decoding import InvalidEvent
from graphapp.events.fast_parse import parse_regular
from graphapp.events.parse import parse_leniently
from tests.support.core import Limits, parse_event
from tests.support.events import FIXTURES
from tests.support.histories import histories

REGULAR = {
    "eventType": "COMPLETE",
    "eventTime": "2026-03-01T00:00:00Z",
    "producer": "test",
    "run": {"runId": "0195A000-0000-7000-8000-00000000000A", "facets": {"custom": {"b": 1.0, "a": [1e3, "é"]}}},
    "job": {"namespace": "etl", "name": "load", "facets": {"sql": {"query": "select\n1"}}},
    "inputs": [{"namespace": "db", "name": "a", "facets": {"version": {"datasetVersion": 7}}, "inputFacets": {}}],
    "outputs": [{"namespace": "db", "name": "b", "outputFacets": {"outputStatistics": {"rowCount": 3}}}],
}
ODD_VALUES = (None, "", "start", "\x00", "\ud800", 0, 1.5, True, [], {}, [{}], {"name": "x"}, {"_deleted": True})


def outcome(parse, data, limits=None):
    try:
        return parse(data, limits)
    except InvalidEvent as error:
        return type(error), str(error)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def test_real_producers_take_the_quick_way():
    lines = [line for file in sorted(FIXTURES.glob("*.jsonl")) for line in file.read_bytes().splitlines()]
    quick = [event for line in lines if (event := parse_regular(line))]
    assert len(quick) > 0.9 * len(lines)
    assert quick == [parse_leniently(event.data) for event in quick]


@pytest.mark.parametrize("form", [{}, {"indent": 2, "sort_keys": True}, {"ensure_ascii": False}])
def test_the_hash_does_not_depend_on_spelling(form):
    assert (
        parse_regular(json.dumps(REGULAR, **form).encode()).digest
        == parse_leniently(json.dumps(REGULAR).encode()).digest
    )


def test_any_one_odd_value_or_extra_key_gets_the_lenient_outcome():
    for *path, last in list(places(REGULAR))[1:]:
        for key in (last, "extra", "inputFacets", "outputFacets") if isinstance(last, str) else (last,):
            for odd in ODD_VALUES:
                holder = changed = deepcopy(REGULAR)
                for step in path:
                    holder = holder[step]
                holder[key] = odd
                data = json.dumps(changed).encode()
                assert outcome(parse_event, data) == outcome(parse_leniently, data), data


@pytest.mark.parametrize("limits", [*(Limits(nesting=levels) for levels in range(1, 8)), Limits(event_bytes=100)])
def test_the_limits_hold_for_facets_that_are_remembered(limits):
    data = json.dumps(REGULAR).encode()
    assert parse_regular(data)
    assert outcome(parse_event, data, limits) == outcome(parse_leniently, data, limits)


def test_what_one_event_implies_does_not_reach_the_next():
    def partition(name):
        return {"namespace": "db", "name": "a", "facets": {"subset": {"inputCondition": {"partitions": [name]}}}}

    monday, tuesday = partition({"identifier": "monday"}), partition({"identifier": "tuesday"})
    both, one = (
        parse_regular(json.dumps(REGULAR | {"inputs": inputs}).encode()) for inputs in ([monday, tuesday], [tuesday])
    )
    assert (both.inputs[-1].known["subset"], one.inputs[-1].known["subset"]) == (("monday", "tuesday"), ("tuesday",))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(histories())
def test_generated_histories_are_read_alike(events):
    for event in events:
        data = json.dumps(event).encode()
        assert parse_event(data) == parse_leniently(data)
