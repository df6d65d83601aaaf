"""Jobs, datasets, owners and their edges, from lineage. A run is evidence in each window in which it has an event."""

from functools import partial
from typing import Any

from graphapp.entities.conventions import RUNS, Identified
from graphapp.entities.declarations import Declarations
from graphapp.entities.named import Named, owner_entity
from graphapp.entities.rows import TimeRange
from graphapp.entities.tally import Edge, Figures, Tally
from graphapp.lineage.catalog.facets import RunFacets, run_facets
from graphapp.models.db import sql
from graphapp.store.security.unfiltered import fetch_keys
from graphapp.util.deadline_check import check_deadline

_REL_TYPES = ("reads", "writes", "part_of", "depends_on", "owns")
_RUNS_PER_READ = 500


class RunEvidence:
    def __init__(self, named: Named, declarations: Declarations, tally: Tally) -> None:
        self._named = named
        self._history = named.history
        self._declarations = declarations
        self._tally = tally
        self._dated = f"{tally.within('time')} AND time <> 0"
        self._runs = (
            f"(SELECT run_id, {tally.bucket('time')} AS bucket, MIN(time) AS first_at, MAX(time) AS last_at, "
            f"COUNT(*) AS events FROM graphapp_event WHERE {self._dated} AND run_id + 0 IS NOT NULL GROUP BY 1, 2) e "
            f"CROSS JOIN {_seek('graphapp_run', 'r', 'id = e.run_id')}"
        )
        self._accesses = f"{self._runs} CROSS JOIN {_seek('graphapp_access', 'a', 'run_id = r.id')}"
        self._joined = "r.id = e.run_id AND a.run_id = r.id"

    def add_all(self) -> None:
        if not (self._tally.wants_entities or self._tally.wants_edges("attribute", *_REL_TYPES)):
            return
        self._add_jobs()
        self._add_accesses()
        self._add_dataset_owners()
        self._add_job_events()
        self._add_dataset_events()
        if self._tally.wants_entities:
            self._add_declared_entities()

    def _add_jobs(self) -> None:
        rows = fetch_keys(
            "SELECT r.job_id, r.parent_job_id, r.details_id, r.dependencies_id, MIN(e.first_at), MAX(e.last_at) "
            f"FROM {self._runs} WHERE r.id = e.run_id GROUP BY 1, 2, 3, 4, e.bucket"
        )
        jobs = self._named.jobs(key for row in rows for key in row[:2])
        contents = self._history.contents(key for row in rows for key in row[2:4])
        for job_key, parent_key, details, dependencies, *times in rows:
            if job := jobs.get(job_key):
                seen = TimeRange(*times)
                self._add_owned(seen, job, job, contents.get(details))
                self._link(seen, job, job, "part_of", jobs.get(parent_key))
                upstream, downstream = contents.get(dependencies, ((), ()))
                for name in upstream:
                    self._link(seen, job, job, "depends_on", self._named.entity("job", *name))
                for name in downstream:
                    self._link(seen, job, self._named.entity("job", *name), "depends_on", job)

    def _add_accesses(self) -> None:
        # A run whose one event is its end has no known duration. DISTINCT, as it may use two names of one dataset.
        ended = "r.ended_at BETWEEN e.first_at AND e.last_at"
        rows = fetch_keys(
            "SELECT job_id, dataset_id, writes, MIN(first_at), MAX(last_at), COUNT(ended), COUNT(failed), "
            "COUNT(duration), COALESCE(SUM(duration + 0.0), 0), COALESCE(MAX(duration), 0), COUNT(unmatched) FROM ("
            "SELECT DISTINCT r.id, r.job_id, a.dataset_id, a.writes, e.bucket, e.first_at, e.last_at, "
            f"CASE WHEN {ended} THEN 1 END AS ended, CASE WHEN {ended} AND NOT r.completed THEN 1 END AS failed, "
            f"CASE WHEN {ended} AND r.started_at <> 0 AND (r.started_at < r.ended_at OR e.events > 1) "
            "THEN r.ended_at - r.started_at END AS duration, "
            "CASE WHEN r.ended_at IS NULL AND r.started_at BETWEEN e.first_at AND e.last_at THEN 1 END AS unmatched "
            f"FROM {self._accesses} WHERE {self._joined}) t GROUP BY 1, 2, 3, bucket"
        )
        jobs, datasets = self._named.jobs(row[0] for row in rows), self._named.datasets(row[1] for row in rows)
        for job_key, dataset_key, writes, first, last, runs, failed, timed, total, longest, unmatched in rows:
            if job := jobs.get(job_key):
                figures = Figures(runs, failed, timed, int(total) * 1000, longest * 1000, unmatched)
                rel_type = "writes" if writes else "reads"
                self._link(TimeRange(first, last), job, job, rel_type, datasets.get(dataset_key), figures)

    def _add_dataset_owners(self) -> None:
        rows = fetch_keys(
            "SELECT r.job_id, a.dataset_id, a.details_id, MIN(e.first_at), MAX(e.last_at) "
            f"FROM {self._accesses} WHERE {self._joined} AND a.details_id IS NOT NULL GROUP BY 1, 2, 3, e.bucket"
        )
        jobs, datasets = self._named.jobs(row[0] for row in rows), self._named.datasets(row[1] for row in rows)
        contents = self._history.contents(row[2] for row in rows)
        for job_key, dataset_key, details, *times in rows:
            if job_key in jobs and dataset_key in datasets:
                self._add_owned(TimeRange(*times), jobs[job_key], datasets[dataset_key], contents.get(details))

    def _of_events(self, table: str, columns: str) -> list[sql.Row]:
        return fetch_keys(
            f"SELECT {columns}, MIN(e.time), MAX(e.time) "
            f"FROM (SELECT id, time FROM graphapp_event WHERE {self._dated} AND run_id + 0 IS NULL) e "
            f"CROSS JOIN {_seek(table, 't', 'event_id = e.id')} WHERE t.event_id = e.id "
            f"GROUP BY {columns}, {self._tally.bucket('e.time')}"
        )

    def _add_job_events(self) -> None:
        rows = self._of_events("graphapp_jobstatement", "t.job_id, t.details_id, t.edges_id")
        jobs = self._named.jobs(row[0] for row in rows)
        contents = self._history.contents(key for row in rows for key in row[1:3])
        sides = {
            key: [*(("reads", name) for name in edges["inputs"]), *(("writes", name) for name, _ in edges["outputs"])]
            for key in {row[2] for row in rows}
            if (edges := contents.get(key))
        }
        datasets = self._named.datasets(name for side in sides.values() for _, name in side)
        for job_key, details, edges_key, *times in rows:
            if job := jobs.get(job_key):
                self._add_owned(TimeRange(*times), job, job, contents.get(details))
                for rel_type, name in sides.get(edges_key, ()):
                    self._link(TimeRange(*times), job, job, rel_type, datasets.get(name))

    def _add_dataset_events(self) -> None:
        rows = self._of_events("graphapp_observation", "t.dataset_id, t.details_id")
        datasets = self._named.datasets(row[0] for row in rows)
        contents = self._history.contents(row[1] for row in rows)
        for dataset_key, details, *times in rows:
            if dataset := datasets.get(dataset_key):
                self._add_owned(TimeRange(*times), dataset, dataset, contents.get(details))

    def _add_declared_entities(self) -> None:
        """This alone reads facets from the log, and only for the runs that a declaration applies to."""
        if not any(one.source.partition(":")[0] in ("", RUNS) for one in self._declarations.added):
            return
        rows = fetch_keys(f"SELECT r.id, r.job_id, e.first_at, e.last_at FROM {self._runs} WHERE r.id = e.run_id")
        sources = {key: _source(job) for key, job in self._named.jobs(row[1] for row in rows).items()}
        wanted = sorted(row for row in rows if row[1] in sources and self._declarations.of(sources[row[1]]))
        for chunk in sql.chunks(wanted, _RUNS_PER_READ):
            facets = run_facets(self._history, (row[0] for row in chunk))
            for run, job_key, *times in chunk:
                for declaration in self._declarations.of(sources[job_key]).values():
                    if run in facets and (entity := declaration.identify(partial(_facet_value, facets[run]))):
                        self._tally.add_entity(TimeRange(*times), entity, sources[job_key])

    def _add_owned(self, seen: TimeRange, witness: Identified, owned: Identified, details: Any) -> None:
        check_deadline()
        self._tally.add_entity(seen, owned, _source(witness))
        for name in filter(None, (details or {}).get("owners", ())):
            self._link(seen, witness, owner_entity(name), "owns", owned)

    def _link(
        self,
        seen: TimeRange,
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


def _seek(table: str, alias: str, condition: str) -> str:
    """A table to join by an index. SQLite keeps the order of a CROSS JOIN; PostgreSQL might scan all of history."""
    if sql.is_postgres():
        return f"LATERAL (SELECT * FROM {table} WHERE {condition} OFFSET 0) {alias}"
    return f"{table} {alias}"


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
