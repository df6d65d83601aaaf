"""Anomalies and lateness, each judged against the dataset's own history."""

import random

import pytest

from tests.support.answers import get, version_id
from tests.support.events import at, dataset, ingest
from tests.support.incidents import ADDS, DAY, causes, incidents, load, only_incident, step, table

pytestmark = pytest.mark.django_db

WEEKDAYS = (0.2, 1, 1, 1, 1, 1, 0.2)  # from Sunday, as the tests' first day is


def loads(counts, every=DAY, **facets):
    ingest(*(load(place * every, round(rows), **facets) for place, rows in enumerate(counts)))
    return (len(counts) - 1) * every + 5


def noisy(counts, seed=1):
    dice = random.Random(seed)
    return [rows * dice.gauss(1, 0.03) for rows in counts]


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000, 1000, 1000, 10], id="too short a history"),
        pytest.param(noisy(1000 * 1.03**day for day in range(70)), id="growth"),
        pytest.param([100 * day for day in range(1, 40)], id="a table that grows from nothing"),
        pytest.param(noisy(5000 * WEEKDAYS[day % 7] for day in range(70)), id="quiet weekends"),
        pytest.param([random.Random(day).choice([0, 0, 3, 9, 14]) for day in range(60)], id="a trickle"),
        pytest.param([640] * 30 + [655] * 5, id="a small table that seldom changes"),
    ],
)
def test_what_is_usual_raises_nothing(counts):
    assert incidents(loads(counts), "all") == []


def test_a_signal_says_what_was_expected_and_what_came():
    cause = only_incident(loads([1000] * 9 + [400]))["cause"]
    assert (cause["nodeId"], cause["value"], cause["expected"]["expected"]) == (version_id("raw"), 400, 1000)
    assert cause["summary"] == "raw got 400 rows, where 799 to 1,402 were expected"
    assert get("attention", at=at(9 * DAY + 5))["anomalies"][0]["kinds"] == ["row_count"]


@pytest.mark.parametrize(("days", "rows"), [(29, 1000), (34, 5000)], ids=["Monday", "Saturday"])
def test_a_value_that_is_usual_on_other_days_is_not_on_this_one(days, rows):
    assert causes(loads([*noisy(5000 * WEEKDAYS[day % 7] for day in range(days)), rows])) == [("row_count", "raw")]


def test_hours_have_their_own_levels_and_the_first_weekend_is_learned():
    def level(hour):
        return (4000 if 8 <= hour % 24 < 20 else 400) * (0.4 if (hour // 24) % 7 in (5, 6) else 1)

    counts = noisy(map(level, range(24 * 23 + 12)))
    ingest(*(load(DAY + 60 * hour, round(rows)) for hour, rows in enumerate([*counts, 400])))
    found = incidents(DAY + 60 * len(counts) + 5, "all")
    # The first morning is ten times the night, and nothing has yet shown that to be usual.
    assert [one["cause"]["value"] for one in found if one["openedAt"] > at(3 * DAY)] == [400]


def test_a_bad_value_is_not_the_new_normal_until_a_person_says_so(client):
    end = loads([1000] * 10 + [300] * 90)
    assert only_incident(end)["cause"]["summary"].endswith("and 89 more times since")
    verdict = f"/api/v1/verdicts?nodeId={version_id('raw', 10)}"
    assert client.put(f"{verdict}&verdict=normal").json()["verdict"] == "normal"
    assert incidents(end, "all") == []
    ingest(load(100 * DAY, 1000))
    assert only_incident(100 * DAY + 5)["cause"]["value"] == 1000
    client.delete(verdict)
    assert only_incident(100 * DAY + 5, "all")["state"] == "resolved"


def test_a_full_load_is_not_judged_by_increments_nor_a_catch_up_by_one_days():
    loads([100] * 12, **ADDS)
    ingest(
        load(12 * DAY, 50_000), load(13 * DAY, 100, **ADDS), load(16 * DAY, 300, **ADDS), load(16 * DAY + 30, 0, **ADDS)
    )
    assert causes(16 * DAY + 60, "all") == [("late", "raw")]
    ingest(load(17 * DAY, 1000, **ADDS))
    assert causes(17 * DAY + 5) == [("row_count", "raw")]


def measured(nulls, rows=10_000):
    return {"dataQualityMetrics": {"rowCount": rows, "columnMetrics": {"email": {"nullCount": nulls}}}}


def test_nulls_that_a_load_reports_are_a_signal_and_are_in_the_diff():
    ingest(*(load(day * DAY, 10_000, **measured(200 if day == 9 else 0)) for day in range(10)))
    assert only_incident(9 * DAY + 5)["cause"]["summary"].startswith("raw has 2% nulls in email, where up to 0.07")
    (change,) = get("diff", to="dataset:db:raw")["changes"]
    assert (change["kind"], change["column"], change["before"], change["after"]) == ("nulls_changed", "email", 0, 200)
    ingest(load(10 * DAY, 10_000, **measured(1)))
    assert incidents(10 * DAY + 5) == []


def test_a_source_is_judged_by_what_its_readers_measure():
    counts = [10_000] * 9 + [2000, 10_000]
    ingest(*(step("profile", day * DAY, [dataset("src", **measured(0, rows))]) for day, rows in enumerate(counts)))
    assert (causes(9 * DAY + 5), causes(10 * DAY + 5)) == ([("row_count", "src")], [])


def test_size_and_duration_are_judged_too_and_only_slowness_is_trouble():
    def day(number, size=10**9, took=20):
        output = table("t") | {"outputFacets": {"outputStatistics": {"size": size}}}
        return step("j", number * DAY, [], [output], took)

    ingest(*map(day, range(9)), day(9, took=1), day(10, took=90), day(11), day(12, size=10**8))
    assert [causes(number * DAY + 100) for number in range(9, 13)] == [[], [("duration", "t")], [], [("size", "t")]]
    assert only_incident(12 * DAY + 100)["cause"]["summary"].startswith("t got 100 MB, where 667 MB to 1.75 GB")


def test_a_schedule_is_late_within_hours_once_it_is_known_and_not_at_the_weekend():
    ingest(*(load(day * DAY) for day in range(1, 27) if day % 7 not in (0, 6)))
    assert (causes(29 * DAY + 5 * 60), causes(29 * DAY + 7 * 60)) == ([], [("late", "raw")])
    ingest(load(29 * DAY + 8 * 60))
    assert only_incident(29 * DAY + 9 * 60, "resolved")["resolvedAt"] == at(29 * DAY + 8 * 60 + 1)


def test_only_a_column_that_goes_or_changes_is_an_incident_and_it_ends_when_it_is_back():
    ingest(*(load(hour * 60, columns=columns) for hour, columns in enumerate(["ab", "abc", "ac", "abc"])))
    assert [causes(hour * 60 + 5) for hour in range(4)] == [[], [], [("schema_changed", "raw")], []]
