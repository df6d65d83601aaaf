"""What depends on a dataset, a column or a job now."""

from graphapp.lineage.columns.by_time import ColumnsByTime
from graphapp.lineage.columns.hops import ColumnWalkState
from graphapp.lineage.graph.model import DatasetNode, JobNode
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.lineage.graph.walk import Crossing, WalkState
from graphapp.lineage.impact.fields import fields_reached, load_mappings_ahead, reached_by_mappings_alone
from graphapp.lineage.impact.findings import UNMAPPED_CONFIDENCE, Affected, Fields, Impact, Reader, covers, union
from graphapp.store.facts import AccessFact, DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import WhichRuns, family_of, latest_run, latest_runs

_RECENT_RUNS = 7
_MOST_STARTED = 10_000
_ALL = 2**31  # a limit that no number of jobs reaches


class Dependents:
    def __init__(self, history: History, impact: Impact, max_depth: int) -> None:
        self.history = history
        self.impact = impact
        self.max_depth = max_depth
        self.topology = TimeTopology(history, None)
        self.columns = ColumnsByTime(history, None, with_sql=False)
        self.job_links: set[tuple[JobRef, JobRef]] = set()
        self.writes: dict[tuple[JobRef, DatasetRef], Affected] = {}
        self._fields: dict[DatasetRef, Fields] = {}
        self._affected: dict[DatasetRef, Affected] = {}
        self._writers: dict[DatasetRef, set[JobRef]] = {}
        self._readers: dict[DatasetRef, set[JobRef]] = {}
        self._sinks: dict[JobRef, None] = {}

    def of_dataset(self, dataset: DatasetRef, fields: Fields) -> None:
        self._fields[dataset] = fields
        self._run([dataset])

    def of_job(self, job: JobRef) -> None:
        """A job that names no dataset, such as a DAG, stands for the jobs that it starts."""
        crossings = self.topology.cross_whole([job.key])
        if not any(crossings[0].connections.values()):
            crossings = self.topology.cross_whole(self._started_by(job))
        written = [
            Affected(connection.state.node.dataset, None, 0, None, crossing.node.job, None, True, 1)
            for crossing in crossings
            if isinstance(crossing.node, JobNode)
            for connection in crossing.connections["downstream"]
        ]
        self._run([found.dataset for found in written if self._note(found)])

    def _started_by(self, job: JobRef) -> list[int]:
        """By several runs, since one may have failed or skipped before it came to some."""
        runs = latest_runs(self.history, [job.key], count=_RECENT_RUNS)[job.key]
        families = [family_of(self.history, run, _MOST_STARTED + 1) for run in runs]
        self.impact.gaps.update(["runs"] if any(len(family) > _MOST_STARTED for family in families) else [])
        jobs = {run.job for family in families for run in family if run.has_outputs}
        return [one.key for one in sorted(jobs, key=lambda one: one.id)]

    def _run(self, frontier: list[DatasetRef]) -> None:
        depth = 0
        while frontier:
            depth += 1
            states = [WalkState(DatasetNode(dataset.id, dataset)) for dataset in frontier]
            neighbours = [
                neighbour for found in self.topology.neighbours(states, "downstream", _ALL) for neighbour in found
            ]
            tainted = [(ColumnWalkState(dataset), self._fields[dataset]) for dataset in frontier]
            hops = self.columns.hops([place for place, _ in tainted], "downstream", _ALL)
            unlisted = list(reached_by_mappings_alone(self.history, tainted, hops))
            if depth > self.max_depth:
                self.impact.gaps.update(["depth"] if neighbours or unlisted else [])
                break
            crossings = self.topology.cross(neighbours, "downstream")
            writes = self._latest_writes([neighbour.job_key for neighbour in neighbours])
            reached = [found for crossing in crossings for found in self._through(crossing, writes, depth)]
            for position, run, output, _, fields in unlisted:
                source = frontier[position]
                self._readers.setdefault(source, set()).add(run.job)
                confidence = self._confidence(source)
                if self._note(
                    Affected(output.dataset, None, depth, source.id, run.job, None, True, confidence, fields)
                ):
                    reached.append(output.dataset)
            frontier = list(dict.fromkeys(reached))
        self.impact.affected = list(self._affected.values())
        self.impact.readers = [Reader(job, None) for job in self._sinks]
        for dataset, readers in self._readers.items():
            self.job_links.update((writer, reader) for writer in self._writers.get(dataset, ()) for reader in readers)

    def _latest_writes(self, job_keys: list[int]) -> dict[tuple[int, DatasetRef], AccessFact]:
        if all(fields is None for fields in self._fields.values()):
            return {}
        runs = latest_run(self.history, set(job_keys), None, WhichRuns.WROTE_DATA)
        accesses = self.history.accesses(run.row for run in runs.values())
        load_mappings_ahead(self.history, accesses)
        return {
            (job, access.dataset): access for job, run in runs.items() for access in accesses[run.row] if access.writes
        }

    def _through(
        self, crossing: Crossing, writes: dict[tuple[int, DatasetRef], AccessFact], depth: int
    ) -> list[DatasetRef]:
        assert isinstance(crossing.node, JobNode)
        job = crossing.node.job
        inputs = [
            connection.state.node.dataset
            for connection in crossing.connections["upstream"]
            if connection.state.node.dataset in self._fields
        ]
        exact = self.topology.own_edges([job.key])[job.key].sources
        if not crossing.connections["downstream"]:
            self._sinks[job] = None
        changed = []
        for connection in crossing.connections["downstream"]:
            output = connection.state.node.dataset
            # An edge that is kept from an earlier run is not among the job's own.
            feeding = [dataset for dataset in inputs if dataset.key in (exact.get(output) or ())] or inputs
            tainted = [(dataset.key, self._fields[dataset]) for dataset in feeding]
            fields, mapped, reported = fields_reached(self.history, writes.get((job.key, output)), tainted)
            if not connection.onward or fields == frozenset():
                continue
            source = max(feeding, key=self._confidence)
            confidence = min(self._confidence(source), 1 if mapped else UNMAPPED_CONFIDENCE)
            for dataset in feeding:
                self._readers.setdefault(dataset, set()).add(job)
            if self._note(Affected(output, None, depth, source.id, job, None, reported, confidence, fields)):
                changed.append(output)
        return changed

    def _confidence(self, dataset: DatasetRef) -> float:
        return self._affected[dataset].confidence if dataset in self._affected else 1

    def _note(self, found: Affected) -> bool:
        """Whether this tells anything new of the dataset."""
        dataset = found.dataset
        if dataset not in self._fields:
            self._affected[dataset] = found
        if found.job:
            self.writes.setdefault((found.job, dataset), found)
            self._writers.setdefault(dataset, set()).add(found.job)
        if dataset in self._fields and covers(self._fields[dataset], found.fields):
            return False
        self._fields[dataset] = union(self._fields.get(dataset, frozenset()), found.fields)
        if dataset in self._affected:
            self._affected[dataset].fields = self._fields[dataset]
        return True
