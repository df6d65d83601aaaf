"""Lineage graphs made by hand, with no store behind them."""

import uuid

from graphapp.lineage.graph.model import DatasetNode, LineageGraph, RunNode
from graphapp.store.facts import DatasetRef, Edge, JobRef, RunFact, VersionFact

START = 1_773_453_600_000_000  # 2026-03-14 02:00 UTC
MINUTE = 60_000_000
WAREHOUSE = "postgres://db:5432"
READ = Edge("inferred", 0.9, "current")


class Builder:
    """Builds a version view by playing runs: each reads the latest versions and writes new ones."""

    def __init__(self):
        self.graph = LineageGraph("version", "")
        self.latest = {}
        self.clock = START

    def version(self, name, namespace=WAREHOUSE, **facts):
        key = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{len(self.graph.by_id)}"))
        version = VersionFact(DatasetRef(0, namespace, name), key, **{"time": self.clock, **facts})
        self.graph.by_id[version.id] = DatasetNode(version.id, version.dataset, version)
        self.latest[name] = version.id
        return version.id

    def run(self, job, inputs=(), outputs=(), state="COMPLETED", parent=None, read=READ):
        self.clock += MINUTE
        run = run_fact(f"r{len(self.graph.by_id)}", job, self.clock, state, parent)
        node = RunNode(run.id, [run])
        self.graph.by_id[run.id] = node
        for name in inputs:
            self.graph.by_ends[self.latest.get(name) or self.version(name, time=None), run.id] = read
        for name in outputs:
            if state == "COMPLETED":
                self.graph.by_ends[run.id, self.version(name, row_count=3912)] = Edge()
            else:
                node.unwritten.append(DatasetRef(0, WAREHOUSE, name))
        return run.id

    def focused(self, name_or_id):
        self.graph.focus_id = self.latest.get(name_or_id, name_or_id)
        return self.graph


def run_fact(run_id, job, start, state="COMPLETED", parent=None):
    end = start + 41_000_000
    unknown = ("parent_run_id", "nominal_start", "nominal_end", "job_version", "sql_key", "error_key")
    return RunFact(
        **dict.fromkeys(unknown),
        **dict.fromkeys(("start", "first_event"), start),
        **dict.fromkeys(("end", "until", "last_event"), end),
        row=0,
        run_id=run_id,
        job=JobRef(0, "etl", job),
        state=state,
        completed=state == "COMPLETED",
        streaming=False,
        placeholder=False,
        has_inputs=True,
        has_outputs=True,
        attempts=((state, start, end),),
        parent_job=parent and JobRef(0, "etl", parent),
        details={"integration": "AIRFLOW"},
    )


def warehouse(size, rng):
    """Domains of staged models that mostly read their own, and now and then a shared table."""
    builder, domains = Builder(), [[] for _ in range(max(2, size // 60))]
    while len(builder.graph.by_id) < size:
        number, step = rng.randrange(len(domains)), len(builder.graph.by_id)
        tables = domains[number]
        inputs = rng.sample(tables[-12:], min(len(tables), rng.choice((1, 1, 2, 3))))
        if not inputs or rng.random() < 0.25:
            inputs = [f"shop.domain{number}.raw_{step}"]
        elif rng.random() < 0.15:
            inputs += rng.choice(domains)[:1]
        tables.append(f"shop.domain{number}.model_{step}")
        builder.run(f"dag{number}.build_{step}", inputs, tables[-1:], parent=f"dag{number}")
    return builder.focused(tables[-1])


def _played(size, inputs_of):
    builder = Builder()
    for step in range(1, size // 2):
        builder.run(f"job_{step}", [f"t{other}" for other in inputs_of(step)], [f"t{step}"])
    return builder.focused("t1")


SHAPES = {
    "warehouse": warehouse,
    "random": lambda size, rng: _played(size, lambda step: [rng.randrange(step) for _ in range(3)]),
    "chain": lambda size, rng: _played(size, lambda step: [step - 1]),
    "chain with long edges": lambda size, rng: _played(size, lambda step: [step - 1, rng.randrange(step)]),
    "fan": lambda size, rng: _played(size, lambda step: [0]),
}
