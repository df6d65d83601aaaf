"""Insert and delete dataset versions, and find the reports that the versions with no run are made from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from graphapp.events.write_modes import Mode
from graphapp.models.db import bulk, sql
from graphapp.util.ids import Name

_OF_LABEL = "WHERE t.dataset_id = p.dataset AND t.label_key = p.label"
_AT_TIME = "WHERE t.dataset_id = p.dataset AND t.time = p.time"


class Label(NamedTuple):
    """A `version` facet's value in one dataset."""

    dataset: int
    key: int


class Drop(NamedTuple):
    """A dataset event's DROP."""

    dataset: int
    time: int


class VersionRow(Struct, gc=False):
    dataset_id: int
    name_id: int
    uuid: bytes
    time: int
    tiebreak: bytes
    run_id: int | None = None
    label: str | None = None
    label_key: int | None = None
    schema_id: int | None = None
    schema_shape: int | None = None
    row_count: int | None = None
    dropped: bool = False
    is_view: bool = False
    is_stream: bool = False
    merged: bool = False
    mode: int = int(Mode.UNKNOWN)
    partitions: str | None = None
    unconfirmed: bool | None = None
    byte_count: int | None = None


class LabelReport(NamedTuple):
    """A read or a dataset event that gave a label. Only a dataset event says more of the version."""

    by_reader: bool
    time: int
    label: str
    schema_id: int | None = None
    schema_shape: int | None = None
    row_count: int | None = None


class ReportedName(NamedTuple):
    name: Name
    partition: str | None  # if it is a dated path


def add_versions(rows: Iterable[VersionRow]) -> None:
    bulk.insert_structs("graphapp_version", VersionRow, rows)


def _delete(rows: Iterable[int]) -> None:
    sql.execute_in("DELETE FROM graphapp_version WHERE id IN ({keys})", rows)


def take_labelled(labels: Iterable[tuple[int, Label]]) -> list[VersionRow]:
    """Delete and return the versions of these run rows that have these labels."""
    columns = ", ".join(f"t.{column}" for column in ("id", *VersionRow.__struct_fields__))
    probes = [(run, *label) for run, label in labels]
    found = sql.probe_rows(
        "run, dataset, label", probes, "graphapp_version", columns, f"{_OF_LABEL} AND t.run_id + 0 = p.run"
    )
    versions = {row: VersionRow(*values) for rows in found for row, *values in rows}
    _delete(versions)
    return list(versions.values())


def delete_unlabelled(outputs: Sequence[tuple[int, int]]) -> None:
    """Delete the version with no label that each stream has, by its run row and the key of an output."""
    # It dates from the first event, so the index gives it first.
    first = "WHERE t.run_id = p.run AND t.name_id = p.name AND t.label IS NULL ORDER BY t.time LIMIT 1"
    _delete(row for rows in sql.probe_rows("run, name", outputs, "graphapp_version", "t.id", first) for (row,) in rows)


def external_versions(datasets: Iterable[int]) -> tuple[set[Label], set[Drop]]:
    """What the versions that no run wrote stand for."""
    select = "SELECT dataset_id, label_key, time FROM graphapp_version WHERE dataset_id IN ({keys}) AND run_id IS NULL"
    rows = sql.fetch_in(select, datasets)
    labels = {Label(dataset, key) for dataset, key, _ in rows if key is not None}
    return labels, {Drop(dataset, time) for dataset, key, time in rows if key is None}


def merge_unconfirmed(labels: Sequence[Label]) -> None:
    """A write that gives no sign but its label made no version, if an earlier run wrote that label."""
    unconfirmed = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.id", f"{_OF_LABEL} AND t.unconfirmed")
    sql.execute_in(
        "UPDATE graphapp_version AS t SET merged = EXISTS (SELECT 1 FROM graphapp_version v "
        "WHERE v.dataset_id = t.dataset_id AND v.label_key = t.label_key AND v.time < t.time "
        "AND v.run_id + 0 IS NOT NULL AND (v.unconfirmed OR NOT v.merged)) WHERE t.id IN ({keys})",
        [row for rows in unconfirmed for (row,) in rows],
    )


def delete_external_labels(labels: Sequence[Label]) -> dict[Label, set[int]]:
    """Delete the versions with these labels that no run wrote. Returns the rows of the runs that did write each."""
    stored = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.id, t.run_id, t.merged", _OF_LABEL)
    _delete(row for rows in stored for row, run, _ in rows if run is None)
    return {
        label: {run for _, run, merged in rows if run is not None and not merged}
        for label, rows in zip(labels, stored, strict=True)
    }


def delete_external_drops(drops: Sequence[Drop]) -> None:
    unwritten = f"{_AT_TIME} AND t.run_id + 0 IS NULL AND t.dropped"
    stored = sql.probe_rows("dataset, time", drops, "graphapp_version", "t.id", unwritten)
    _delete(row for rows in stored for (row,) in rows)


def names_dropped(drops: Sequence[Drop]) -> dict[Drop, set[ReportedName]]:
    found = sql.probe_rows("dataset, time", drops, "graphapp_observation", "t.name_id", f"{_AT_TIME} AND t.dropped")
    return dict(zip(drops, _names(found), strict=True))


def paths_labelled(labels: Sequence[Label]) -> dict[Label, dict[Name, str]]:
    """The dated paths that a read or a dataset event gave each label, with their partitions."""
    partitioned = f"{_OF_LABEL} AND t.partitions IS NOT NULL"
    read = sql.probe_rows("dataset, label", labels, "graphapp_access", "t.name_id", partitioned)
    observed = sql.probe_rows("dataset, label", labels, "graphapp_observation", "t.name_id", _OF_LABEL)
    found = _names([some + more for some, more in zip(read, observed, strict=True)])
    return {
        label: {name: partition for name, partition in names if partition}
        for label, names in zip(labels, found, strict=True)
    }


def _names(found: list[list[sql.Row]]) -> list[set[ReportedName]]:
    select = "SELECT namespace, name, id, partition_text FROM graphapp_dataset WHERE id IN ({keys})"
    names = {
        key: ReportedName(Name(namespace, name, key), partition)
        for namespace, name, key, partition in sql.fetch_in(select, {key for rows in found for (key,) in rows})
    }
    return [{names[key] for (key,) in rows} for rows in found]


def first_reports(asked: Sequence[tuple[Label, Name]]) -> list[list[LabelReport]]:
    """For each label under each name: the first dataset event and the first read, both dated and undated."""
    probes = [(name.key, label.key) for label, name in asked]
    reports: list[list[LabelReport]] = [[] for _ in asked]
    for table, columns, order in (
        ("graphapp_observation", "t.time, t.label, t.schema_id, t.schema_shape, t.row_count", "t.time, t.digest"),
        ("graphapp_access", "t.time, t.label", "t.time"),
    ):
        for dated in ("t.time <> 0", "t.time = 0"):
            clauses = f"WHERE t.name_id = p.name AND t.label_key = p.label AND {dated} ORDER BY {order} LIMIT 1"
            for found, rows in zip(
                reports, sql.probe_rows("name, label", probes, table, columns, clauses), strict=True
            ):
                found += [LabelReport(table == "graphapp_access", *row) for row in rows]
    return reports


def read_times(readers: Mapping[Label, int]) -> dict[Label, int | None]:
    """When the run with this row read each label, if it did."""
    starts = sql.probe_values(
        "dataset, label, run",
        [(*label, run) for label, run in readers.items()],
        f"SELECT MIN(t.time) FROM graphapp_access t {_OF_LABEL} AND t.run_id = p.run",
    )
    return dict(zip(readers, starts, strict=True))
