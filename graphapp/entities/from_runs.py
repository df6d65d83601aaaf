"""Jobs, datasets, owners and their edges, from lineage. A run is evidence in each window in which it has an event."""

from functools import partial
from typing import Any

from graphapp.entities.conventions import RUNS, Identified
from graphapp.entities.declarations import Declarations
from graphapp.entities.named import Named, owner_entity
from graphapp.entities.tally import Edge, Tally
from graphapp.lineage.catalog.facets import RunFacets, run_facets
from graphapp.models.db import sql
from graphapp.store.entities import runs
from graphapp.store.entities.windows import Figures
from graphapp.util.deadline_check import check_deadline

_REL_TYPES = ("reads", "writes", "part_of", "depends_on", "owns")
_RUNS_PER_READ = 500


class RunEvidence:
    def __init__(self, named: Named, declarations: Declarations, tally: Tally) -> None:
        self._named = named
        self._history = named.history
        self._declarations = declarations
        self._tally = tally

    def add_all(self) -> None:
        if not (self._tally.wants_entities or self._tally.wants_edges("attribute", *_REL_TYPES)):
            return
        self._add_jobs()
        self._add_accesses()
        self._add_datasets(runs.datasets_described_by_runs(self._tally.windows))
        self._add_job_events()
        self._add_datasets(runs.dataset_events_seen(self._tally.windows))
        if self._tally.wants_entities:
            self._add_declared_entities()

    def _add_jobs(self) -> None:
        rows = runs.jobs_seen(self._tally.windows)
        jobs = self._named.jobs(key for row in rows for key in (row.job_key, row.parent_job_key))
        contents = self._history.contents(key for row in rows for key in (row.details_key, row.dependencies_key))
        for job_key, parent_key, details, dependencies, seen in rows:
            if job := jobs.get(job_key):
                self._add_owned(seen, job, job, contents.get(details))
                self._link(seen, job, job, "part_of", None if parent_key is None else jobs.get(parent_key))
                upstream, downstream = contents.get(dependencies, ((), ()))
                for name in upstream:
                    self._link(seen, job, job, "depends_on", self._named.entity("job", *name))
                for name in downstream:
                    self._link(seen, job, self._named.entity("job", *name), "depends_on", job)

    def _add_accesses(self) -> None:
        rows = runs.accesses_seen(self._tally.windows)
        jobs = self._named.jobs(row.job_key for row in rows)
        datasets = self._named.datasets(row.dataset_key for row in rows)
        for job_key, dataset_key, writes, seen, figures in rows:
            if job := jobs.get(job_key):
                self._link(seen, job, job, "writes" if writes else "reads", datasets.get(dataset_key), figures)

    def _add_datasets(self, rows: list[runs.DatasetSeen]) -> None:
        jobs = self._named.jobs(row.job_key for row in rows)
        datasets = self._named.datasets(row.dataset_key for row in rows)
        contents = self._history.contents(row.details_key for row in rows)
        for job_key, dataset_key, details, seen in rows:
            dataset = datasets.get(dataset_key)
            if dataset and (witness := dataset if job_key is None else jobs.get(job_key)):
                self._add_owned(seen, witness, dataset, contents.get(details))

    def _add_job_events(self) -> None:
        rows = runs.job_events_seen(self._tally.windows)
        jobs = self._named.jobs(row.job_key for row in rows)
        contents = self._history.contents(key for row in rows for key in (row.details_key, row.edges_key))
        sides = {
            key: [*(("reads", name) for name in edges["inputs"]), *(("writes", name) for name, _ in edges["outputs"])]
            for key in {row.edges_key for row in rows}
            if (edges := contents.get(key))
        }
        datasets = self._named.datasets(name for side in sides.values() for _, name in side)
        for job_key, details, edges_key, seen in rows:
            if job := jobs.get(job_key):
                self._add_owned(seen, job, job, contents.get(details))
                for rel_type, name in sides.get(edges_key, ()):
                    self._link(seen, job, job, rel_type, datasets.get(name))

    def _add_declared_entities(self) -> None:
        """This alone reads facets from the log, and only for the runs that a declaration applies to."""
        if not any(one.source.partition(":")[0] in ("", RUNS) for one in self._declarations.added):
            return
        rows = runs.runs_seen(self._tally.windows)
        sources = {key: _source(job) for key, job in self._named.jobs(row.job_key for row in rows).items()}
        wanted = sorted(row for row in rows if row.job_key in sources and self._declarations.of(sources[row.job_key]))
        for chunk in sql.chunks(wanted, _RUNS_PER_READ):
            facets = run_facets(self._history, (row.run_row for row in chunk))
            for run, job_key, seen in chunk:
                for declaration in self._declarations.of(sources[job_key]).values():
                    if run in facets and (entity := declaration.identify(partial(_facet_value, facets[run]))):
                        self._tally.add_entity(seen, entity, sources[job_key])

    def _add_owned(self, seen: tuple[int, int], witness: Identified, owned: Identified, details: Any) -> None:
        check_deadline()
        self._tally.add_entity(seen, owned, _source(witness))
        for name in filter(None, (details or {}).get("owners", ())):
            self._link(seen, witness, owner_entity(name), "owns", owned)

    def _link(
        self,
        seen: tuple[int, int],
        witness: Identified,
        src: Identified | None,
        rel_type: str,
        dst: Identified | None,
        figures: Figures | None = None,
    ) -> None:
        """`witness` is the job or dataset whose event says so. An end that the caller may not read is None."""
        check_deadline()
        if src and dst and src.ref != dst.ref:
            self._tally.add_entity(seen, src, _source(witness))
            self._tally.add_entity(seen, dst, _source(witness))
            self._tally.add_edge(seen, Edge(src.ref, dst.ref, rel_type, "attribute"), figures)


def _source(witness: Identified) -> str:
    return f"{RUNS}:{witness.scope}"


def _facet_value(facets: RunFacets, path: str) -> Any:
    """A path starts at a facet's name: a run facet's, else a job facet's. `run.facets.` or `job.facets.` says which."""
    whole = {"run": {"facets": facets.run}, "job": {"facets": facets.job}}
    return next((found for root in (facets.run, facets.job, whole) if (found := _follow(root, path)) is not None), None)


def _follow(value: Any, path: str) -> Any:
    """A key may hold dots itself, as Spark's properties do. A number picks from a list."""
    members = dict(zip(map(str, range(len(value))), value, strict=True)) if isinstance(value, list) else value
    if not isinstance(members, dict):
        return None
    if path in members:
        return members[path]
    steps = ((path[:dot], path[dot + 1 :]) for dot, character in enumerate(path) if character == ".")
    found = (_follow(members[key], rest) for key, rest in steps if key in members)
    return next((value for value in found if value is not None), None)
