"""The facts that graphs are made of. Times are microseconds since the Unix epoch, and 0 means undated."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from graphapp.util.ids import id_text

REF_COLUMNS = ("id", "namespace", "name", "shares_id")  # of the tables of names, for DatasetRef and JobRef

RunState = Literal["NEW", "RUNNING", "COMPLETED", "FAILED", "ABORTED"]
STATES_BY_CONCERN: tuple[RunState, ...] = ("FAILED", "ABORTED", "RUNNING", "NEW", "COMPLETED")


class DatasetRef(Struct, frozen=True, gc=False, cache_hash=True):
    """A dataset under the name that it is shown by."""

    key: int
    namespace: str
    name: str
    shares_id: bool = False  # its plain id is another dataset's too
    id: str = ""  # made from the above, and kept because walks sort and look up by it

    def __post_init__(self) -> None:
        force_setattr(self, "id", f"dataset:{id_text(self.namespace, self.name, self.shares_id)}")


class JobRef(Struct, frozen=True, gc=False, cache_hash=True):
    key: int
    namespace: str
    name: str
    shares_id: bool = False

    @property
    def id(self) -> str:
        return f"job:{id_text(self.namespace, self.name, self.shares_id)}"


class VersionFact(Struct, frozen=True, gc=False, cache_hash=True):
    dataset: DatasetRef
    uuid: str
    time: int | None = None  # None for the initial version
    tiebreak: bytes = b""
    row: int = 0
    name_key: int = 0  # the name that its writer used
    run_row: int | None = None
    label: str | None = None
    dropped: bool = False
    is_view: bool = False
    is_stream: bool = False
    schema_key: int | None = None
    row_count: int | None = None
    mode: int = 0  # graphapp.events.write_modes.Mode
    partitions: frozenset[int] = frozenset()  # the keys of those that its write named

    @property
    def id(self) -> str:
        return f"{self.dataset.id}@{self.uuid}"

    @property
    def passes_data_on(self) -> bool:
        """A view or a stream holds nothing of its own: a reader gets what its inputs have at that moment."""
        return self.is_view or self.is_stream

    @property
    def position(self) -> tuple[bool, int, bytes]:
        """Sorts a dataset's versions, oldest first."""
        return self.time is not None, self.time or 0, self.tiebreak


class RunFact(Struct, frozen=True, gc=False):
    """One job's part in a run id. Nearly every run id has just one."""

    row: int
    run_id: str
    job: JobRef
    state: RunState
    start: int
    end: int | None
    until: int  # the end, or the latest event while it is open
    first_event: int
    last_event: int
    completed: bool  # some attempt completed, though a later one may have failed
    streaming: bool
    placeholder: bool  # a parent that has not reported
    has_inputs: bool
    has_outputs: bool
    attempts: tuple[tuple[RunState, int, int | None], ...]  # state, start and end of each
    parent_run_id: str | None
    parent_job: JobRef | None
    nominal_start: int | None
    nominal_end: int | None
    job_version: str | None
    sql_key: int | None
    error_key: int | None
    details: dict[str, Any]  # integration, jobType, processingType, description, location, owners
    commit_seq: int | None = None  # skade's commit number
    shares_id: bool = False  # with a run in another namespace

    @property
    def id(self) -> str:
        return f"run:{self.run_id}@{self.job.namespace}" if self.shares_id else f"run:{self.run_id}"

    @property
    def pruned(self) -> bool:
        """Only stubs are left of it, which hold its versions and none of its reads."""
        return "pruned" in self.details

    @property
    def instance(self) -> str | None:
        """Which of its job's parallel runs it is, such as the index of a mapped task."""
        return self.details.get("instance")

    @property
    def names_data(self) -> bool:
        return self.has_inputs or self.has_outputs

    def state_at(self, at: int | None) -> RunState:
        if at is None or at >= self.last_event:
            return self.state
        begun = [attempt for attempt in self.attempts if attempt[1] <= at] or [self.attempts[0]]
        state, _, end = begun[-1]
        return state if end is None or end <= at else "RUNNING"


class AccessFact(Struct, frozen=True, gc=False):
    """One input or output of a run, with what the run reported about it."""

    dataset: DatasetRef
    run_row: int
    writes: bool
    name_key: int
    time: int
    until: int
    label: str | None
    schema_key: int | None
    tests_key: int | None
    details_key: int | None
    row_count: int | None
    column_lineage_key: int | None
    sources: frozenset[int] | None = None  # for an output with exact edges, the keys of the datasets that feed it
    partitions: frozenset[int] = frozenset()


def add_sources(
    by_output: dict[DatasetRef, frozenset[int] | None], output: DatasetRef, sources: frozenset[int] | None
) -> None:
    """A run can write one dataset under several names. None means that every input feeds it."""
    others = by_output.get(output, sources)
    by_output[output] = None if others is None or sources is None else others | sources


# Why a read binds to its version. An edge from an earlier load to the version that holds it has `held`.
Reason = Literal["label", "current", "overtaken", "landed", "initial", "carried", "held"]


class Edge(Struct, frozen=True, gc=False):
    provenance: Literal["reported", "inferred"] | None = None  # on reads
    confidence: float | None = None
    reason: Reason | None = None
    earlier_run: bool = False  # time view: kept from the run that made a dataset's current version
    run_count: int | None = None  # range view
    certain: bool = True  # false for an earlier load that only a write of unknown mode may have kept
