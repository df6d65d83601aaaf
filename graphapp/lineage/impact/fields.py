"""Which columns of an output the bad data reaches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.columns.hops import ColumnWalkState, Hops
from graphapp.lineage.columns.mappings import mappings_of, paths_from
from graphapp.lineage.impact.findings import Fields
from graphapp.store.facts import AccessFact, Edge, RunFact
from graphapp.store.history import History


class Fed(NamedTuple):
    fields: Fields  # empty if none is
    mapped: bool = True  # that is sure of some
    reported: bool = True  # and the run said so itself, where otherwise only its SQL does


def fields_reached(history: History, output: AccessFact | None, tainted: Iterable[tuple[int, Fields]]) -> Fed:
    """The output's columns that tainted inputs feed."""
    columns: set[tuple[int, str]] = set()
    for dataset, fields in tainted:
        if fields is None:
            return Fed(None)
        columns.update((dataset, field) for field in fields)
    if output is None or (mapping := mappings_of(history, [output]).get(output)) is None:
        return Fed(None, mapped=False, reported=False)
    paths = list(paths_from(history, output, mapping, columns))
    fed = frozenset(path.output for path in paths)
    sure = [path.link for path in paths if not path.link.doubt]
    reported = not paths or any(not link.derived for link in sure)
    return Fed(None if ANY in fed else fed, not paths or bool(sure), reported)


def load_mappings_ahead(history: History, run_rows: Iterable[int]) -> None:
    """For all the runs of one hop at once, so that `fields_reached` then needs no query."""
    mappings_of(history, (access for some in history.accesses(run_rows).values() for access in some))


class Mapped(NamedTuple):
    source: int  # the position of the place that it was reached from
    run: RunFact
    output: ColumnWalkState
    edge: Edge
    fields: Fields


def reached_by_mappings_alone(
    history: History, tainted: Sequence[tuple[ColumnWalkState, Fields]], found: list[Hops]
) -> Iterator[Mapped]:
    """The outputs of runs that do not list a dataset as an input, but name it in their column lineage."""
    accesses = history.accesses({hop.run.row for hops in found for hop in hops.found if hop.run})
    for position, ((place, fields), hops) in enumerate(zip(tainted, found, strict=True)):
        for hop in hops.found:
            own = accesses[hop.run.row] if hop.run else []
            if not hop.run or any(access.dataset == place.dataset and not access.writes for access in own):
                continue
            for output, edge in (end for ends in hop.ends.values() for end in ends):
                write = next(access for access in own if access.writes and access.dataset == output.dataset)
                fed = None if fields is None else fields_reached(history, write, [(place.dataset.key, fields)]).fields
                if fed != frozenset():
                    yield Mapped(position, hop.run, output, edge, fed)
