"""The replies of GET /incidents and /incidents/{id}."""

from typing import Annotated, Literal

from msgspec import Meta

from graphapp.lineage.incidents.incidents import State
from graphapp.lineage.incidents.plan import StepState
from graphapp.lineage.quality.signals import Kind
from graphapp.queries.shapes.common import Shape, Time


class ExpectedRange(Shape):
    low: float
    expected: float
    high: float


class IncidentSignal(Shape):
    kind: Kind
    node_id: Annotated[str, Meta(description="The first version or run that showed it")]
    summary: str
    time: Time
    ended_at: Time | None
    plain_id: str
    name: str
    value: float | None
    expected: ExpectedRange | None


class IncidentCause(IncidentSignal):
    certain: Annotated[bool, Meta(description="False if it is a guess")]
    evidence: list[str]


class IncidentReach(Shape):
    datasets: Annotated[int, Meta(description="How many got bad data")]
    still_bad: int
    waiting: Annotated[int, Meta(description="How many depend on what failed or is late. The count stops near 1,000")]


class IncidentResolution(Shape):
    by: Annotated[str | None, Meta(description="Null if the events resolved it")]
    reason: str
    certain: Annotated[bool, Meta(description="False if it rests on writes that did not say that they replaced rows")]


class IncidentSummary(Shape):
    id: str
    state: State
    cause: IncidentCause
    symptoms: Annotated[list[IncidentSignal], Meta(description="The first of them. See `symptomCount`")]
    symptom_count: int
    opened_at: Time
    resolved_at: Time | None
    resolution: IncidentResolution | None
    reach: IncidentReach
    url: Annotated[str, Meta(description="The path of its page")]


class Incidents(Shape):
    incidents: list[IncidentSummary]
    total_count: int
    at: Time


class ReachedDataset(Shape):
    node_id: str
    name: str
    version_id: Annotated[str | None, Meta(description="The first version to hold the bad data")]
    source_id: Annotated[str | None, Meta(description="The dataset that it came from")]
    bad: bool
    since: Time
    until: Time | None
    certain: Annotated[bool, Meta(description="False if the write that ended it did not say that it replaced rows")]
    owners: list[str]


class ReachedExposure(Shape):
    id: str
    name: str
    type: str | None
    owners: list[str]


class ServiceReading(Shape):
    service_id: str
    node_id: str
    reads: int


class PlanStep(Shape):
    number: int
    action: Literal["repair", "rerun", "retest", "catch_up"]
    title: str
    state: StepState
    done_at: Time | None
    job_id: str | None
    dataset_ids: list[str]
    full_refresh: bool
    logical_dates: list[Time]
    note: str


class PlanCommand(Shape):
    command: str
    note: str
    steps: Annotated[list[int], Meta(description="The numbers of those that it does")]


class IncidentPlan(Shape):
    steps: list[PlanStep]
    commands: Annotated[list[PlanCommand], Meta(description="For the steps that are not done, in order")]


class TimelineEntry(Shape):
    time: Time
    text: str
    by: str | None = None


class IncidentDetail(IncidentSummary):
    at: Time
    datasets: Annotated[list[ReachedDataset], Meta(description="Each after the one that it got the data from")]
    waiting: Annotated[list[str], Meta(description="Dataset ids")]
    owners: list[str]
    exposures: list[ReachedExposure]
    services: list[ServiceReading]
    plan: IncidentPlan
    timeline: list[TimelineEntry]


class VersionVerdict(Shape):
    node_id: str
    verdict: Literal["bad", "normal"] | None
    incident_id: Annotated[str | None, Meta(description="The incident that a bad version is in")]
