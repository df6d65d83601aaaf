"""Where an impact goes beyond the tables: the services that read the data, and the owners to tell."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from graphapp.access.caller import current_caller
from graphapp.entities import tables
from graphapp.entities.data_use import data_uses
from graphapp.entities.ids import EntityRef, join_id, split_id
from graphapp.entities.rows import EdgeFilter, TimeRange
from graphapp.lineage.catalog.summaries import summarize_jobs
from graphapp.lineage.impact.findings import Impact
from graphapp.lineage.node_ids import Focus
from graphapp.models.db import sql
from graphapp.store.datasets.versions import next_versions
from graphapp.store.facts import DatasetRef, JobRef, VersionFact
from graphapp.store.history import History
from graphapp.util.times import DAY, now_micros

# With no version in question, a service depends on a dataset if it read it this long before the newest span.
RECENT = 7 * DAY


class ServiceRead(NamedTuple):
    service: str
    dataset: DatasetRef
    version: VersionFact | None
    first: int
    last: int
    requests: int
    certain: bool

    @property
    def node_id(self) -> str:
        return self.version.id if self.version else self.dataset.id


@dataclass
class Owner:
    name: str
    datasets: set[DatasetRef] = field(default_factory=set)
    jobs: set[JobRef] = field(default_factory=set)
    services: set[str] = field(default_factory=set)
    exposures: dict[str, str] = field(default_factory=dict)  # names, by id


class Audience(NamedTuple):
    reads: list[ServiceRead]  # by service, and then by the first read
    owners: list[Owner]  # by name


def find_audience(history: History, focus: Focus, impact: Impact) -> Audience:
    reads = _service_reads(history, focus, impact)
    return Audience(reads, _owners(history, impact, {read.service for read in reads}))


def _service_reads(history: History, focus: Focus, impact: Impact) -> list[ServiceRead]:
    extent = tables.span_extent(history, current_caller())
    if extent is None:
        return []
    asked: dict[tuple[int, TimeRange], tuple[DatasetRef, VersionFact | None]]
    if focus.is_plain:
        lately = TimeRange(min(extent.end, now_micros()) - RECENT, sql.AFTER_ALL)
        datasets = [focus.dataset, *(found.dataset for found in impact.affected)]
        asked = {(dataset.key, lately): (dataset, None) for dataset in datasets if dataset}
    else:
        stays = _stays(history, focus, impact).items()
        asked = {(version.dataset.key, during): (version.dataset, version) for version, during in stays}
    uses = data_uses(history, current_caller(), [key for key in asked if key[1].start <= key[1].end], by_minute=False)
    doubted = {found.version for found in impact.affected if found.doubt}
    reads = [
        ServiceRead(
            use.service_id, dataset, version, use.first_at, use.last_at, use.request_count, version not in doubted
        )
        for use in uses
        for dataset, version in [asked[use.dataset_key, use.range]]
        if not use.writes
    ]
    return sorted(reads, key=lambda read: (read.service, read.first, read.node_id))


def _stays(history: History, focus: Focus, impact: Impact) -> dict[VersionFact, TimeRange]:
    """When a reader of each version's dataset got the bad data from it. Those of one dataset do not overlap."""
    reached = [(focus.version, impact.fate, None)] if focus.version else []
    links = [*reached, *((found.version, found.fate, found.source_id) for found in impact.affected if found.version)]
    stays: dict[VersionFact, TimeRange] = {}
    by_id: dict[str | None, TimeRange] = {}
    firsts = {found.version: found.first for found in impact.affected if found.first}
    followers = next_versions(history, [version for version, _, _ in links])
    for (version, fate, source_id), following in zip(links, followers, strict=True):
        start, end = firsts.get(version, version).time or sql.BEFORE_ALL, sql.AFTER_ALL
        if fate not in ("current", "held") and following and following.time:
            end = following.time - 1
        # These are older than the data that passes through them, and a view keeps none of it.
        if (source := by_id.get(source_id)) and (version.is_view or version.is_stream):
            start, end = max(start, source.start), min(end, source.end) if version.is_view else end
        stays[version] = by_id[version.id] = TimeRange(start, end)
    for version, later in pairwise(sorted(stays, key=lambda version: (version.dataset.key, version.position))):
        if version.dataset == later.dataset:
            stays[version] = stays[version]._replace(end=min(stays[version].end, stays[later].start - 1))
    return stays


def _owners(history: History, impact: Impact, services: set[str]) -> list[Owner]:
    owners: dict[str, Owner] = {}
    declared = declared_owners(history)

    def of(entity_type: str, entity_id: str, reported: list[str]) -> list[Owner]:
        names = [*reported, *declared.get(EntityRef(entity_type, entity_id), ())]
        return [owners.setdefault(name, Owner(name)) for name in names]

    for found in impact.affected:
        for owner in of("dataset", join_id(found.dataset.namespace, found.dataset.name), found.owners):
            owner.datasets.add(found.dataset)
    jobs = {found.job for found in impact.affected if found.job} | {reader.job for reader in impact.readers}
    for summary in summarize_jobs(history, list(jobs)):
        for owner in of("job", join_id(summary.job.namespace, summary.job.name), summary.details.get("owners", [])):
            owner.jobs.add(summary.job)
    for service in services:
        for owner in of("service", service, []):
            owner.services.add(service)
    for exposure, _, _ in impact.exposures:
        for name in exposure.owners:
            owners.setdefault(name, Owner(name)).exposures[exposure.id] = exposure.name
    return [owners[name] for name in sorted(owners)]


def declared_owners(history: History) -> dict[EntityRef, list[str]]:
    """Those to tell are the present owners, whenever the data went bad."""
    now, only = now_micros(), EdgeFilter(rel_types=["owns"], provenances=["declared", "agent"])
    owners: dict[EntityRef, list[str]] = {}
    for edge in tables.relationships(history, current_caller(), TimeRange(now, now), only):
        name = ",".join(split_id(edge.src_id))
        owners.setdefault(edge.dst, []).append(name if edge.src_type == "owner" else f"{edge.src_type}:{name}")
    return owners
