"""The request and the reply of POST /check."""

from typing import Annotated, Literal

from msgspec import Meta

from graphapp.events.producers.dbt_manifest import Manifest
from graphapp.lineage.columns.comparing import Status
from graphapp.queries.shapes.common import Shape, Time


class CheckRequest(Shape, omit_defaults=True):
    """Either `manifest`, or `dataset` and `sql`."""

    manifest: Annotated[Manifest | None, Meta(description="A compiled dbt project's manifest.json")] = None
    dataset: Annotated[str | None, Meta(description="A plain dataset id, or a table's name")] = None
    sql: Annotated[str | None, Meta(description="The query or script that would build `dataset`")] = None
    dialect: Annotated[str | None, Meta(description="By default the manifest's, or that of the last run")] = None
    namespace: Annotated[str | None, Meta(description="Production's, where several have these tables")] = None
    map: Annotated[dict[str, str], Meta(description="Compiled databases or schemas, to production's")] = {}


class CheckedColumn(Shape):
    name: str
    change: Annotated[Status, Meta(description="`changed` is a change of its own logic")]
    type_before: str | None
    type_after: str | None


class CheckedModel(Shape):
    name: str
    node_id: Annotated[str | None, Meta(description="The dataset that it was compared with. Null for a new one")]
    change: Literal["changed", "added", "removed"]
    rows_changed: Annotated[bool, Meta(description="A join, filter or grouping differs, which bears on every column")]
    columns: list[CheckedColumn]


class CheckFinding(Shape):
    kind: Literal["job", "model", "test", "exposure", "service"]
    name: str
    node_id: Annotated[str | None, Meta(description="Of the job, exposure or service. Null if it has never run")]
    dataset_ids: Annotated[list[str], Meta(description="What a job writes, or what an exposure or service reads")]
    why: str
    columns: Annotated[list[str] | None, Meta(description="Those that change in value. Null means any")]
    owners: list[str]
    last_ran: Time | None


class CheckOwner(Shape):
    name: str
    concerns: Annotated[list[str], Meta(description="The names of its findings")]


class CheckReply(Shape):
    ok: Annotated[bool, Meta(description="Nothing is known to break")]
    compared: Annotated[int, Meta(description="How many models were compared")]
    models: Annotated[list[CheckedModel], Meta(description="Those that differ from production's")]
    breaks: list[CheckFinding]
    blocked: Annotated[list[CheckFinding], Meta(description="They depend on something that breaks")]
    changes: Annotated[list[CheckFinding], Meta(description="They would give other values")]
    unknown: list[CheckFinding]
    owners: list[CheckOwner]
    notices: Annotated[list[str], Meta(description="What was not checked")]
