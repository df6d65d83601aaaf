"""The versions that no run wrote: a label that only readers or dataset events report, and a dataset event's DROP."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.events.write_modes import Mode, pack_partitions
from graphapp.ingest.versions import VersionRow, tiebreak
from graphapp.models.db import bulk, sql
from graphapp.util.ids import Name, dropped_version_id, labelled_version_id

_MEASURES = "t.schema_id, t.schema_shape, t.row_count"
_Paths = dict[tuple[int, int], dict[Name, str]]  # by dataset and label, the dated paths that have it, with partitions


class _Claim(NamedTuple):
    """The first report of a label under one name. A dataset event's date comes before a reader's."""

    by_reader: bool
    undated: bool
    time: int
    name: Name
    label: str
    measures: tuple[int | None, ...]


@dataclass
class Unsettled:
    """What a batch has touched. Settling it works out those versions again from what is now stored."""

    labels: set[tuple[int, int]] = field(default_factory=set)  # dataset, label key
    drops: set[tuple[int, int]] = field(default_factory=set)  # dataset, time

    def add_datasets(self, datasets: set[int]) -> None:
        select = "SELECT dataset_id, label_key, time FROM graphapp_version WHERE dataset_id IN ({keys})"
        for dataset, label_key, time in sql.fetch_in(f"{select} AND run_id IS NULL", datasets):
            if label_key is None:
                self.drops.add((dataset, time))
            else:
                self.labels.add((dataset, label_key))

    def settle(self) -> None:
        names: dict[int, list[Name]] = defaultdict(list)
        folded: set[int] = set()  # the datasets that hold dated paths, which are too many to ask about one by one
        select = (
            "SELECT d.shown_as_id, EXISTS (SELECT 1 FROM graphapp_dataset f WHERE f.base_id = d.id), "
            "d.namespace, d.name, d.id FROM graphapp_dataset d WHERE d.shown_as_id IN ({keys}) AND d.base_id IS NULL"
        )
        for dataset, is_base, *name in sql.fetch_in(select, {dataset for dataset, _ in self.labels}):
            names[dataset].append(Name(*name))
            folded.update([dataset] if is_base else [])
        paths = _labelled_paths([label for label in self.labels if label[0] in folded])
        rows = _settle_labels(list(self.labels), names, paths) + _settle_drops(list(self.drops))
        bulk.insert("graphapp_version", VersionRow._fields, rows)


def _partitions_by_name(name_keys: set[int]) -> dict[int, tuple[Name, str | None]]:
    select = "SELECT namespace, name, id, partition_text FROM graphapp_dataset WHERE id IN ({keys})"
    return {row[2]: (Name(*row[:3]), row[3]) for row in sql.fetch_in(select, name_keys)}


def _packed(partitions: list[str | None]) -> str | None:
    """A name that is no dated path stands for the whole dataset."""
    return pack_partitions({"subset": sorted(set(filter(None, partitions)))}) if all(partitions) else None


def _labelled_paths(labels: list[tuple[int, int]]) -> _Paths:
    of_label = "WHERE t.dataset_id = p.dataset AND t.label_key = p.label"
    read = sql.probe_rows(
        "dataset, label", labels, "graphapp_access", "t.name_id", f"{of_label} AND t.partitions IS NOT NULL"
    )
    observed = sql.probe_rows("dataset, label", labels, "graphapp_observation", "t.name_id", of_label)
    names = _partitions_by_name({key for rows in (*read, *observed) for (key,) in rows})
    return {
        label: {name: partition for (key,) in (*reads, *seen) for name, partition in [names[key]] if partition}
        for label, reads, seen in zip(labels, read, observed, strict=True)
    }


def _settle_labels(labels: list[tuple[int, int]], names: dict[int, list[Name]], paths: _Paths) -> list[VersionRow]:
    stored = sql.probe_rows(
        "dataset, label",
        labels,
        "graphapp_version",
        "t.id, t.run_id, t.merged",
        "WHERE t.dataset_id = p.dataset AND t.label_key = p.label",
    )
    outdated = [row for rows in stored for row, run, _ in rows if run is None]
    sql.execute_in("DELETE FROM graphapp_version WHERE id IN ({keys})", outdated)
    writers = {
        label: {run for _, run, merged in rows if run is not None and not merged}
        for label, rows in zip(labels, stored, strict=True)
    }
    own_reads = _own_reads({label: min(runs) for label, runs in writers.items() if len(runs) == 1})
    versions = []
    for (dataset, label_key), claims in _claims(labels, names, paths).items():
        first = min(claims, key=lambda claim: claim[:4])
        written = bool(writers[dataset, label_key])
        # A run never reads its own version, so its read of the label that it alone wrote needs another.
        own_read = own_reads.get((dataset, label_key))
        time = first.time if own_read is None else own_read
        schema, schema_shape, row_count = first.measures or (None, None, None)
        versions += [
            VersionRow(
                dataset_id=dataset,
                name_id=name.key,
                uuid=labelled_version_id(name, first.label),
                time=time,
                tiebreak=tiebreak(None, "", first.label),
                label=first.label,
                label_key=label_key,
                schema_id=schema,
                schema_shape=schema_shape,
                row_count=row_count,
                merged=position > 0 or (written and own_read is None),
                partitions=_packed([paths.get((dataset, label_key), {}).get(claim.name) for claim in claims]),
            )
            for position, name in enumerate(sorted({claim.name for claim in claims}))
        ]
    return versions


def _claims(
    labels: list[tuple[int, int]], names: dict[int, list[Name]], paths: _Paths
) -> dict[tuple[int, int], list[_Claim]]:
    asked = [(*label, name) for label in labels for name in (*names[label[0]], *paths.get(label, ()))]
    probes = [(name.key, label_key) for _, label_key, name in asked]
    claims: dict[tuple[int, int], list[_Claim]] = defaultdict(list)
    for table, by_reader in (("graphapp_observation", False), ("graphapp_access", True)):
        columns = "t.time, t.label" if by_reader else f"t.time, t.label, {_MEASURES}"
        order = "t.time" if by_reader else "t.time, t.digest"
        for dated in ("t.time <> 0", "t.time = 0"):
            clauses = f"WHERE t.name_id = p.name AND t.label_key = p.label AND {dated} ORDER BY {order} LIMIT 1"
            found = sql.probe_rows("name, label", probes, table, columns, clauses)
            for (dataset, label_key, name), rows in zip(asked, found, strict=True):
                for time, label, *measures in rows:
                    claims[dataset, label_key].append(_Claim(by_reader, not time, time, name, label, tuple(measures)))
    return claims


def _own_reads(sole_writers: dict[tuple[int, int], int]) -> dict[tuple[int, int], int | None]:
    starts = sql.probe_values(
        "dataset, label, run",
        [(*label, run) for label, run in sole_writers.items()],
        "SELECT MIN(t.time) FROM graphapp_access t "
        "WHERE t.run_id = p.run AND t.dataset_id = p.dataset AND t.label_key = p.label",
    )
    return dict(zip(sole_writers, starts, strict=True))


def _settle_drops(drops: list[tuple[int, int]]) -> list[VersionRow]:
    at_that_time = "WHERE t.dataset_id = p.dataset AND t.time = p.time"
    stored = sql.probe_rows(
        "dataset, time", drops, "graphapp_version", "t.id", f"{at_that_time} AND t.run_id + 0 IS NULL AND t.dropped"
    )
    sql.execute_in("DELETE FROM graphapp_version WHERE id IN ({keys})", [row for rows in stored for (row,) in rows])
    observed = sql.probe_rows(
        "dataset, time", drops, "graphapp_observation", "t.name_id", f"{at_that_time} AND t.dropped"
    )
    names = _partitions_by_name({key for rows in observed for (key,) in rows})
    order = tiebreak(None, "", None) + b"\xff"
    return [
        VersionRow(
            dataset,
            name.key,
            dropped_version_id(name, time),
            time,
            order,
            dropped=True,
            merged=position > 0,
            mode=int(Mode.REPLACES),
            partitions=_packed([names[key][1] for (key,) in rows]),
        )
        for (dataset, time), rows in zip(drops, observed, strict=True)
        for position, name in enumerate(sorted({names[key][0] for (key,) in rows}))
    ]
