"""Make a run's dated paths look like partitions of one dataset, as a `subset` facet would have named them."""

from collections import defaultdict
from typing import Any

from graphapp.events.facets.metrics import Statistics
from graphapp.ingest.fold.contents import is_dropped
from graphapp.ingest.fold.folding import FoldedRun
from graphapp.store.writes.groups import NameGroups
from graphapp.util.ids import Name

_Known = dict[str, Any]


def name_partitions(parts: list[FoldedRun], names: NameGroups) -> None:
    """Give the parts of one run id their `subset` facets. It changes their inputs, so take job versions first."""
    written: dict[int, list[tuple[Name, _Known]]] = defaultdict(list)
    for part in parts:
        for name, known in (*part.merged.inputs.items(), *part.merged.outputs.items()):
            if name.key in names.paths:
                known["subset"] = (names.paths[name.key].partition,)
        _gather_reads(part.merged.inputs, names)
        if part.completed and not part.streaming:
            for name, known in part.merged.outputs.items():
                written[names.groups[name.key]].append((name, known))
    for outputs in written.values():
        if any(name.key in names.paths for name, _ in outputs):
            _gather_writes(outputs, names)


def _gather_reads(inputs: dict[Name, _Known], names: NameGroups) -> None:
    """The days of one base become one read, under the first name. A label holds for its own path alone."""
    days: dict[int, list[Name]] = defaultdict(list)
    for name in sorted(name for name, known in inputs.items() if name.key in names.paths and "version" not in known):
        days[names.paths[name.key].base].append(name)
    for paths in days.values():
        reads = [inputs.pop(name) for name in paths]
        inputs[paths[0]] = gathered = {facet: meaning for known in reads for facet, meaning in known.items()}
        _add_up(gathered, reads, "inputStatistics")
        tests = [known["dataQualityAssertions"] for known in reads if "dataQualityAssertions" in known]
        if failed := [results for results in tests if results.failed]:
            gathered["dataQualityAssertions"] = failed[-1]


def _gather_writes(outputs: list[tuple[Name, _Known]], names: NameGroups) -> None:
    """A run makes one version of a dataset, that of the first name, and it must name every day that was written."""
    kept = [(name, known) for name, known in outputs if not (is_dropped(known) and known.get("subset"))] or outputs
    first = min(name for name, _ in kept)
    writes = [dict(known) for _, known in kept]
    only_days = all(name.key in names.paths for name, _ in kept)
    for name, known in kept:
        if name == first:
            _add_up(known, writes, "outputStatistics" if only_days else None)


def _add_up(total: _Known, each: list[_Known], counter: str | None) -> None:
    partitions = [known.get("subset") or () for known in each]
    total["subset"] = tuple(sorted({text for some in partitions for text in some})) if all(partitions) else ()
    if counter and len(each) > 1:
        counts = zip(*(known.get(counter) or Statistics() for known in each), strict=True)
        # Two names for one day may be one set of rows.
        total[counter] = Statistics(*map(_sum, counts)) if len(total["subset"]) == len(each) else None


def _sum(counts: tuple[int | None, ...]) -> int | None:
    total = sum(filter(None, counts))
    return total if None not in counts and total < 2**63 else None
