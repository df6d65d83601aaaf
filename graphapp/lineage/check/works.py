"""Find all that would run downstream of a proposal's edits, in order."""

from collections import defaultdict

import networkx as nx

from graphapp.events.proposal import Proposal
from graphapp.events.sql.fingerprint import sql_shape
from graphapp.lineage.check.findings import Work
from graphapp.lineage.check.production import Production
from graphapp.lineage.columns.derived import NO_STATEMENTS, statements_of_runs, without_day_of_run
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.models import JobEdge
from graphapp.store.datasets.column_lineage import feeds
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import edge_sources, jobs_around


def proposed_works(history: History, proposal: Proposal, production: Production) -> list[Work]:
    """One for each step that has SQL."""
    steps = [step for step in proposal.steps.values() if step.sql is not None]
    runs = [production.runs[step.id] for step in steps if step.id in production.runs]
    statements, accesses = statements_of_runs(history, runs), history.accesses(run.row for run in runs)
    works = []
    for step in steps:
        run, own = production.runs.get(step.id), production.datasets.get(step.id)
        # A date of either day may be a template's, and must be treated alike on both sides in case it is not.
        days = (proposal.time, run.start, run.nominal_start) if run else (proposal.time,)
        sql = without_day_of_run(production.sql_of(step, proposal.steps), days)
        ran = statements[run.row] if run else NO_STATEMENTS
        ran = ran._replace(texts=tuple(without_day_of_run(text, days) for text in ran.texts))
        inputs = {production.datasets[key] for key in step.depends_on if key in production.datasets}
        inputs |= {access.dataset for access in accesses[run.row] if not access.writes} if run else set()
        is_edited = own is not None and not _is_plainly_same(ran.texts, sql)
        outputs, job = [own] if own else [], run.job if run else None
        works.append(Work(step.name, inputs, outputs, job, run, step, sql, ran, is_edited))
    return works


def _is_plainly_same(statements: tuple[str, ...], query: str) -> bool:
    """The same words, or the same text in the brackets of a CREATE. It only spares parsing both."""
    for statement in statements:
        before, found, after = statement.partition(query.strip())
        ends = " ".join(before.split()[-2:]).lower(), after.strip("; \t\r\n")
        if found and ends in (("", ""), ("as (", ")")):
            return True
    return len(statements) == 1 and sql_shape(statements[0]) == sql_shape(query)


def works_downstream(history: History, proposed: list[Work], production: Production) -> list[Work]:
    """The edited ones and their readers, each after those that it reads from."""
    proposed_readers: dict[DatasetRef, list[Work]] = defaultdict(list)
    for work in proposed:
        for dataset in work.inputs:
            proposed_readers[dataset].append(work)
    # A step with no SQL runs as it did.
    unchanged = {run.job.key for run in production.runs.values()} - {work.job.key for work in proposed if work.job}
    replaced = (production.replaced_jobs - unchanged) | {work.job.key for work in proposed if work.job}
    found = {work: None for work in proposed if work.is_edited}
    by_job: dict[int, Work] = {}
    seen: set[DatasetRef] = set()
    frontier = {dataset for work in found for dataset in work.outputs} | production.dropped.keys()
    while frontier:
        seen |= frontier
        readers = _production_readers(history, frontier - production.new, replaced, by_job)
        readers += [work for dataset in frontier for work in proposed_readers[dataset]]
        found |= dict.fromkeys(readers)
        frontier = {dataset for work in readers for dataset in work.outputs} - seen
    statements = statements_of_runs(history, [work.run for work in by_job.values() if work.run])
    for work in by_job.values():
        work.ran = statements[work.run.row] if work.run else NO_STATEMENTS
    return _in_order(list(found))


def _production_readers(
    history: History, datasets: set[DatasetRef], replaced: set[int], known: dict[int, Work]
) -> list[Work]:
    listing = jobs_around({dataset.key for dataset in datasets}, JobEdge.Role.READS)
    fed = feeds(history, datasets, "source")
    mapping = {dataset: {feed.job_key for feed in fed[dataset.key] if feed.job_key} for dataset in datasets}
    keys = {key for dataset in datasets for key in listing[dataset.key] | mapping[dataset]} - replaced
    missing = keys - known.keys()
    jobs, sources = history.jobs(missing), edge_sources(history, missing)
    for key, edges in TimeTopology(history, None).own_edges(jobs).items():
        inputs, outputs = edges.sorted_sides()
        run = source if isinstance(source := sources.get(key), RunFact) else None
        known[key] = Work(jobs[key].name, set(inputs), list(outputs), jobs[key], run)
    for dataset, mappers in mapping.items():
        for key in mappers & known.keys():
            known[key].inputs.add(dataset)
    return [known[key] for key in keys if key in known and not known[key].inputs.isdisjoint(datasets)]


def _in_order(works: list[Work]) -> list[Work]:
    graph: nx.DiGraph[Work | DatasetRef] = nx.DiGraph()
    for work in works:
        graph.add_node(work)
        graph.add_edges_from([*((one, work) for one in work.inputs), *((work, one) for one in work.outputs)])
    groups = nx.condensation(graph)
    ordered = []
    for generation in nx.topological_generations(groups):
        members = [one for group in generation for one in groups.nodes[group]["members"] if isinstance(one, Work)]
        ordered += sorted(members, key=lambda work: (not work.is_edited, work.name, work.job.id if work.job else ""))
    return ordered
