"""The clock, the dice and the event log that the simulated producers share."""

import random
import uuid
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from graphapp.demo import story
from graphapp.demo.facets import RUN_EVENT_SCHEMA, Json, Producer
from graphapp.demo.tables import Table
from graphapp.demo.warehouse import SHRUNK_BY_BAD_LOAD

_WEEKLY_RHYTHM = (1.10, 1.04, 1.00, 0.98, 0.92, 0.86, 0.97)  # From Monday.
_DAILY_GROWTH = 0.001


class Night(NamedTuple):
    day: int  # When the run happens, in days before the last.
    logical_date: date


@dataclass
class Run:
    producer: Producer
    namespace: str
    name: str
    job_type: str
    id: str
    parent: "Run | None" = None
    processing: str = "BATCH"
    facets: Json = field(default_factory=dict)
    job_facets: Json = field(default_factory=dict)
    inputs: list[Json] = field(default_factory=list)
    outputs: list[Json] = field(default_factory=list)

    @property
    def root(self) -> "Run":
        return self.parent.root if self.parent else self

    def reference(self) -> Json:
        return {"run": {"runId": self.id}, "job": {"namespace": self.namespace, "name": self.name}}


class Timeline:
    def __init__(self, seed: int, now: datetime) -> None:
        self.now = now
        self.events: list[tuple[datetime, Json]] = []
        self.snapshots: dict[Table, str] = {}
        self.last_started: dict[Table, datetime] = {}
        self.dice = random.Random(seed)
        self._seed = seed

    def wait(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds * self.dice.uniform(0.85, 1.15))

    def new_run(self, producer: Producer, namespace: str, name: str, job_type: str, parent: Run | None = None) -> Run:
        """Its id is a UUIDv7, as the real producers make them."""
        milliseconds = int(self.now.timestamp() * 1000)
        bits = milliseconds << 80 | 7 << 76 | self.dice.getrandbits(12) << 64 | 2 << 62 | self.dice.getrandbits(62)
        return Run(producer, namespace, name, job_type, str(uuid.UUID(int=bits)), parent)

    def row_count(self, table: Table, night: Night) -> int:
        """A day's rows follow the week, alike in every table and in a rerun. Whole tables grow slowly."""
        if not table.is_partitioned and table.materialized != "incremental":
            return round(table.rows * (1 - _DAILY_GROWTH * night.day))
        luck = random.Random(f"{self._seed} {night.logical_date}").uniform(0.97, 1.03)
        share = story.BAD_LOAD_SHARE if night.day == story.BAD_LOAD_DAY and table in SHRUNK_BY_BAD_LOAD else 1
        return round(table.rows * _WEEKLY_RHYTHM[night.logical_date.weekday()] * luck * share)

    def emit(self, run: Run, event_type: str) -> None:
        producer = run.producer
        run_facets = {"processing_engine": {"name": producer.engine, "version": producer.version}, **run.facets}
        if run.parent:
            run_facets["parent"] = {**run.parent.reference(), "root": run.root.reference()}
        job_type = {"processingType": run.processing, "integration": producer.integration, "jobType": run.job_type}
        job_facets = {"jobType": job_type, **run.job_facets}
        time = self.now.isoformat(timespec="milliseconds" if producer.in_java else "microseconds")
        event = {
            "eventTime": time.replace("+00:00", "Z") if producer.in_java else time,
            "eventType": event_type,
            "producer": producer.url,
            "schemaURL": RUN_EVENT_SCHEMA,
            "run": {"runId": run.id, "facets": producer.stamp("Run", run_facets)},
            "job": {"namespace": run.namespace, "name": run.name, "facets": producer.stamp("Job", job_facets)},
            "inputs": [producer.stamp_dataset(dataset) for dataset in run.inputs],
            "outputs": [producer.stamp_dataset(dataset) for dataset in run.outputs],
        }
        self.events.append((datetime.fromisoformat(time), event))
