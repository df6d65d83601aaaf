"""Answer a question of impact."""

from dataclasses import replace

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.lineage.catalog.summaries import dataset_nodes, summarize_jobs
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.exposures import find_exposures
from graphapp.lineage.graph.hidden_marks import borders_hidden
from graphapp.lineage.impact.column_doubts import add_column_doubts
from graphapp.lineage.impact.dependents import Dependents
from graphapp.lineage.impact.findings import (
    Affected,
    Fields,
    Impact,
    ReachedExposure,
    Reader,
    UnknownMode,
    gravity,
    union,
    worst,
)
from graphapp.lineage.impact.reruns import plan_reruns
from graphapp.lineage.impact.spread import BadDataWalk
from graphapp.lineage.impact.version_spans import SpanWalk
from graphapp.lineage.node_ids import Focus
from graphapp.models import Prune
from graphapp.models.db import sql
from graphapp.store.datasets.replacing_writes import NOT_ADDING, next_whole_writes
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import family_of, page_of_runs
from graphapp.store.runs.logical_dates import RunExtras

DEFAULT_MAX_AFFECTED = 10_000
# However few are to be listed: following single versions tells apart those of one instant, and spans do not.
FEWEST_FOLLOWED = 1000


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
    fields, max_depth = None if field is None else frozenset([field]), sql.or_after_all(depth)
    if focus.is_plain:
        _find_dependents(history, impact, focus, fields, max_depth)
    else:
        _follow_bad_data(history, impact, focus, fields, max_depth, max_nodes)
    impact.affected.sort(key=_nearest_first)
    if field is not None and focus.dataset:
        add_column_doubts(history, focus.dataset, field, impact.affected)
    impact.readers.sort(key=lambda one: (one.run.start, one.run.run_id, one.job.id) if one.run else (0, "", one.job.id))
    impact.listed = _most_telling(impact.affected, max_nodes)
    impact.cut |= len(impact.listed) < len(impact.affected)
    _add_owners_and_partitions(history, impact)
    _add_exposures(history, focus, impact)
    _add_logical_dates(impact)
    _add_gaps(focus, impact)
    return impact


def _find_dependents(history: History, impact: Impact, focus: Focus, fields: Fields, max_depth: int) -> None:
    dependents = Dependents(history, impact, max_depth)
    if focus.dataset:
        dependents.of_dataset(focus.dataset, fields)
    elif focus.job:
        dependents.of_job(focus.job)
    plan_reruns(history, impact, list(dependents.writes.values()), dependents.job_links)


def _follow_bad_data(
    history: History, impact: Impact, focus: Focus, fields: Fields, max_depth: int, max_nodes: int
) -> None:
    followed = max(max_nodes, FEWEST_FOLLOWED)
    walk = BadDataWalk(history, impact, max_depth, followed, followed)
    most_runs = max(max_nodes, DEFAULT_MAX_AFFECTED)
    if focus.version:
        walk.from_version(focus.version, fields)
    else:
        if focus.job and focus.job_version:
            runs, _ = page_of_runs(history, focus.job, most_runs + 1, version=focus.job_version)
        elif any(run.names_data for run in focus.runs):
            runs = list(focus.runs)
        else:
            runs = family_of(history, focus.runs[0], most_runs + 1)
        walk.from_runs(runs[:most_runs])
        impact.gaps.update(["runs"] if len(runs) > most_runs else [])

    spans = SpanWalk(history, impact, max_depth)
    spans.follow(walk.starts if impact.cut else walk.dead_ends, only_doubts=not impact.cut)
    found = [one for one in spans.found if one.version != focus.version and (impact.cut or one.doubt)]
    if impact.cut:
        found += [start.found for start in walk.starts if start.found.job]
    groups = _grouped(found)
    plan_reruns(history, impact, impact.affected + found, walk.job_links)
    _add_groups(impact, groups)
    _add_readers(impact, spans.readers)
    _add_unknown_modes(history, impact)


def _grouped(reached: list[Affected]) -> list[Affected]:
    """One entry for what each job surely made of each dataset, and one for what it possibly did."""
    groups: dict[tuple[object, ...], list[Affected]] = {}
    for found in reached:
        groups.setdefault((found.dataset, found.job, found.doubt is None), []).append(found)
    entries = []
    for some in groups.values():
        entry = replace(max(some, key=lambda found: (_position(found.version), found.fate != "replaced")))
        first = min((found.first or found.version for found in some), key=_position)
        entry.first = None if first == entry.version else first
        entry.fate, entry.depth = worst(found.fate for found in some), min(found.depth for found in some)
        for found in some:
            entry.fields = union(entry.fields, found.fields)
        entries.append(entry)
    return entries


def _add_groups(impact: Impact, groups: list[Affected]) -> None:
    """A version is listed once: as certain if it is, and with its job if that read the data."""
    listed = {found.version: found for found in impact.affected}
    for group in sorted(groups, key=lambda group: (group.doubt is not None, group.job is None)):
        known = listed.setdefault(group.version, group)
        if known is group:
            continue
        if group.job and not known.job and (known.doubt or not group.doubt):
            listed[group.version] = known = group
        if (known.doubt is None) == (group.doubt is None) and known.job == group.job:
            known.first = known.first or group.first
        if known.doubt or not group.doubt:  # a walk that was cut has not seen all that became of it
            known.fate = worst([known.fate, group.fate])
    impact.affected = list(listed.values())


def _add_readers(impact: Impact, readers: list[Reader]) -> None:
    listed = {reader.run.row: reader for reader in impact.readers if reader.run}
    for reader in sorted(readers, key=lambda reader: not reader.certain):
        listed.setdefault(reader.run.row if reader.run else 0, reader)
    impact.readers = list(listed.values())


def _add_unknown_modes(history: History, impact: Impact) -> None:
    unexplained = {one.version: one for one in impact.affected if one.version and one.fate == "unknown"}
    for found, write in zip(
        unexplained.values(), next_whole_writes(history, list(unexplained), NOT_ADDING), strict=True
    ):
        found.unknown_write = found.unknown_write or write
    runs = history.runs(write.run_row for write in impact.unknown_writes)
    modes = (
        UnknownMode(write.dataset, runs[write.run_row].job if write.run_row else None)
        for write in impact.unknown_writes
    )
    impact.unknown_modes = list(dict.fromkeys(modes))


def _position(version: VersionFact | None) -> tuple[bool, int, bytes]:
    return version.position if version else (False, 0, b"")


def _nearest_first(found: Affected) -> tuple[object, ...]:
    return found.depth, found.dataset.id, _position(found.version)


def _most_telling(affected: list[Affected], most: int) -> list[Affected]:
    """If they are too many, the newest that each job made of each dataset comes before all others."""
    oldest_first = sorted(range(len(affected)), key=lambda index: _position(affected[index].version))
    newest = set(
        {(affected[at].dataset, affected[at].job, affected[at].doubt is None): at for at in oldest_first}.values()
    )
    chosen = sorted(range(len(affected)), key=lambda index: index not in newest)[:most]
    return [affected[index] for index in sorted(chosen)]


def _add_exposures(history: History, focus: Focus, impact: Impact) -> None:
    reached = impact.by_dataset()
    if focus.dataset and history.datasets([focus.dataset.key]):
        reached.append(Affected(focus.dataset, None, 0, None, None, None, True, 1, fate=impact.fate or "current"))
    datasets = list({found.dataset: None for found in reached})
    worst_of = {found.dataset: found for found in sorted(reached, key=gravity, reverse=True)}
    for exposure in find_exposures(history, dataset_nodes(history, datasets)):
        found = min((worst_of[node.dataset] for node in exposure.nodes), key=gravity)
        impact.exposures.append(ReachedExposure(exposure, found.fate, not found.doubt and found.fate != "unknown"))


def _add_gaps(focus: Focus, impact: Impact) -> None:
    datasets = [focus.dataset, *(found.dataset for found in impact.affected)]
    jobs = [focus.job, *(found.job for found in impact.affected), *(reader.job for reader in impact.readers)]
    if borders_hidden({one.key for one in datasets if one}, {job.key for job in jobs if job}, ["downstream"]):
        impact.gaps.add("hidden")
    if any(run and run.has_outputs and run.state == "RUNNING" for _, run, _ in impact.readers):
        impact.gaps.add("running")
    versions = [focus.version, *(found.first or found.version for found in impact.affected)]
    times = [sql.or_before_all(version.time) for version in versions if version]
    if times and Prune.objects.filter(latest_cut__gt=min(times)).exists():
        impact.gaps.add("pruned")


def _add_logical_dates(impact: Impact) -> None:
    """Say which dates to rerun. A run with none of its own has its nearest ancestor's."""
    reruns = impact.reruns + impact.possible_reruns
    runs = [*(found.run for found in impact.affected if found.run), *(run for rerun in reruns for run in rerun.runs)]
    dates = RunExtras().load(runs).dates
    for found in impact.affected:
        found.logical_date = dates[found.run.row].logical if found.run else None
    for rerun in reruns:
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
