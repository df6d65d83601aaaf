"""Carry partitions across a view or a stream, which is taken to keep each in its place.

That holds only where its readers name partitions as its input's writers do. Otherwise it passes on the whole table.
"""

from collections.abc import Sequence

from graphapp.store.datasets.binding import Binding, Read, bind
from graphapp.store.datasets.partitions import any_read, any_written, last_partitions_read
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History

# No partition has this key. Among those that a walk follows, it leaves out the readers of the whole table.
NAMED_READS_ONLY = frozenset({1})


def bind_carried(history: History, asked: Sequence[tuple[Read, frozenset[int]]]) -> list[list[Binding]]:
    """Upstream: bind each input of a view or stream for the partitions that the reader below named."""
    bound = bind(history, [read for read, _ in asked])
    narrower = {
        index: read._replace(partitions=wanted)
        for index, ((read, wanted), (whole, *_)) in enumerate(zip(asked, bound, strict=True))
        if wanted and not read.partitions and (whole.version.partitions or whole.version.passes_data_on)
    }
    for index, bindings in zip(narrower, bind(history, list(narrower.values())), strict=True):
        if all(version.partitions or version.passes_data_on for version, _, _ in bindings):
            bound[index] = bindings
    return bound


def partitions_passed(
    history: History, source: VersionFact, output: DatasetRef, followed: frozenset[int]
) -> frozenset[int] | None:
    """Downstream: which of the source's partitions to follow from a view or stream. Empty is all, and None is none."""
    if not (followed and history.has.partition_reads):
        return None if followed >= NAMED_READS_ONLY else followed
    known = history.memo("partitions are named alike")
    key = (source.dataset, output, source.passes_data_on and followed)
    if key not in known:
        read = last_partitions_read(output.key)
        known[key] = not read or (
            any_read(output.key, followed) if source.passes_data_on else any_written(source.dataset.key, read)
        )
    return followed if known[key] else None if followed >= NAMED_READS_ONLY else frozenset()
