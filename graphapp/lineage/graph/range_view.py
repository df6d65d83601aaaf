"""All in a range: every dataset, job and edge seen then. And the outline: every one ever seen."""

from collections import defaultdict
from collections.abc import Sequence

from graphapp.lineage.graph.model import DatasetNode, JobNode, Side
from graphapp.lineage.graph.plain_view import EdgeSet, PlainTopology, stated_names
from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.facts import JobRef
from graphapp.store.history import History
from graphapp.store.jobs import latest_run, names_around
from graphapp.store.versions import current_versions


class RangeTopology(PlainTopology):
    """A run is in the range if any part of it is. Both ends count."""

    def __init__(self, history: History, start: int | None, end: int | None) -> None:
        super().__init__(history)
        self.start = sql.BEFORE_ALL if start is None else start
        self.end = sql.AFTER_ALL if end is None else end
        self._runs = "FROM graphapp_job j CROSS JOIN graphapp_run r"
        self._in_range = (
            f"WHERE j.id IN ({{keys}}) AND r.job_id = j.id AND r.until >= {self.start:d} "
            f"AND r.started_at BETWEEN {self.start:d} - j.longest_run AND {self.end:d}"
        )

    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        sets: dict[int, EdgeSet] = defaultdict(EdgeSet)
        stated = sql.fetch_in(
            "SELECT DISTINCT job_id, edges_id FROM graphapp_jobstatement "
            f"WHERE job_id IN ({{keys}}) AND time BETWEEN {self.start:d} AND {self.end:d} AND edges_id IS NOT NULL",
            job_keys,
        )
        contents = self.history.contents(edges for _, edges in stated)
        self.history.datasets(name for edges in contents.values() for name in stated_names(edges))
        for job, edges in stated:
            sets[job].add_stated(self.history, contents[edges], run_count=0)

        seen = sql.fetch_in(
            f"SELECT r.job_id, a.dataset_id, a.writes, a.sources_id, COUNT(DISTINCT r.id) {self._runs} "
            f"CROSS JOIN graphapp_access a {self._in_range} AND a.run_id = r.id GROUP BY 1, 2, 3, 4",
            job_keys,
        )
        datasets, sources = self.history.datasets(row[1] for row in seen), self.history.sources(row[3] for row in seen)
        counts: dict[tuple[int, int, bool], int] = defaultdict(int)
        for job, dataset, writes, sources_key, count in seen:
            counts[job, dataset, writes] += count
            sets[job].add(datasets[dataset], writes, sources.get(sources_key), run_count=counts[job, dataset, writes])
        return sets

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        keys = [job.key for job in jobs]
        counts: dict[int, int] = dict(
            sql.fetch_in(f"SELECT r.job_id, COUNT(*) {self._runs} {self._in_range} GROUP BY 1", keys)
        )
        runs = latest_run(self.history, counts, self.end)
        return [
            JobNode(job.id, job, run, run.state_at(self.end) if run else None, run_count=counts.get(job.key, 0))
            for job in jobs
            for run in [runs.get(job.key)]
        ]

    def describe(self, nodes: Sequence[DatasetNode]) -> None:
        versions = current_versions(self.history, [node.dataset for node in nodes], self.end)
        for node in nodes:
            node.version = versions.get(node.dataset.key)


class OutlineTopology(PlainTopology):
    """It reads no run's edges, so its cost does not grow with the history."""

    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        sets: dict[int, EdgeSet] = defaultdict(EdgeSet)
        for role in (JobEdge.Role.READS, JobEdge.Role.WRITES):
            around = names_around(job_keys, role)
            datasets = self.history.datasets(name for names in around.values() for name in names)
            for job, names in around.items():
                for name in names:
                    sets[job].add(datasets[name], role == JobEdge.Role.WRITES)
        return sets

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        runs = latest_run(self.history, [job.key for job in jobs])
        return [JobNode(job.id, job, runs.get(job.key)) for job in jobs]

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]:
        """An outline is laid out but never shown, so nothing beyond it is counted."""
        return [0] * len(nodes)
