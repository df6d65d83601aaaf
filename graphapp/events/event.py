"""An OpenLineage event, as far as we interpret it."""

from enum import Enum, IntEnum
from typing import Any, Final

from msgspec import Struct

from graphapp.util.ids import Name

SCHEMA_DEFINITIONS = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
FACET_GROUPS = ("facets", "inputFacets", "outputFacets")
STUB_FACET = "lineageViewer_stub"  # see graphapp.events.facets.stub


class Kind(IntEnum):
    """A run event's type, or the kind of any other event. The numbers are stored."""

    UNTYPED = 0
    OTHER = 1
    START = 2
    RUNNING = 3
    # Among terminal types, the higher outranks the lower.
    COMPLETE = 4
    ABORT = 5
    FAIL = 6
    JOB = 7
    DATASET = 8


TERMINAL = frozenset({Kind.COMPLETE, Kind.ABORT, Kind.FAIL})
EVENT_TYPES = {kind.name: kind for kind in Kind if Kind.UNTYPED < kind < Kind.JOB}
_TIE_RANK = {kind: min(kind, Kind.COMPLETE) for kind in Kind}


class _Deleted(Enum):
    """An enum, so that it stays itself when an event passes between processes."""

    DELETED = 1


DELETED: Final[Any] = _Deleted.DELETED  # the meaning of a facet with `_deleted`

Facets = dict[str, Any]


class Remark(Struct, frozen=True, gc=False):
    """A warning about an accepted event."""

    field: str
    reason: str


class Mention(Struct, gc=False):
    """A dataset as one event names it. `known` holds the meaning of each facet that we interpret."""

    name: Name
    known: dict[str, Any]
    facets: Facets | None = None
    io_facets: Facets | None = None  # inputFacets or outputFacets


class Event(Struct, gc=False):
    """The facets as sent are kept only on request: a batch of them would be most of an import's memory."""

    data: bytes
    slim: bytes | None  # the event without its huge facets, if it has any
    digest: bytes
    kind: Kind
    time: int
    run_id: str = ""
    job: Name | None = None
    run_known: dict[str, Any] = {}
    job_known: dict[str, Any] = {}
    run_facets: Facets | None = None
    job_facets: Facets | None = None
    inputs: list[Mention] = []
    outputs: list[Mention] = []  # a dataset event's dataset stands here
    remarks: list[Remark] = []
    row: int = 0  # its row in the log, once it has one

    def precedence(self) -> tuple[int, int, bytes]:
        """The total order in which a later event's facet replaces an earlier one's."""
        stub = self.run_known.get(STUB_FACET, DELETED)
        return self.time, _TIE_RANK[self.kind], self.digest if stub is DELETED else stub.digest
