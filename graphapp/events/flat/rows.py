"""A flat row, and the rows of a run."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from graphapp.events.facets.reading import INT64
from graphapp.events.facets.skade import DEFAULT_OPERATION, EXTERNAL, SYSTEM_FACET, System, declared_operation
from graphapp.util.ids import Name


class FlatRow(TypedDict):
    """One input and one output of a commit. The integers fit 64 bits, with a sign."""

    event_id: str
    actor: str
    operation: str
    input_table: str | None
    input_snapshot: int | None
    output_table: str
    output_snapshot: int | None
    source_system: str | None
    source_instance: str | None
    target_system: str | None
    target_instance: str | None
    ts_micros: int
    commit_seq: int | None


COLUMNS = tuple(FlatRow.__annotations__)
INTEGER_COLUMNS = ("input_snapshot", "output_snapshot", "ts_micros", "commit_seq")

# Only the one spelling of each number: `007` and `7` are two versions, and must not come back as one.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class End(NamedTuple):
    """An input or an output."""

    namespace: str
    name: str
    label: str | None
    kept: System | None = None  # what an imported row said of its system

    def system(self, job_namespace: str) -> System:
        is_foreign = self.namespace != job_namespace
        kept = self.kept or System()
        instance = self.namespace if is_foreign else kept.instance
        return System(kept.system or (EXTERNAL if instance else None), instance)


def ends_of(datasets: dict[Name, dict[str, Any]]) -> list[End]:
    return [
        End(name.namespace, name.name, known.get("version"), known.get(SYSTEM_FACET))
        for name, known in datasets.items()
    ]


class RunSummary(NamedTuple):
    """As much of a run as its rows tell."""

    run_id: str
    job_namespace: str
    job_name: str
    description: str | None
    time: int
    commit_seq: int | None
    inputs: Sequence[End]
    outputs: Sequence[End]

    def rows(self) -> Iterator[FlatRow]:
        operation = declared_operation(self.description) or DEFAULT_OPERATION
        sources: Sequence[End | None] = self.inputs
        for source in sources or [None]:
            origin = source.system(self.job_namespace) if source else System()
            for output in self.outputs:
                target = output.system(self.job_namespace)
                yield FlatRow(
                    event_id=self.run_id,
                    actor=self.job_name,
                    operation=operation,
                    input_table=source.name if source else None,
                    input_snapshot=_snapshot(source.label) if source else None,
                    output_table=output.name,
                    output_snapshot=_snapshot(output.label),
                    source_system=origin.system,
                    source_instance=origin.instance,
                    target_system=target.system,
                    target_instance=target.instance,
                    ts_micros=self.time,
                    commit_seq=self.commit_seq,
                )


def _snapshot(label: str | None) -> int | None:
    return int(label) if label and _INTEGER.fullmatch(label) and int(label) in INT64 else None
