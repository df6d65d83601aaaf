"""The reply of GET /impact, and its CSV form."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from graphapp.entities.exposure import Exposure
from graphapp.lineage.impact.findings import Affected, Fate, Impact
from graphapp.queries.shapes.common import Hidden, Shape, Time
from graphapp.render.formats.spreadsheets import spreadsheet_csv
from graphapp.util.times import format_known_time, format_time

_FATES = (
    "current: still the current version, of the partitions that it wrote. held: later writes only added to it. "
    "unknown: the next write's mode is not known, so the table may still hold it. replaced: it is gone."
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


class AffectedReader(Shape):
    job_id: str
    run_id: str | None
    state: str | None


class RerunJob(Shape):
    job_id: str
    namespace: str
    name: str
    logical_dates: list[Time]
    run_ids: list[str]
    cycle: Annotated[int | None, Meta(description="Jobs that feed each other share a number")]


class ExposedService(Shape):
    service_id: str
    node_id: Annotated[str, Meta(description="The version that it read while that was current, or the dataset")]
    reads: int
    first_read: Time
    last_read: Time


class OwnerToTell(Shape):
    name: str
    node_ids: Annotated[list[str], Meta(description="Its affected datasets and jobs")]
    service_ids: list[str]


class ImpactReply(Shape):
    node_id: str
    fate: Annotated[Fate | None, Meta(description="Of the version asked about")]
    affected: list[AffectedNode]
    readers: Annotated[list[AffectedReader], Meta(description="They read the data and made no version")]
    rerun: Annotated[list[str], Meta(description="Job ids, in dependency order")]
    rerun_details: list[RerunJob]
    services: list[ExposedService]
    owners: list[OwnerToTell]
    truncated: bool
    hidden: Hidden | UnsetType = UNSET


def _affected(found: Affected) -> AffectedNode:
    version, run = found.version, found.run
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
    )


def impact_shape(impact: Impact, exposure: Exposure) -> ImpactReply:
    return ImpactReply(
        node_id=impact.focus_id,
        fate=impact.fate,
        affected=[_affected(found) for found in impact.affected],
        readers=[
            AffectedReader(job_id=job.id, run_id=run.run_id if run else None, state=run.state if run else None)
            for job, run in impact.readers
        ],
        rerun=[rerun.job.id for rerun in impact.reruns],
        rerun_details=[
            RerunJob(
                job_id=rerun.job.id,
                namespace=rerun.job.namespace,
                name=rerun.job.name,
                logical_dates=[format_time(date) for date in rerun.logical_dates],
                run_ids=[run.run_id for run in rerun.runs],
                cycle=rerun.cycle,
            )
            for rerun in impact.reruns
        ],
        services=[
            ExposedService(
                service_id=read.service,
                node_id=read.node_id,
                reads=read.requests,
                first_read=format_time(read.first),
                last_read=format_time(read.last),
            )
            for read in exposure.reads
        ],
        owners=[
            OwnerToTell(
                name=owner.name,
                node_ids=sorted([*(one.id for one in owner.datasets), *(job.id for job in owner.jobs)]),
                service_ids=sorted(owner.services),
            )
            for owner in exposure.owners
        ],
        truncated=impact.truncated,
        hidden=impact.hidden or UNSET,
    )


def impact_csv(reply: ImpactReply) -> str:
    """A line for each affected node. `rerun_order` is its job's place in the list, if that run is to be repeated."""
    order = {rerun.job_id: (place, set(rerun.run_ids)) for place, rerun in enumerate(reply.rerun_details, 1)}
    columns = AffectedNode.__struct_fields__
    incomplete = reply.truncated or reply.hidden is True
    lines: list[list[object]] = [[*columns, "rerun_order", "truncated"]]
    for node in reply.affected:
        place, runs = order.get(node.job_id or "", (None, set()))
        due = node.run_id is None or node.run_id in runs
        values = [*(getattr(node, column) for column in columns), place if due else None, incomplete]
        lines.append(list(map(_text, values)))
    return spreadsheet_csv(lines)


def _text(value: object) -> object:
    return "; ".join(value) if isinstance(value, list) else str(value).lower() if isinstance(value, bool) else value
