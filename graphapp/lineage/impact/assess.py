"""Answer a question of impact."""

from collections.abc import Iterable

import networkx as nx

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.lineage.catalog.summaries import dataset_nodes, summarize_jobs
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.hidden_marks import borders_hidden
from graphapp.lineage.impact.dependents import Dependents
from graphapp.lineage.impact.findings import Impact, Rerun
from graphapp.lineage.impact.spread import BadDataWalk
from graphapp.lineage.node_ids import Focus
from graphapp.store.facts import JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import family_of, page_of_runs
from graphapp.store.runs.logical_dates import RunExtras

DEFAULT_MAX_AFFECTED = 10_000


def assess_impact(
    history: History,
    focus: Focus,
    field: str | None = None,
    *,
    depth: int | None = None,
    max_nodes: int = DEFAULT_MAX_AFFECTED,
) -> Impact:
    """From a version or a run, what it reached. From a plain id, what depends on it now."""
    if field is not None and focus.dataset is None:
        raise BadQuestion("A column belongs to a dataset, not to a job or a run.")
    impact = Impact(focus.id)
    fields, max_depth = None if field is None else frozenset([field]), max_nodes + 1 if depth is None else depth
    if focus.is_plain:
        dependents = Dependents(history, impact, max_depth, max_nodes)
        if focus.dataset:
            dependents.of_dataset(focus.dataset, fields)
        elif focus.job:
            dependents.of_job(focus.job)
        impact.reruns = _in_order({job: [] for job in dependents.jobs}, dependents.job_links)
    else:
        walk = BadDataWalk(history, impact, max_depth, max_nodes)
        if focus.version:
            walk.from_version(focus.version, fields)
        elif focus.job and focus.job_version:
            runs, total = page_of_runs(history, focus.job, max_nodes, version=focus.job_version)
            walk.from_runs(runs)
            impact.truncated |= total > len(runs)
        elif any(run.names_data for run in focus.runs):
            walk.from_runs(list(focus.runs))
        else:
            family = family_of(history, focus.runs[0], max_nodes + 1)
            walk.from_runs(family[:max_nodes])
            impact.truncated |= len(family) > max_nodes
        impact.reruns = _in_order(_runs_to_repeat(impact), walk.job_links)
    _add_owners_and_partitions(history, impact)
    _add_logical_dates(impact)
    impact.hidden = _leaves_sight(focus, impact)
    return impact


def _leaves_sight(focus: Focus, impact: Impact) -> bool:
    datasets = [focus.dataset, *(found.dataset for found in impact.affected)]
    jobs = [focus.job, *(found.job for found in impact.affected), *(job for job, _ in impact.readers)]
    return borders_hidden({one.key for one in datasets if one}, {job.key for job in jobs if job}, ["downstream"])


def _runs_to_repeat(impact: Impact) -> dict[JobRef, list[RunFact]]:
    """Those whose bad output still stands. A view needs none: it is clean as soon as what it reads is."""
    runs: dict[JobRef, dict[int, RunFact]] = {}
    for found in impact.affected:
        passes_on = found.version is not None and found.version.is_view and found.source_id is not None
        if found.run and found.fate in ("current", "held") and not passes_on:
            runs.setdefault(found.run.job, {})[found.run.row] = found.run
    return {job: sorted(some.values(), key=lambda run: (run.start, run.run_id)) for job, some in runs.items()}


def _in_order(runs: dict[JobRef, list[RunFact]], links: Iterable[tuple[JobRef, JobRef]]) -> list[Rerun]:
    """Each job after all that feed it, also by way of jobs that need no rerun. On a cycle, as they first ran."""
    graph: nx.DiGraph[JobRef] = nx.DiGraph()
    graph.add_nodes_from(runs)
    graph.add_edges_from(links)
    groups = nx.condensation(graph)
    members = {group: groups.nodes[group]["members"] for group in groups}
    reruns, cycles = [], 0
    for group in nx.lexicographical_topological_sort(groups, key=lambda group: min(job.id for job in members[group])):
        jobs = sorted(members[group] & runs.keys(), key=lambda job: (runs[job][0].start if runs[job] else 0, job.id))
        cycles += len(jobs) > 1
        reruns += [Rerun(job, runs[job], cycles if len(jobs) > 1 else None) for job in jobs]
    return reruns


def _add_logical_dates(impact: Impact) -> None:
    """Say which dates to rerun. A run with none of its own has its nearest ancestor's."""
    dates = RunExtras().load(found.run for found in impact.affected if found.run).dates
    for found in impact.affected:
        found.logical_date = dates[found.run.row].logical if found.run else None
    for rerun in impact.reruns:
        rerun.logical_dates = sorted({date for run in rerun.runs if (date := dates[run.row].logical) is not None})


def _add_owners_and_partitions(history: History, impact: Impact) -> None:
    """Say whom to tell: the dataset's present owner, else that of the job that wrote it, else its namespace's."""
    nodes = dataset_nodes(history, list({found.dataset: None for found in impact.affected}))
    described = dict(zip((node.dataset for node in nodes), describe(history, nodes, as_datasets=True), strict=True))
    writers = {found.dataset: found.job for found in impact.affected if found.job}
    jobs = {summary.job: summary.details for summary in summarize_jobs(history, list(set(writers.values())))}
    partitioned = [found.version for found in impact.affected if found.version and found.version.partitions]
    writes = history.writes(version.run_row for version in partitioned if version.run_row)
    details = history.contents(access.details_key for access in writes.values())
    of_namespace = {one.name: [one.owner] for one in all_namespaces(history) if one.owner}
    for found in impact.affected:
        of_job = jobs[writers[found.dataset]] if found.dataset in writers else {}
        found.owners = described[found.dataset].details.get("owners") or of_job.get("owners", [])
        found.owners = found.owners or of_namespace.get(found.dataset.namespace, [])
        if found.version and found.version.partitions and found.version.run_row:
            write = writes[found.version.run_row, found.version.name_key]
            found.partitions = details[write.details_key]["partitions"]
