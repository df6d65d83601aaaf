"""A warehouse that is built every few seconds in real time, and the clients that report and read it."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

import confluent_kafka
import msgspec
import requests

from benchmarks.client import BATCH_ROUTE, EVENTS_ROUTE
from benchmarks.soak.cluster import Cluster
from benchmarks.workload import NAMESPACE, facet, node_id, timed_run_id

LAYERS, WIDTH = 4, 20
_ROUND_SECONDS = 10
_BAD_ROUNDS, _ROUNDS_BETWEEN_INCIDENTS = 4, 7
_EPOCH = datetime.fromtimestamp(0, UTC)

Json = dict[str, Any]


def table(layer: int, number: int) -> str:
    return f"soak.layer_{layer}.table_{number}"


def _run(layer: int, number: int, turn: int, start: datetime, chance: random.Random) -> Iterator[Json]:
    """Each round replaces every table, and exports one to a new file. Now and then a test fails for a few rounds."""
    sources = [table(layer - 1, number), table(layer - 1, (number + 1) % WIDTH)]
    inputs: list[Json] = [{"namespace": NAMESPACE, "name": name} for name in sources]
    if layer == LAYERS:
        incident, since = divmod(turn, _ROUNDS_BETWEEN_INCIDENTS)
        passes = number != incident % WIDTH or since >= _BAD_ROUNDS
        tests = facet("DataQualityAssertionsDatasetFacet", assertions=[{"assertion": "not_null", "success": passes}])
        inputs[0]["inputFacets"] = {"dataQualityAssertions": tests}
    outputs = [{"namespace": NAMESPACE, "name": table(layer, number)}]
    if (layer, number) == (LAYERS, 0):
        outputs.append({"namespace": "s3://exports", "name": f"report-{chance.getrandbits(32):x}.csv"})
    query = f"create or replace table {table(layer, number)} as select id from {' natural join '.join(sources)}"
    job = {"namespace": "soak", "name": f"build.{table(layer, number)}", "facets": {"sql": facet("SQL", query=query)}}
    common = {"run": {"runId": timed_run_id(start, chance)}, "job": job, "outputs": outputs}
    yield {"eventType": "START", "eventTime": start, **common}
    yield {"eventType": "COMPLETE", "eventTime": start + timedelta(microseconds=1), "inputs": inputs, **common}


class Traffic:
    """No two events share a time, so the times tell which have been acknowledged."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.acknowledged: list[int] = []
        self.replies: Counter[int | str] = Counter()
        self._stopping = threading.Event()
        self._producer = confluent_kafka.Producer({"bootstrap.servers": cluster.kafka.servers, "log_level": 0})
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._send, self._read)]

    def __enter__(self) -> "Traffic":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._producer.flush(120)

    def _send(self) -> None:
        chance = random.Random(1)
        for turn in count():
            for layer in range(1, LAYERS + 1):
                now = datetime.now(UTC)
                starts = (now + timedelta(microseconds=2 * number) for number in range(WIDTH))
                events = [event for one in enumerate(starts) for event in _run(layer, one[0], turn, one[1], chance)]
                chance.shuffle(events)
                self._post(BATCH_ROUTE, events[0::3], chance)
                for event in events[1::3]:
                    self._produce(event)
                for event in events[2::3]:
                    self._post(EVENTS_ROUTE, [event], chance)
                if self._stopping.wait(_ROUND_SECONDS / LAYERS):
                    return

    def _post(self, route: str, events: list[Json], chance: random.Random) -> None:
        """As a client does, it tries again until some server answers."""
        body = msgspec.json.encode(events if route == BATCH_ROUTE else events[0])
        while True:
            with suppress(requests.RequestException):
                url = chance.choice(self._cluster.server_urls) + route
                if requests.post(url, body, headers={"Content-Type": "application/json"}, timeout=60).ok:
                    break
            time.sleep(0.1)
        self.acknowledged += map(_micros, events)

    def _produce(self, event: Json) -> None:
        def delivered(error: object, _: object) -> None:
            if error is None:
                self.acknowledged.append(_micros(event))

        self._producer.produce(self._cluster.topic, msgspec.json.encode(event), on_delivery=delivered)
        self._producer.poll(0)

    def _read(self) -> None:
        chance = random.Random(2)
        while not self._stopping.wait(0.5):
            question = chance.choice(["/", "/map", "/datasets", *questions(chance.randrange(WIDTH))])
            try:
                reply = requests.get(chance.choice(self._cluster.server_urls) + question, timeout=60)
                self.replies[reply.status_code] += 1
            except requests.RequestException:
                self.replies["none"] += 1


def _micros(event: Json) -> int:
    return (event["eventTime"] - _EPOCH) // timedelta(microseconds=1)


def questions(number: int) -> list[str]:
    early, late = (node_id(table(layer, number)) for layer in (1, LAYERS - 1))
    return [
        f"/api/v1/{question}"
        for question in (
            f"lineage?nodeId={late}&direction=both",
            f"lineage?nodeId={late}@latest&direction=both",
            f"column-lineage?nodeId={late}",
            f"timeline?nodeId={late}",
            f"diff?to={late}@latest",
            f"impact?nodeId={early}@latest",
            f"find?q=table_{number}",
            "incidents",
            "namespaces/s3%3A%2F%2Fexports/datasets",
            "jobs",
        )
    ]
