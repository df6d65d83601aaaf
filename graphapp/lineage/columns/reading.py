"""Bind the datasets that a mapping names, whether or not its run listed them as inputs."""

from collections.abc import Sequence

from graphapp.lineage.graph.carried_partitions import bind_carried
from graphapp.lineage.graph.run_edges import RunPath
from graphapp.store.datasets.binding import INITIAL, Binding, Read
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.ids import initial_version_id, name_of, uuid_text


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

    known = history.datasets(dataset.key for _, dataset in asked)
    reads = [reads_of(run_path, dataset) if dataset.key in known else [] for run_path, dataset in asked]
    carried = [run_path.partitions if run_path.window else frozenset() for run_path, _ in asked]
    bound = iter(
        bind_carried(history, [(read, only) for some, only in zip(reads, carried, strict=True) for read in some])
    )
    return [
        [binding for _ in some for binding in next(bound)] or [Binding(only_version(dataset), INITIAL)]
        for (_, dataset), some in zip(asked, reads, strict=True)
    ]


def only_version(dataset: DatasetRef) -> VersionFact:
    """The initial version of a dataset that only mappings name. Its id holds if events name the dataset later."""
    name = name_of(dataset.namespace, dataset.name)
    return VersionFact(dataset, uuid_text(initial_version_id(name)), name_key=name.key)
