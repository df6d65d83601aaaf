"""Which version did a run read? It is worked out when asked, so it is right however late an event arrives."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.events.ids import key_of
from graphapp.lineage.facts import AccessFact, DatasetRef, VersionFact
from graphapp.lineage.graph import Edge
from graphapp.lineage.history import History
from graphapp.lineage.versions import NEWEST, OF_DATASET, OLDEST, initial_versions, probe_version
from graphapp.models import sql

BY_LABEL = Edge("reported", 1, "label")
CURRENT = Edge("inferred", 0.9, "current")
CARRIED = Edge("inferred", 0.9, "carried")
OVERTAKEN = Edge("inferred", 0.5, "overtaken")
LANDED = Edge("inferred", 0.5, "landed")
INITIAL = Edge("inferred", 0.9, "initial")

_PROBE = "dataset, own, since, till, label"
_NOT_OWN = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own"
_DURING = f"{_NOT_OWN} AND t.time > p.since AND t.time <= p.till"


class Read(NamedTuple):
    dataset: DatasetRef
    run_row: int
    start: int
    end: int
    label: str | None = None
    carried: bool = False  # a view or stream passing data on at an instant, not reading it during its own run

    @classmethod
    def of(cls, access: AccessFact) -> "Read":
        return cls(access.dataset, access.run_row, access.time, access.until, access.label)


class Binding(NamedTuple):
    version: VersionFact
    edge: Edge


def bind(history: History, reads: Sequence[Read]) -> list[Binding]:
    """The first rule that applies decides. A run never reads a version of its own."""
    bound: dict[Read, Binding] = {}
    distinct = list(dict.fromkeys(reads))

    def settle(candidates: list[Read], clauses: str, edge: Edge) -> list[Read]:
        open_reads = [read for read in candidates if read not in bound]
        versions = probe_version(history, _PROBE, [_probe(read) for read in open_reads], clauses)
        found = {read: Binding(version, edge) for read, version in zip(open_reads, versions, strict=True) if version}
        bound.update(found)
        return list(found)

    labelled = [read for read in distinct if read.label]
    settle(labelled, f"{_NOT_OWN} AND t.label_key = p.label AND t.time <= p.till {NEWEST}", BY_LABEL)
    settle(labelled, f"{_NOT_OWN} AND t.label_key = p.label {OLDEST}", BY_LABEL)

    current = settle(distinct, f"{_NOT_OWN} AND t.time <= p.since {NEWEST}", CURRENT)
    landed = f"SELECT 1 FROM graphapp_version t {_DURING} LIMIT 1"
    for read, overtaken in zip(current, sql.probe_values(_PROBE, list(map(_probe, current)), landed), strict=True):
        if overtaken or read.carried:
            bound[read] = Binding(bound[read].version, OVERTAKEN if overtaken else CARRIED)

    settle([read for read in distinct if not read.carried], f"{_DURING} {OLDEST}", LANDED)
    initial = initial_versions(history, [read.dataset for read in distinct if read not in bound])
    return [bound.get(read) or Binding(initial[read.dataset.key], INITIAL) for read in reads]


def _probe(read: Read) -> tuple[int, ...]:
    return read.dataset.key, read.run_row, read.start, read.end, key_of(read.label) if read.label else 0
