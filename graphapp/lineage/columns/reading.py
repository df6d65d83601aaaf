"""Bind the datasets that a mapping names, whether or not its run listed them as inputs."""

from collections.abc import Sequence

from graphapp.lineage.graph.carried_partitions import bind_carried
from graphapp.lineage.graph.run_edges import RunPath
from graphapp.store.datasets.binding import Binding, Read
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History


def bind_sources(history: History, asked: Sequence[tuple[RunPath, DatasetRef]]) -> list[list[Binding]]:
    """For each way through a run and one of its sources, the versions that the run took."""
    runs = history.runs(run_path.run_row for run_path, _ in asked)
    listed: dict[tuple[int, DatasetRef], list[Read]] = {}
    for row, accesses in history.accesses(runs).items():
        for access in accesses:
            if not access.writes:
                listed.setdefault((row, access.dataset), []).append(Read.of(access))

    def reads_of(run_path: RunPath, dataset: DatasetRef) -> list[Read]:
        run = runs[run_path.run_row]
        reads = listed.get((run.row, dataset)) or [Read(dataset, run.row, run.start, run.until)]
        if run_path.window is None:
            return reads
        start, end = run_path.window
        return [
            read._replace(start=start, end=end, label=read.label if run_path.by_label else None, carried=True)
            for read in reads
        ]

    reads = [reads_of(run_path, dataset) for run_path, dataset in asked]
    carried = [run_path.partitions if run_path.window else frozenset() for run_path, _ in asked]
    bound = iter(
        bind_carried(history, [(read, only) for some, only in zip(reads, carried, strict=True) for read in some])
    )
    return [[binding for _ in some for binding in next(bound)] for some in reads]
