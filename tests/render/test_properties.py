"""Random pipelines that change from day to day, drawn with everything on. `draw` checks the geometry of each."""

import random

import pytest

from tests.support.events import at, ingest, run
from tests.support.pictures import assert_still, mapped, versions

WAYS = [("DIRECT", "IDENTITY"), ("DIRECT", "AGGREGATION"), ("INDIRECT", "JOIN"), ("INDIRECT", "FILTER")]
TABLES = [f"s{number % 3}.t{number}" for number in range(9)]


def pipeline(rng):
    for day in range(3):
        for step, table in enumerate(TABLES[1:], start=1):
            inputs = {TABLES[step - 1], *rng.sample(TABLES[:step], min(step, 2))}
            if rng.random() < 0.2:
                inputs.add(rng.choice([*TABLES[step:], f"s0.extra{day}"]))
            sources = {
                f"c{column}": [
                    (source, f"c{rng.randrange(3)}", *rng.choice(WAYS), rng.random() < 0.1) for source in sorted(inputs)
                ]
                for column in range(rng.choice((3, 4, 16)))
            }
            minute, output = 100 * day + 2 * step, mapped(table, sources, rows=rng.choice((100, 1000)))
            yield run(
                f"r{minute}",
                f"job{step}",
                minute,
                minute + 1,
                sorted(inputs),
                [output],
                sql=f"select {rng.randrange(2)}",
            )


@pytest.mark.parametrize(
    ("seed", "options"),
    list(
        enumerate(
            [
                {},
                {"columns": "all", "impact": True},
                {"hideRuns": True},
                {"group": "schema", "columns": "dataset:db:s1.t4"},
                {"group": "schema", "fold": "group:schema:db:s0"},
                {"hide": "t3"},
            ]
        )
    ),
)
def test_nothing_overlaps_or_moves_with_a_trace_and_a_comparison(client, draw, seed, options):
    ingest(*pipeline(random.Random(seed)))
    focus = "dataset:db:s2.t5"
    query = {"trace": focus, "traceField": "c0", "compare": "previous", **options}
    by_version = [draw(stop, **query) for stop in versions(client, focus)[-3:]]
    by_time = [draw(focus, at=at(minute), **query) for minute in (50, 150, 250)]
    for pictures in (by_version, by_time):
        assert_still(pictures)
        assert all(picture.column_edges for picture in pictures)
        assert any(card.badges for card in pictures[-1].cards)
