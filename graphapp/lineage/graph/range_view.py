"""The graph of a range of time, with every dataset, job and edge seen then. The outline has every one ever seen."""

from collections import defaultdict
from collections.abc import Sequence

from graphapp.lineage.graph.model import DatasetNode, JobNode, Side
from graphapp.lineage.graph.plain_view import EdgeSet, PlainTopology
from graphapp.models import JobEdge, JobStatement
from graphapp.models.db import sql
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import JobRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_run, names_around, stated_names
from graphapp.store.runs.time_ranges import count_runs, edges_used
from graphapp.store.text_matching import among


class RangeTopology(PlainTopology):
    """Gives each job the edges of its runs that overlap the range. Both ends count."""

    def __init__(self, history: History, start: int | None, end: int | None) -> None:
        super().__init__(history)
        self.start = sql.or_before_all(start)
        self.end = sql.or_after_all(end)

    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        sets: dict[int, EdgeSet] = defaultdict(EdgeSet)
        events = JobStatement.objects.filter(job__in=among(job_keys), time__range=(self.start, self.end))
        stated = list(events.filter(edges__isnull=False).values_list("job", "edges").distinct())
        contents = self.history.contents(edges for _, edges in stated)
        self.history.datasets(name for edges in contents.values() for name in stated_names(edges))
        for job, edges in stated:
            sets[job].add_stated(self.history, contents[edges], run_count=0)

        seen = edges_used(job_keys, self.start, self.end)
        datasets = self.history.datasets(use.dataset_key for use in seen)
        sources = self.history.sources(use.sources_key for use in seen)
        counts: dict[tuple[int, int, bool], int] = defaultdict(int)
        for job, dataset, writes, sources_key, count in seen:
            counts[job, dataset, writes] += count
            sets[job].add(datasets[dataset], writes, sources.get(sources_key), run_count=counts[job, dataset, writes])
        return sets

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        counts = count_runs([job.key for job in jobs], self.start, self.end)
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
    """Gives each job every edge that it ever had. It reads no run, so its cost does not grow with the history."""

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
