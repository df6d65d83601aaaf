"""The graph as of a time: all that we know now about what had happened by then."""

from collections.abc import Iterable, Sequence

from graphapp.lineage.graph.model import DatasetNode, JobNode, Side
from graphapp.lineage.graph.plain_view import EdgeSet, Pair, PlainTopology
from graphapp.lineage.graph.walk import Crossing
from graphapp.models import JobEdge
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import edge_sources, latest_run, names_around, stated_names, usual_neighbours


class TimeTopology(PlainTopology):
    """Gives each job the edges of its latest run, and of the runs behind the versions that are still current."""

    def __init__(self, history: History, at: int | None) -> None:
        super().__init__(history)
        self.at = at
        # Shared with the topology that describes the same jobs for a reply.
        self._own = history.memo("own edges", at)
        self._edge_runs: dict[int, None] = history.memo("runs that give edges", at)
        self._current: dict[DatasetRef, VersionFact | None] = {}
        self._earlier_by_run: dict[int, EdgeSet] = {}
        self._earlier_by_job: dict[int, list[EdgeSet]] = {}

    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        sources = edge_sources(self.history, job_keys, self.at)
        runs = {job: source for job, source in sources.items() if isinstance(source, RunFact)}
        stated = {job: source.edges or {} for job, source in sources.items() if not isinstance(source, RunFact)}
        self._edge_runs.update({run.row: None for run in runs.values()})
        accesses = self.history.accesses(run.row for run in runs.values())
        sets = {job: EdgeSet.of_run(accesses[run.row]) for job, run in runs.items()}
        self.history.datasets(name for edges in stated.values() for name in stated_names(edges))
        for job, edges in stated.items():
            sets.setdefault(job, EdgeSet()).add_stated(self.history, edges)
        return sets

    def further_edges(self, pairs: Sequence[Pair], side: Side) -> list[list[EdgeSet]]:
        if side == "upstream":
            makers = self._earlier_makers(dataset for _, dataset in pairs)
            return [
                [self._earlier_by_run[run.row]] if (run := makers.get(dataset)) and run.job.key == job else []
                for job, dataset in pairs
            ]
        earlier = self._earlier_sets(job for job, _ in pairs)
        return [[edges for edges in earlier[job] if dataset in edges.edges["upstream"]] for job, dataset in pairs]

    def prefetch_further(self, own: dict[int, EdgeSet], side: Side) -> None:
        self._versions(dataset for edges in own.values() for ends in edges.edges.values() for dataset in ends)
        if side == "downstream":
            self._earlier_sets(own)

    def sure_ends(self, job_keys: set[int], side: Side) -> dict[int, set[int]]:
        return usual_neighbours(self.history, job_keys, self.at, writes=side == "downstream")

    def cross_whole(self, job_keys: Iterable[int]) -> list[Crossing]:
        own = self.own_edges(job_keys)
        earlier = self._earlier_sets(own)
        return self._crossings({job: [edges, *earlier[job]] for job, edges in own.items()}, None)

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        runs = latest_run(self.history, [job.key for job in jobs], self.at)
        return [
            JobNode(job.id, job, run, run.state_at(self.at)) if (run := runs.get(job.key)) else JobNode(job.id, job)
            for job in jobs
        ]

    def describe(self, nodes: Sequence[DatasetNode]) -> None:
        versions = self._versions(node.dataset for node in nodes)
        for node in nodes:
            node.version = versions[node.dataset]

    def _versions(self, datasets: Iterable[DatasetRef]) -> dict[DatasetRef, VersionFact | None]:
        wanted = set(datasets)
        if missing := list(wanted.difference(self._current)):
            found = current_versions(self.history, missing, self.at)
            self._current |= {dataset: found.get(dataset.key) for dataset in missing}
        return {dataset: self._current[dataset] for dataset in wanted}

    def _earlier_makers(self, datasets: Iterable[DatasetRef]) -> dict[DatasetRef, RunFact]:
        """The runs that made current versions, other than those that give their jobs their own edges."""
        rows = {
            dataset: version.run_row
            for dataset, version in self._versions(datasets).items()
            if version and version.run_row is not None and version.run_row not in self._edge_runs
        }
        if not rows:
            return {}
        runs = self.history.runs(rows.values())
        for row, accesses in self.history.accesses(set(runs).difference(self._earlier_by_run)).items():
            self._earlier_by_run[row] = EdgeSet.of_run(accesses, earlier_run=True)
        return {dataset: runs[row] for dataset, row in rows.items()}

    def _earlier_sets(self, job_keys: Iterable[int]) -> dict[int, list[EdgeSet]]:
        if not (missing := set(job_keys).difference(self._earlier_by_job)):
            return self._earlier_by_job
        written = names_around(missing, JobEdge.Role.WRITES)
        makers = self._earlier_makers(
            self.history.datasets(name for names in written.values() for name in names).values()
        )
        self._earlier_by_job.update((job, []) for job in missing)
        for run in {run.row: run for run in makers.values() if run.job.key in missing}.values():
            self._earlier_by_job[run.job.key].append(self._earlier_by_run[run.row])
        return self._earlier_by_job
