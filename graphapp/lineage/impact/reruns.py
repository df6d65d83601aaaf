"""Say which jobs to run again, in what order, and which of them must rebuild their tables whole."""

from collections import defaultdict
from collections.abc import Iterable

import networkx as nx

from graphapp.events.write_modes import Mode
from graphapp.lineage.impact.findings import Affected, Impact, Rerun
from graphapp.store.datasets.built_versions import recent_writers
from graphapp.store.datasets.versions import current_versions, versions_made
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.history import History

# A job's usual way to write is judged by this many runs, since the last may have been a full refresh.
_RECENT_RUNS = 3

Links = set[tuple[JobRef, JobRef]]  # the first feeds the second
_ByJob = dict[JobRef, list[Affected]]


def plan_reruns(history: History, impact: Impact, reached: list[Affected], links: Links) -> None:
    """Fill both lists, so that no bad row is left once the first has been followed, and then the second."""
    made = [found for found in reached if found.job]
    inputs = _inputs(history, made)
    graph: nx.DiGraph[JobRef] = nx.DiGraph(list(links | _present_links(made, inputs)))
    graph.add_nodes_from(found.job for found in made if found.job)
    # A view needs no rerun: it is clean as soon as what it reads is.
    stored = [found for found in made if not (found.version and found.version.is_view and found.source_id)]
    current = current_versions(history, list({found.dataset for found in stored}))
    gone = {version.dataset for version in current.values() if version.dropped and not version.partitions}
    standing = [found for found in stored if found.fate != "replaced"]
    dropped = [found for found in stored if found.dataset in gone and found.fate == "replaced"]

    sure = _by_job(_with_dropped_inputs([one for one in standing if _is_sure(one)], dropped, inputs))
    mended = {(job, found.dataset) for job, some in sure.items() for found in some if not _wrote_partitions(found)}
    unsure = [found for found in standing if not _is_sure(found) and (found.job, found.dataset) not in mended]
    possible = _by_job(unsure)
    # A job that is rerun before a possible one above it would take in that one's bad rows.
    below = {job for layer in nx.bfs_layers(graph, list(possible)) for job in layer}
    again = [found for job, some in sure.items() if job in below for found in some if found.fate != "replaced"]
    possible = _by_job(_with_dropped_inputs(unsure + again, dropped, inputs))

    keeping = _jobs_that_keep_rows(history, _by_job(standing), inputs)
    impact.reruns, impact.possible_reruns = (_in_order(some, graph, keeping) for some in (sure, possible))


def _is_sure(found: Affected) -> bool:
    return found.doubt is None and found.fate != "unknown"


def _wrote_partitions(found: Affected) -> bool:
    return bool(found.version and found.version.partitions)


def _by_job(reached: Iterable[Affected]) -> _ByJob:
    by_job: _ByJob = defaultdict(list)
    for found in reached:
        if found.job:
            by_job[found.job].append(found)
    return by_job


def _inputs(history: History, reached: list[Affected]) -> dict[int, set[DatasetRef]]:
    runs = {found.run.row for found in reached if found.run}
    return {
        row: {access.dataset for access in accesses if not access.writes}
        for row, accesses in history.accesses(runs).items()
    }


def _read_by(found: Affected, inputs: dict[int, set[DatasetRef]]) -> set[DatasetRef]:
    return inputs[found.run.row] if found.run else set()


def _present_links(reached: list[Affected], inputs: dict[int, set[DatasetRef]]) -> Links:
    """A rerun reads its inputs as they are now, even those that were still clean when it last ran."""
    oldest_first = sorted(reached, key=lambda found: found.run.start if found.run else 0)
    latest = {(found.job, found.dataset): found for found in oldest_first if found.job}
    writers: dict[DatasetRef, set[JobRef]] = defaultdict(set)
    for job, dataset in latest:
        writers[dataset].add(job)
    return {
        (writer, job)
        for (job, _), found in latest.items()
        for dataset in _read_by(found, inputs)
        for writer in writers.get(dataset, ())
    }


def _with_dropped_inputs(
    due: list[Affected], dropped: list[Affected], inputs: dict[int, set[DatasetRef]]
) -> list[Affected]:
    """A temporary table that was dropped must be made again before its reader can run."""
    waiting: dict[DatasetRef, Affected] = {}
    for found in sorted(dropped, key=lambda found: found.run.start if found.run else 0):
        waiting[found.dataset] = found
    due = list(due)
    for found in due:  # which grows
        due += [waiting.pop(dataset) for dataset in _read_by(found, inputs) & waiting.keys()]
    return due


def _keeps_rows(version: VersionFact) -> bool:
    """Whether the same write, done again, may leave the old rows."""
    return version.mode == Mode.ADDS or (version.mode == Mode.UNKNOWN and not version.partitions)


def _jobs_that_keep_rows(history: History, standing: _ByJob, inputs: dict[int, set[DatasetRef]]) -> set[JobRef]:
    recent = dict(zip(standing, recent_writers(history, [job.key for job in standing], _RECENT_RUNS), strict=True))
    made = versions_made(history, [run.row for runs in recent.values() for run in runs if not run.streaming])
    keeping = set()
    for job, some in standing.items():
        tables = {found.dataset for found in some}
        usual = [version for run in recent[job] for version in made.get(run.row, ()) if version.dataset in tables]
        writes = [*usual, *(found.version for found in some if found.version)]
        if any(map(_keeps_rows, writes)) or any(found.dataset in _read_by(found, inputs) for found in some):
            keeping.add(job)
    return keeping


def _in_order(due: _ByJob, graph: "nx.DiGraph[JobRef]", keeping: set[JobRef]) -> list[Rerun]:
    """Each job after all that feed it, also by way of jobs that need no rerun. On a cycle, as they first ran."""
    if not due:
        return []
    runs = {job: _oldest_first(some) for job, some in due.items()}
    groups = nx.condensation(graph)
    members = {group: groups.nodes[group]["members"] for group in groups}
    reruns, cycles = [], 0
    for group in nx.lexicographical_topological_sort(groups, key=lambda group: min(job.id for job in members[group])):
        jobs = sorted(members[group] & runs.keys(), key=lambda job: (runs[job][0].start if runs[job] else 0, job.id))
        cycles += len(jobs) > 1
        cycle = cycles if len(jobs) > 1 else None
        reruns += [
            # Jobs that feed each other would hand the bad rows back.
            Rerun(job, runs[job], cycle, job in keeping or bool(cycle), any(found.first for found in due[job]))
            for job in jobs
        ]
    return reruns


def _oldest_first(reached: list[Affected]) -> list[RunFact]:
    runs = {found.run.row: found.run for found in reached if found.run}
    return sorted(runs.values(), key=lambda run: (run.start, run.run_id))
