"""The same question must cost the same on ten times the history. SQLite's count of steps shows that without a clock."""

import pytest
from django.apps import apps
from django.db import connection

from graphapp.models.fields import Flag
from tests.support.events import ingest
from tests.support.query_cost import (
    ALL_DAYS,
    COUNTING,
    FLAT,
    MOST_GROWTH,
    RECENT_DAYS,
    day_of_events,
    steps_of,
)

# An exact total is counted in an index that holds all it needs: a few steps a row, and no row is read.
MOST_STEPS_TO_COUNT_A_ROW = 9

# A limited reader pays for the rows that it may not see, and for its own total.
FLAT_FOR_FULL_READERS = [(f"/api/v1/{route}", {"limit": 5}) for route in ("events/lineage", "lineage/rows")]


@pytest.mark.django_db
def test_ten_times_the_history_costs_no_more(client, tune):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite counts its steps")
    # Searches that give up after thousands of rows must do so within the smaller store too.
    tune(search_recent_runs=100)
    tune(home_counted_up_to=100)
    tune(column_readers_counted=20)
    tune(event_scan_window=400)
    questions = [*((path, query, 0) for path, query in FLAT + FLAT_FOR_FULL_READERS), *COUNTING]

    ingest(*map(day_of_events, RECENT_DAYS))
    before = [steps_of(client, path, query) for path, query, _ in questions]
    added = range(ALL_DAYS.start, RECENT_DAYS.start)
    ingest(*map(day_of_events, added))

    grown = [
        f"{path} {query}: {few} steps became {many}"
        for (path, query, counts), few in zip(questions, before, strict=True)
        if (many := steps_of(client, path, query)) > MOST_GROWTH * few + counts * MOST_STEPS_TO_COUNT_A_ROW * len(added)
    ]
    assert not grown, "\n".join(grown)


def lookups_in(condition):
    for child in condition.children if condition else ():
        yield from [child] if isinstance(child, tuple) else lookups_in(child)


def test_each_boolean_in_the_condition_of_an_index_is_a_flag():
    """Or a newer Django would spell the condition in a way that our SQL does not match."""
    conditions = [(model, index.condition) for model in apps.get_models() for index in model._meta.indexes]
    fields = [
        model._meta.get_field(name)
        for model, condition in conditions
        for name, value in lookups_in(condition)
        if isinstance(value, bool) and "__" not in name
    ]
    assert fields
    assert [field for field in fields if not isinstance(field, Flag)] == []
