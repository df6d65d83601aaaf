"""The reply of GET /impact, and its CSV form."""

from collections import defaultdict
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from graphapp.entities.audience import Audience
from graphapp.lineage.impact.findings import Affected, Fate, Gap, Impact, Rerun
from graphapp.queries.impact_wording import explain
from graphapp.queries.shapes.common import Hidden, Shape, Time
from graphapp.queries.shapes.graph import GraphExposure
from graphapp.render.formats.spreadsheets import spreadsheet_csv
from graphapp.store.facts import JobRef
from graphapp.util.times import format_known_time, format_time

_FATES = (
    "current: still the current version, of the partitions that it wrote. held: later writes only added to it. "
    "unknown: a later write's mode is not known, so the table may still hold it. replaced: it is gone."
)


class AffectedNode(Shape):
    node_id: str
    current: bool
    fate: Annotated[Fate, Meta(description=_FATES)]
    namespace: str
    name: str
    label: str | None
    time: Time | None
    owners: list[str]
    depth: int
    source_id: Annotated[str | None, Meta(description="Where it got the data from")]
    job_id: Annotated[str | None, Meta(description="Null if it only holds an earlier load")]
    run_id: str | None
    provenance: Annotated[Literal["reported", "inferred"], Meta(description="Of the link from its source")]
    confidence: Annotated[float, Meta(description="Of the weakest link on the way")]
    fields: Annotated[list[str] | None, Meta(description="The columns reached. Null means any")]
    partitions: list[str]
    logical_date: Time | None
    certain: Annotated[bool, Meta(description="False if the data may never have got here")]
    why: Annotated[str | None, Meta(description="Why it is not certain, or why its fate is unknown")]
    settled_by: Annotated[str | None, Meta(description="What would end that doubt")]
    first_node_id: Annotated[str | None, Meta(description="It stands for the like versions from this one on")]
    first_time: Time | None


class AffectedDataset(Shape):
    node_id: str
    fate: Annotated[Fate, Meta(description="The worst among its versions")]
    certain: bool
    owners: list[str]


class UnknownMode(Shape):
    dataset_id: str
    job_id: str | None


class AffectedReader(Shape):
    job_id: str
    run_id: str | None
    state: str | None
    certain: bool


class RerunJob(Shape):
    job_id: str
    namespace: str
    name: str
    logical_dates: list[Time]
    run_ids: list[str]
    cycle: Annotated[int | None, Meta(description="Jobs that feed each other share a number")]
    full_refresh: Annotated[bool, Meta(description="Run as usual it may leave bad rows, so it must rebuild its tables")]
    more_runs: Annotated[bool, Meta(description="`runIds` and `logicalDates` leave out earlier runs")]


class ExposedService(Shape):
    service_id: str
    node_id: Annotated[str, Meta(description="The version that it read while that was current, or the dataset")]
    reads: int
    first_read: Time
    last_read: Time
    certain: bool


class AffectedExposure(GraphExposure):
    fate: Annotated[Fate, Meta(description="The worst among the affected datasets that it reads")]
    certain: bool


class OwnerToTell(Shape):
    name: str
    node_ids: Annotated[list[str], Meta(description="Its affected datasets and jobs")]
    service_ids: list[str]
    exposure_ids: list[str]


class ImpactReply(Shape):
    node_id: str
    fate: Annotated[Fate | None, Meta(description="Of the version asked about")]
    affected: list[AffectedNode]
    datasets: Annotated[list[AffectedDataset], Meta(description="Each affected dataset once. `maxNodes` never cuts it")]
    readers: Annotated[list[AffectedReader], Meta(description="They read the data and made no version")]
    repair_first: Annotated[str | None, Meta(description="The job that made the version or run asked about")]
    rerun: Annotated[list[str], Meta(description="Job ids, in dependency order")]
    rerun_details: list[RerunJob]
    possibly_rerun: Annotated[list[str], Meta(description="Job ids, to follow `rerun` unless the doubts are settled")]
    possibly_rerun_details: list[RerunJob]
    unknown_modes: Annotated[list[UnknownMode], Meta(description="Declare these with PUT /write-modes")]
    exposures: list[AffectedExposure]
    services: list[ExposedService]
    owners: list[OwnerToTell]
    truncated: bool
    incomplete: Annotated[list[Gap], Meta(description="Why tables and jobs may be missing. Empty if none can be")]
    hidden: Hidden | UnsetType = UNSET


def _affected(found: Affected) -> AffectedNode:
    version, run, first = found.version, found.run, found.first
    why, settled_by = explain(found) or (None, None)
    return AffectedNode(
        node_id=found.id,
        current=found.fate == "current",
        fate=found.fate,
        namespace=found.dataset.namespace,
        name=found.dataset.name,
        label=version.label if version else None,
        time=format_known_time(version.time) if version else None,
        owners=found.owners,
        depth=found.depth,
        source_id=found.source_id,
        job_id=found.job.id if found.job else None,
        run_id=run.run_id if run else None,
        provenance="reported" if found.reported else "inferred",
        confidence=found.confidence,
        fields=None if found.fields is None else sorted(found.fields),
        partitions=found.partitions,
        logical_date=format_known_time(found.logical_date),
        certain=found.doubt is None,
        why=why,
        settled_by=settled_by,
        first_node_id=first.id if first else None,
        first_time=format_known_time(first.time) if first else None,
    )


def _rerun(rerun: Rerun) -> RerunJob:
    return RerunJob(
        job_id=rerun.job.id,
        namespace=rerun.job.namespace,
        name=rerun.job.name,
        logical_dates=[format_time(date) for date in rerun.logical_dates],
        run_ids=[run.run_id for run in rerun.runs],
        cycle=rerun.cycle,
        full_refresh=rerun.full_refresh,
        more_runs=rerun.more_runs,
    )


def impact_shape(impact: Impact, audience: Audience, origin: JobRef | None) -> ImpactReply:
    return ImpactReply(
        node_id=impact.focus_id,
        fate=impact.fate,
        affected=[_affected(found) for found in impact.listed],
        datasets=[
            AffectedDataset(found.dataset.id, found.fate, found.doubt is None, found.owners)
            for found in impact.by_dataset()
        ],
        readers=[
            AffectedReader(job.id, run.run_id if run else None, run.state if run else None, certain)
            for job, run, certain in impact.readers
        ],
        repair_first=origin.id if origin else None,
        rerun=[rerun.job.id for rerun in impact.reruns],
        rerun_details=list(map(_rerun, impact.reruns)),
        possibly_rerun=[rerun.job.id for rerun in impact.possible_reruns],
        possibly_rerun_details=list(map(_rerun, impact.possible_reruns)),
        unknown_modes=[UnknownMode(dataset.id, job.id if job else None) for dataset, job in impact.unknown_modes],
        exposures=[
            AffectedExposure(
                one.id, one.name, one.type, one.url, one.owners, [node.dataset.id for node in one.nodes], fate, certain
            )
            for one, fate, certain in impact.exposures
        ],
        services=[
            ExposedService(
                service_id=read.service,
                node_id=read.node_id,
                reads=read.requests,
                first_read=format_time(read.first),
                last_read=format_time(read.last),
                certain=read.certain,
            )
            for read in audience.reads
        ],
        owners=[
            OwnerToTell(
                name=owner.name,
                node_ids=sorted([*(one.id for one in owner.datasets), *(job.id for job in owner.jobs)]),
                service_ids=sorted(owner.services),
                exposure_ids=sorted(owner.exposures),
            )
            for owner in audience.owners
        ],
        truncated=impact.truncated,
        incomplete=sorted(impact.gaps),
        hidden="hidden" in impact.gaps or UNSET,
    )


class _Audience:
    """The services, exposures and owners of a reply, by the ids of what they use or own."""

    def __init__(self, reply: ImpactReply) -> None:
        self._by_id: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for read in reply.services:
            self._by_id["services", read.node_id].append(read.service_id)
        for exposure in reply.exposures:
            for dataset_id in exposure.node_ids:
                self._by_id["exposures", dataset_id].append(exposure.id)
        for owner in reply.owners:
            for owned in (*owner.node_ids, *owner.service_ids, *owner.exposure_ids):
                self._by_id["owners", owned].append(owner.name)
        self._focus = reply.node_id

    def of(self, node: AffectedNode) -> dict[str, list[str]]:
        """Those who use the version that was asked about have no line, and stand on the lines of what it fed."""
        versions = [node.node_id, *([self._focus] if node.source_id == self._focus else [])]
        ids = [*versions, *(one.rpartition("@")[0] for one in versions)]
        services, exposures = (
            {one for key in ids for one in self._by_id[kind, key]} for kind in ("services", "exposures")
        )
        owners = {name for key in (*ids, node.job_id, *services, *exposures) for name in self._by_id["owners", key]}
        return {"services": sorted(services), "exposures": sorted(exposures), "owners_to_tell": sorted(owners)}


def impact_csv(reply: ImpactReply) -> str:
    """A line for each affected node. The orders are its job's places in the two lists, if that run is due."""
    fields = AffectedNode.__struct_fields__
    leading, trailing = fields[: fields.index("certain")], fields[fields.index("certain") :]
    orders = [
        {(job.job_id, run): (place, job) for place, job in enumerate(jobs, 1) for run in job.run_ids or [""]}
        for jobs in (reply.rerun_details, reply.possibly_rerun_details)
    ]
    incomplete = reply.truncated or reply.hidden is True
    header = [*leading, "rerun_order", "truncated", *trailing, "possibly_rerun_order", "full_refresh"]
    header += ["repair_first", "services", "exposures", "owners_to_tell"]
    audience = _Audience(reply)
    lines: list[list[object]] = [[*header]]
    for node in reply.affected:
        sure, possible = (order.get((node.job_id or "", node.run_id or "")) for order in orders)
        values = {column: getattr(node, column) for column in fields} | {
            "rerun_order": sure and sure[0],
            "truncated": incomplete,
            "possibly_rerun_order": possible and possible[0],
            "full_refresh": due[1].full_refresh if (due := sure or possible) else None,
            "repair_first": reply.repair_first,
            **audience.of(node),
        }
        lines.append([_text(values[column]) for column in header])
    return spreadsheet_csv(lines)


def _text(value: object) -> object:
    return "; ".join(value) if isinstance(value, list) else str(value).lower() if isinstance(value, bool) else value
