"""Who got an incident's bad data, or waits for its late data: owners, exposures and services."""

from collections import defaultdict
from typing import NamedTuple

from graphapp.access.caller import current_caller
from graphapp.entities import tables
from graphapp.entities.audience import declared_owners
from graphapp.entities.data_use import DataUse, data_uses
from graphapp.entities.ids import EntityRef, join_id
from graphapp.entities.rows import TimeRange
from graphapp.lineage.catalog.labels import labels_of
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.lineage.graph.exposures import Exposure, find_exposures
from graphapp.lineage.incidents.incidents import Incident
from graphapp.lineage.incidents.sight import Sight


class IncidentAudience(NamedTuple):
    owners_of: dict[int, list[str]]  # by the key of each dataset and job that it touches
    owners: list[str]  # the cause's first
    tags: set[str]
    exposures: list[Exposure]
    reads: list[DataUse]  # by services, while the data was bad


def audience_of(sight: Sight, incident: Incident) -> IncidentAudience:
    history, declared = sight.history, declared_owners(sight.history)
    keys = [*(one.subject for one in incident.signals if not one.of_job), *incident.reached, *incident.waiting]
    datasets, jobs = history.datasets(keys), history.jobs(one.subject for one in incident.signals if one.of_job)
    owners_of: dict[int, list[str]] = defaultdict(list)
    tags: set[str] = set()
    for named, labels, kind in (
        (datasets, labels_of(history, "dataset", datasets), "dataset"),
        (jobs, labels_of(history, "job", jobs), "job"),
    ):
        for key, one in named.items():
            owners_of[key] += [
                *labels[key].owners,
                *declared.get(EntityRef(kind, join_id(one.namespace, one.name)), ()),
            ]
            tags.update(labels[key].tags)
    exposures = find_exposures(history, dataset_nodes(history, list(datasets.values()), sight.at), sight.at)
    reads = _service_reads(sight, incident)
    others = {name for names in owners_of.values() for name in names}.union(*(one.owners for one in exposures))
    others.update(name for read in reads for name in declared.get(EntityRef("service", read.service_id), ()))
    owners = list(dict.fromkeys([*owners_of.get(incident.cause.subject, ()), *sorted(others)]))
    return IncidentAudience(dict(owners_of), owners, tags, exposures, reads)


def _service_reads(sight: Sight, incident: Incident) -> list[DataUse]:
    if tables.span_extent(sight.history, current_caller()) is None:
        return []
    stays: dict[int, TimeRange] = {}
    for spell in incident.spells:
        start, end = stays.get(spell.dataset, (spell.start, spell.start))
        stays[spell.dataset] = TimeRange(min(start, spell.start), max(end, min(spell.end - 1, sight.moment.until)))
    return [
        use
        for use in data_uses(sight.history, current_caller(), list(stays.items()), by_minute=False)
        if not use.writes
    ]
