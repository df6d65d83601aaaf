"""A seeded warehouse: 1,000 datasets in 10 layers, and 900 jobs that each run once a day."""

import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import quote

LAYERS = 10
DATASETS_PER_LAYER = 100
EVENTS_PER_DAY = 2 * (LAYERS - 1) * DATASETS_PER_LAYER
NAMESPACE = "postgres://warehouse:5432"
QUOTED_NAMESPACE = quote(NAMESPACE, safe="")
FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)

_COLUMNS = 12
_TYPES = ("BIGINT", "VARCHAR", "TIMESTAMP", "NUMERIC")
_PRODUCER = "https://example.com/benchmark"

Json = dict[str, Any]


def table_name(layer: int, number: int) -> str:
    return f"warehouse.layer_{layer}.table_{number:03}"


def facet(name: str, **values: Any) -> Json:
    return {"_producer": _PRODUCER, "_schemaURL": f"https://openlineage.io/spec/facets/1-0-0/{name}.json", **values}


def _columns(table: str, day: int) -> list[str]:
    # One table in a hundred gains a column on the sixth day of every thirty, and loses it after the last.
    count = _COLUMNS + (table.endswith("007") and day % 30 >= 5)
    return [f"t{table[-3:]}_column_{position}" for position in range(count)]


def _dataset(table: str, day: int) -> Json:
    fields = [{"name": name, "type": _TYPES[index % len(_TYPES)]} for index, name in enumerate(_columns(table, day))]
    return {"namespace": NAMESPACE, "name": table, "facets": {"schema": facet("SchemaDatasetFacet", fields=fields)}}


def timed_run_id(start: datetime, chance: random.Random) -> str:
    bits = int(start.timestamp() * 1000) << 80 | 7 << 76 | chance.getrandbits(12) << 64 | 2 << 62
    return str(uuid.UUID(int=bits | chance.getrandbits(62)))


def _run(
    output: str, inputs: list[str], start: datetime, run_id: str, fails: bool, chance: random.Random
) -> list[Json]:
    day = (start - FIRST_DAY).days
    dated = f" where loaded_on = '{start.date()}'" if output.endswith("0") else ""
    query = (
        f"insert into {output} select {', '.join(_columns(inputs[0], 0))} from {' natural join '.join(inputs)}{dated}"
    )
    common = {
        "producer": _PRODUCER,
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": run_id},
        "job": {"namespace": "etl", "name": f"build.{output}", "facets": {"sql": facet("SQLJobFacet", query=query)}},
        "inputs": [_dataset(table, day) for table in inputs],
    }
    written = _dataset(output, day)
    if not fails:
        fields = {
            name: {
                "inputFields": [
                    {"namespace": NAMESPACE, "name": source, "field": _columns(source, 0)[index % _COLUMNS]}
                ]
            }
            for index, name in enumerate(_columns(output, day))
            for source in [inputs[index % len(inputs)]]
        }
        written["facets"]["columnLineage"] = facet("ColumnLineageDatasetFacet", fields=fields)
        rows = facet("OutputStatisticsOutputDatasetFacet", rowCount=chance.randrange(90_000, 110_000))
        written["outputFacets"] = {"outputStatistics": rows}
    end = start + timedelta(seconds=chance.randrange(5, 25))
    return [
        {"eventType": "START", "eventTime": start.isoformat(), **common, "outputs": [_dataset(output, day)]},
        {"eventType": "FAIL" if fails else "COMPLETE", "eventTime": end.isoformat(), **common, "outputs": [written]},
    ]


@cache
def jobs() -> dict[str, list[str]]:
    """Each job's output, and its inputs."""
    chance = random.Random(1)
    return {
        table_name(layer, number): sorted(
            {
                table_name(chance.randrange(max(0, layer - 2), layer), chance.randrange(DATASETS_PER_LAYER))
                for _ in range(chance.randint(1, 3))
            }
        )
        for layer in range(1, LAYERS)
        for number in range(DATASETS_PER_LAYER)
    }


def day_start(day: int) -> datetime:
    return FIRST_DAY + timedelta(days=day)


def generate_events(days: range, *, random_run_ids: bool = False) -> Iterator[Json]:
    """Ranges that end alike share their last days.

    On the last day nothing fails, because servers disagree on whether a failed run passes data on.
    """
    for day in days:
        chance = random.Random(day)
        for position, (output, inputs) in enumerate(jobs().items()):
            start = day_start(day) + timedelta(seconds=30 * position)
            run_id = timed_run_id(start, chance)
            if random_run_ids:
                run_id = str(uuid.UUID(int=chance.getrandbits(128), version=4))
            yield from _run(output, inputs, start, run_id, chance.random() < 0.02 and day != days[-1], chance)


def reach(table: str, direction: str, hops: int) -> tuple[set[str], int]:
    """The tables within some jobs of a table, and how many jobs lie between."""
    tables, crossed, frontier = {table}, set(), {table}
    for _ in range(hops):
        if direction == "upstream":
            step = frontier & jobs().keys()
            frontier = {source for output in step for source in jobs()[output]}
        else:
            frontier = step = {output for output, inputs in jobs().items() if not frontier.isdisjoint(inputs)}
        tables |= frontier
        crossed |= step
    return tables, len(crossed)


@cache
def table_reaching(nodes: int, direction: str, hops: int, layer: int | None = None) -> str:
    """The table whose lineage is nearest to that many datasets and jobs: by default of the last layer or the first."""

    def distance(table: str) -> int:
        tables, job_count = reach(table, direction, hops)
        return abs(len(tables) + job_count - nodes)

    if layer is None:
        layer = LAYERS - 1 if direction == "upstream" else 0
    return min((table_name(layer, number) for number in range(DATASETS_PER_LAYER)), key=distance)


def node_id(table: str) -> str:
    return f"dataset:{NAMESPACE}:{table}"
