"""What other runs' events say of a run. It is stored with the run, and the fold takes it beside the run's events."""

import msgspec
from msgspec import Struct

from graphapp.events.facets.dataset import is_view
from graphapp.events.facts import Known, Merged
from graphapp.events.write_modes import Mode, batch_mode
from graphapp.util.ids import Name


class WriteBelow(Struct, array_like=True):
    """What a run's descendants, taken together, reported of writing one dataset."""

    replaces: bool
    has_sql: bool
    has_column_lineage: bool
    labels: list[str]


class Context(Struct, omit_defaults=True):
    reused_id: str | None = None  # the run id as sent, if several runs had it
    begins: int | None = None  # on the last of those runs, when its use of the id began
    skipped: bool = False  # by its parent's word
    used_below: list[int] = []  # the datasets that its completed descendants read or wrote
    written_below: dict[int, WriteBelow] = {}

    def encode(self) -> bytes | None:
        return None if self is NO_CONTEXT or self == NO_CONTEXT else msgspec.msgpack.encode(self)


NO_CONTEXT = Context()


def decode_context(data: bytes | None) -> Context:
    return msgspec.msgpack.decode(data, type=Context) if data else NO_CONTEXT


def summed_up(merged: Merged, context: Context, groups: dict[int, int]) -> set[Name]:
    """The outputs of which a parent says nothing that its descendants have not said."""
    if not {groups[name.key] for name in merged.inputs} <= set(context.used_below):
        return set()
    return {
        name
        for name, known in merged.outputs.items()
        if (below := context.written_below.get(groups[name.key])) and not _says_more(merged, known, below)
    }


def _says_more(merged: Merged, output: Known, below: WriteBelow) -> bool:
    return (
        is_view(output)
        or (batch_mode(merged, output) == Mode.REPLACES and not below.replaces)
        or ("sql" in merged.job and not below.has_sql)
        or ("columnLineage" in output and not below.has_column_lineage)
        or ("version" in output and output["version"] not in below.labels)
        or "dataQualityAssertions" in output
    )
