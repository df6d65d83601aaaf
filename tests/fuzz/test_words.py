"""Damaged times, durations, node ids and path patterns get a clean rejection, or a value that can be used."""

import argparse
from contextlib import suppress

import pytest

from graphapp.management.commands.prune import _cut
from graphapp.management.commands.token import _expiry
from graphapp.util.text import storable
from graphapp.util.times import EARLIEST, LATEST
from tests.fuzz.mutating import VALUES, cases, damaged_text
from tests.fuzz.samples import CLIENT, EVENTS, read
from tests.support.core import format_time, parse_pattern, parse_time
from tests.support.events import dataset_event, ingest
from tests.support.invariant import scratch_store

TIMES = ["2026-03-01T08:00:00.123456789+01:00", "2026-03-01 08:00[Europe/London]", "20260301", "1772352000.5", "1" * 19]
NODE_IDS = ["dataset:db:b", "dataset:db:b@1", "dataset:hive:b#latest", "job:etl:load@latest", "run:r1", "field:db:b:x"]
PATTERNS = ["events/dt=*", "logs/{yyyy}/{mm}/{dd}/*", "orders_{date}"]
QUESTIONS = ["lineage", "graph", "column-lineage", "impact", "timeline", "neighbours", "diff"]


def test_times():
    for random in cases(3000):
        given = damaged_text(random, random.choice(TIMES)) if random.random() < 0.98 else random.choice(VALUES)
        if (time := parse_time(given)) is not None:
            assert EARLIEST <= time <= LATEST
            assert parse_time(format_time(time)) == time


@pytest.mark.parametrize("parse", [_expiry, _cut])
def test_durations(parse):
    for random in cases(2000):
        with suppress(argparse.ArgumentTypeError):
            assert format_time(parse(damaged_text(random, random.choice(["90d", "12h", "30m", "9999d", "2126-03-01"]))))


@pytest.mark.django_db
def test_node_ids():
    ingest(EVENTS)
    statuses = set()
    for random in cases(200):
        node_id = random.choice(NODE_IDS)
        asked = {"nodeId": damaged_text(random, node_id) if random.random() < 0.7 else node_id}
        if random.random() < 0.4:
            asked[random.choice(["at", "from"])] = damaged_text(random, random.choice(TIMES))
        path = random.choice([*(f"/api/v1/{question}" for question in QUESTIONS), "/dataset", "/job", "/run", "/panel"])
        if path.endswith("diff"):
            asked["to"] = asked["nodeId"]
        statuses.add(
            CLIENT.get(path, {key: text.encode(errors="surrogatepass") for key, text in asked.items()}).status_code
        )
    assert {200, 404} <= statuses <= {200, 302, 400, 404}


def test_path_patterns():
    for random in cases(1000):
        text = storable(damaged_text(random, random.choice(PATTERNS)))
        try:
            pattern = parse_pattern(text)
        except ValueError as error:
            assert "pattern" in str(error)  # noqa: PT017
            continue
        for placeholder, value in {
            "{date}": "2026-03-01",
            "{yyyy}": "2026",
            "{mm}": "03",
            "{dd}": "01",
            "*": "x",
        }.items():
            text = text.replace(placeholder, value)
        assert pattern.partition_of(text.rstrip("/"))  # final slashes are no part of a pattern


@pytest.mark.django_db
def test_path_patterns_as_rules():
    ingest([dataset_event(1, {"namespace": "db", "name": name}) for name in ("events/dt=1", "orders_2026-03-01")])
    for random in cases(20):
        rule = {"kind": "pattern", "namespace": "db", "name": damaged_text(random, random.choice(PATTERNS))}
        with scratch_store():
            assert CLIENT.post("/api/v1/aliases", rule, "application/json").status_code in (201, 400)
            read("/api/v1/aliases")
            read("/api/v1/namespaces/db/datasets")
