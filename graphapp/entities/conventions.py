"""Declarations, which say what entities a source's rows describe, and those that we ship."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from graphapp.entities.ids import EntityRef, join_id
from graphapp.events.otlp.span import text_of

SPANS, RUNS = "spans", "runs"


class Identified(NamedTuple):
    ref: EntityRef
    id_attrs: dict[str, str]
    scope: str
    descriptive: dict[str, Any]


class Declaration(Struct, frozen=True):
    entity_type: str
    id_columns: tuple[str, ...]
    source: str = ""  # all; or "spans", "runs", "spans:{namespace}" or "runs:{namespace}"
    id_qualifier: str | None = None
    superseded_by_columns: tuple[str, ...] = ()
    descriptive_columns: tuple[str, ...] = ()
    scope_columns: tuple[str, ...] = ()
    origin: Literal["convention", "declared"] = "declared"

    @property
    def deciding_columns(self) -> tuple[str, ...]:
        """Those that the id depends on."""
        return (*self.id_columns, *filter(None, [self.id_qualifier]), *self.superseded_by_columns)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.deciding_columns, *self.descriptive_columns, *self.scope_columns)

    def identify(self, value_of: Callable[[str], Any]) -> Identified | None:
        """The entity that a row describes, given the row's value for any column."""
        values = {column: text_of(value_of(column)) for column in self.id_columns}
        if not all(values.values()) or any(text_of(value_of(column)) for column in self.superseded_by_columns):
            return None
        entity_id = join_id(*values.values())
        if self.id_qualifier and (qualifier := text_of(value_of(self.id_qualifier))):
            entity_id, values = f"{join_id(qualifier)}/{entity_id}", {self.id_qualifier: qualifier, **values}
        scope = next(filter(None, (text_of(value_of(column)) for column in self.scope_columns)), "")
        described = {column: value for column in self.descriptive_columns if (value := value_of(column)) is not None}
        return Identified(EntityRef(self.entity_type, entity_id), values, scope, described)


def _shipped(entity_type: str, *id_columns: str, **more: Any) -> Declaration:
    return Declaration(entity_type, id_columns, SPANS, origin="convention", **more)


_ENVIRONMENT = ("deployment.environment.name", "deployment.environment")
_OF_SERVICE = {"id_qualifier": "service.namespace", "scope_columns": ("service.namespace", *_ENVIRONMENT)}
_OF_POD = {"scope_columns": ("k8s.namespace.name",)}
_IMAGE = ("container.name", "container.image.name")

SHIPPED = (
    _shipped("service", "service.name", descriptive_columns=("telemetry.sdk.language",), **_OF_SERVICE),
    _shipped(
        "service.instance",
        "service.name",
        "service.instance.id",
        descriptive_columns=("service.version",),
        **_OF_SERVICE,
    ),
    _shipped("host", "host.id", descriptive_columns=("host.name",)),
    _shipped("process", "host.id", "process.pid", descriptive_columns=("process.executable.name",)),
    _shipped("k8s.node", "k8s.node.name"),
    _shipped("k8s.pod", "k8s.pod.uid", descriptive_columns=("k8s.pod.name",), **_OF_POD),
    _shipped("k8s.container", "k8s.pod.uid", "k8s.container.name", descriptive_columns=_IMAGE, **_OF_POD),
    _shipped("container", "container.id", superseded_by_columns=("k8s.container.name",), descriptive_columns=_IMAGE),
)

# Each holds wherever one span describes both of its ends.
SAME_ROW_EDGES = (
    ("service.instance", "part_of", "service"),
    *((part, "runs_on", place) for part in ("service.instance", "process") for place in ("host", "k8s.pod")),
    ("k8s.pod", "runs_on", "k8s.node"),
    ("k8s.pod", "contains", "k8s.container"),
    ("k8s.pod", "contains", "container"),
)
