"""Which columns of an output the bad data reaches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphapp.lineage.columns.hops import ColumnView, ColumnWalkState
from graphapp.lineage.columns.mappings import fed_fields
from graphapp.lineage.impact.findings import Fields
from graphapp.store.facts import AccessFact, Edge, RunFact
from graphapp.store.history import History


def fields_reached(
    history: History, output: AccessFact | None, tainted: Iterable[tuple[int, Fields]]
) -> tuple[Fields, bool]:
    """The output's columns that tainted inputs feed, and whether the run said so. Empty if they feed none."""
    columns: set[tuple[int, str]] = set()
    for dataset, fields in tainted:
        if fields is None:
            return None, True
        columns.update((dataset, field) for field in fields)
    fed = fed_fields(history, output, columns) if output else None
    return fed, fed is not None


class Mapped(NamedTuple):
    source: int  # the position of the place that it was reached from
    run: RunFact
    output: ColumnWalkState
    edge: Edge
    fields: Fields


def reached_by_mappings_alone(
    history: History, view: ColumnView, tainted: Sequence[tuple[ColumnWalkState, Fields]], limit: int
) -> Iterator[Mapped]:
    """The outputs of runs that do not list a dataset as an input, but name it in their column lineage."""
    found = view.hops([place for place, _ in tainted], "downstream", limit)
    accesses = history.accesses({hop.run.row for hops in found for hop in hops.found if hop.run})
    for position, ((place, fields), hops) in enumerate(zip(tainted, found, strict=True)):
        for hop in hops.found:
            own = accesses[hop.run.row] if hop.run else []
            if not hop.run or any(access.dataset == place.dataset and not access.writes for access in own):
                continue
            used = hop.mapping.inputs[place.dataset.key].all if fields is None else fields
            for output, edge in (end for ends in hop.ends.values() for end in ends):
                write = next(access for access in own if access.writes and access.dataset == output.dataset)
                if fed := fed_fields(history, write, [(place.dataset.key, field) for field in used]):
                    yield Mapped(position, hop.run, output, edge, None if fields is None else fed)
