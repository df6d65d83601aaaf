"""A seeded warehouse: 1,000 datasets in 10 layers, and 900 jobs that each run once a day."""

import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

LAYERS = 10
DATASETS_PER_LAYER = 100
EVENTS_PER_DAY = 2 * (LAYERS - 1) * DATASETS_PER_LAYER
NAMESPACE = "postgres://warehouse:5432"
FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)

_COLUMNS = 12
_TYPES = ("BIGINT", "VARCHAR", "TIMESTAMP", "NUMERIC")
_PRODUCER = "https://example.com/benchmark"

Json = dict[str, Any]


def table_name(layer: int, number: int) -> str:
    return f"warehouse.layer_{layer}.table_{number:03}"


def _facet(name: str, **values: Any) -> Json:
    return {"_producer": _PRODUCER, "_schemaURL": f"https://openlineage.io/spec/facets/1-0-0/{name}.json", **values}


def _columns(table: str, day: int) -> list[str]:
    # One table in a hundred gains a column on the sixth day.
    count = _COLUMNS + (table.endswith("007") and day >= 5)
    return [f"t{table[-3:]}_column_{position}" for position in range(count)]


def _dataset(table: str, day: int) -> Json:
    fields = [{"name": name, "type": _TYPES[index % len(_TYPES)]} for index, name in enumerate(_columns(table, day))]
    return {"namespace": NAMESPACE, "name": table, "facets": {"schema": _facet("SchemaDatasetFacet", fields=fields)}}


def _run_id(start: datetime, chance: random.Random) -> str:
    bits = int(start.timestamp() * 1000) << 80 | 7 << 76 | chance.getrandbits(12) << 64 | 2 << 62
    return str(uuid.UUID(int=bits | chance.getrandbits(62)))


def _run(output: str, inputs: list[str], day: int, start: datetime, chance: random.Random) -> Iterator[Json]:
    dated = f" where loaded_on = '{start.date()}'" if output.endswith("0") else ""
    query = (
        f"insert into {output} select {', '.join(_columns(inputs[0], 0))} from {' natural join '.join(inputs)}{dated}"
    )
    common = {
        "producer": _PRODUCER,
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": _run_id(start, chance)},
        "job": {"namespace": "etl", "name": f"build.{output}", "facets": {"sql": _facet("SQLJobFacet", query=query)}},
        "inputs": [_dataset(table, day) for table in inputs],
    }
    yield {"eventType": "START", "eventTime": start.isoformat(), **common, "outputs": [_dataset(output, day)]}

    written = _dataset(output, day)
    failed = chance.random() < 0.02
    if not failed:
        fields = {
            name: {
                "inputFields": [
                    {"namespace": NAMESPACE, "name": source, "field": _columns(source, 0)[index % _COLUMNS]}
                ]
            }
            for index, name in enumerate(_columns(output, day))
            for source in [inputs[index % len(inputs)]]
        }
        written["facets"]["columnLineage"] = _facet("ColumnLineageDatasetFacet", fields=fields)
        rows = _facet("OutputStatisticsOutputDatasetFacet", rowCount=chance.randrange(90_000, 110_000))
        written["outputFacets"] = {"outputStatistics": rows}
    end = start + timedelta(seconds=chance.randrange(5, 25))
    yield {"eventType": "FAIL" if failed else "COMPLETE", "eventTime": end.isoformat(), **common, "outputs": [written]}


def generate_events(days: int, seed: int = 1) -> Iterator[Json]:
    chance = random.Random(seed)
    jobs = [
        (
            table_name(layer, number),
            sorted(
                {
                    table_name(chance.randrange(max(0, layer - 2), layer), chance.randrange(DATASETS_PER_LAYER))
                    for _ in range(chance.randint(1, 3))
                }
            ),
        )
        for layer in range(1, LAYERS)
        for number in range(DATASETS_PER_LAYER)
    ]
    for day in range(days):
        for position, (output, inputs) in enumerate(jobs):
            yield from _run(output, inputs, day, FIRST_DAY + timedelta(days=day, seconds=30 * position), chance)
