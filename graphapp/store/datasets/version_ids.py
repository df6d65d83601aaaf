"""Find a version by what a user calls it: its UUID, a prefix of that, its label, or `latest`."""

import re
from collections.abc import Iterable

from graphapp.models.db import sql
from graphapp.store.datasets.versions import (
    NEWEST,
    OF_DATASET,
    OLDEST,
    VERSION_COLUMNS,
    current_versions,
    initial_versions,
    probe_version,
    versions_and_merged,
)
from graphapp.store.facts import DatasetRef, JobRef, VersionFact
from graphapp.store.former_ids import current_version_ids
from graphapp.store.history import History
from graphapp.store.runs.jobs import current_job_versions
from graphapp.util.ids import Name, initial_version_id, key_of, uuid_text

LATEST = "latest"
_MOST_MATCHES = 10
_UUID_PREFIX = re.compile(r"[0-9a-f]{8,32}")


def uuid_bounds(spelling: str) -> tuple[bytes, bytes] | None:
    digits = spelling.lower().replace("-", "")
    if not _UUID_PREFIX.fullmatch(digits):
        return None
    return bytes.fromhex(digits.ljust(32, "0")), bytes.fromhex(digits.ljust(32, "f"))


def find_versions(history: History, dataset: DatasetRef, spelling: str, at: int | None = None) -> list[VersionFact]:
    """Every version that the spelling can mean. Of several with one label, it means the newest."""
    found: list[VersionFact | None] = [*_by_uuid(history, dataset, spelling)]
    labelled = f"{OF_DATASET} AND t.label_key = p.label {NEWEST}"
    found += probe_version(history, "dataset, label", [(dataset.key, key_of(spelling))], labelled)
    if spelling == LATEST:
        found += current_versions(history, [dataset], at).values()
    if not any(found):
        found = [version for current in _renamed_to(spelling) for version in _by_uuid(history, dataset, current)]
    return sorted({version.uuid: version for version in found if version}.values(), key=lambda version: version.uuid)


def _renamed_to(spelling: str) -> list[str]:
    bounds = uuid_bounds(spelling)
    return current_version_ids(bounds) if bounds else []


def _by_uuid(history: History, dataset: DatasetRef, spelling: str) -> list[VersionFact]:
    bounds = uuid_bounds(spelling)
    if bounds is None:
        return []
    rows = sql.fetch(
        f"SELECT {VERSION_COLUMNS}, t.merged FROM graphapp_version t "
        "WHERE t.uuid BETWEEN %s AND %s AND t.dataset_id + 0 = %s",
        (*bounds, dataset.key),
    )
    found = [
        _survivor(history, version) if merged else version for version, merged in versions_and_merged(history, rows)
    ]
    names = [known.name for known in history.names([dataset.key])[dataset.key]]
    if not found and not any(bounds[0] <= initial_version_id(name) <= bounds[1] for name in names):
        # A dated path had an initial version of its own before it was folded.
        select = "SELECT namespace, name, id FROM graphapp_dataset WHERE base_id IN ({keys})"
        names = [Name(*row) for row in sql.fetch_in(select, [name.key for name in names])]
    if any(bounds[0] <= initial_version_id(name) <= bounds[1] for name in names):
        found += initial_versions(history, [dataset]).values()
    return found


def _survivor(history: History, merged: VersionFact) -> VersionFact:
    """The version that a merged one turned out to be."""
    label = key_of(merged.label) if merged.label else 0
    if merged.run_row is not None:
        run_id = history.runs([merged.run_row])[merged.run_row].run_id
        rows = ", ".join(f"{part.row:d}" for part in history.runs_by_id([run_id])[run_id])
        same_label = "AND t.label_key = p.label" if merged.is_stream and merged.label else ""
        tests = [f"t.run_id IN ({rows}) {same_label}"]
    elif merged.label:
        tests = ["t.label_key = p.label AND t.run_id + 0 IS NULL", "t.label_key = p.label"]
    else:
        tests = ["t.time = p.time AND t.run_id + 0 IS NULL AND t.dropped"]
    probe = [(merged.dataset.key, label, merged.time or 0)]
    found = (
        probe_version(history, "dataset, label, time", probe, f"{OF_DATASET} AND {test} {OLDEST}") for test in tests
    )
    if survivor := next((version for (version,) in found if version), None):
        return survivor
    # Its run did not write the dataset after all.
    dataset = merged.dataset
    return (initial_versions(history, [dataset]) | current_versions(history, [dataset], merged.time))[dataset.key]


def find_job_versions(history: History, job: JobRef, spelling: str, at: int | None = None) -> list[str]:
    if spelling == LATEST:
        return list(current_job_versions(history, [job.key], at).values())
    found = _job_versions_by_uuid(job, spelling)
    return found or [version for current in _renamed_to(spelling) for version in _job_versions_by_uuid(job, current)]


def _job_versions_by_uuid(job: JobRef, spelling: str) -> list[str]:
    bounds = uuid_bounds(spelling)
    if bounds is None:
        return []
    select = "SELECT job_version FROM graphapp_{} WHERE job_id = %s AND job_version BETWEEN %s AND %s"
    rows = sql.fetch(
        f"{select.format('run')} UNION {select.format('jobstatement')} ORDER BY 1 LIMIT {_MOST_MATCHES}",
        (job.key, *bounds) * 2,
    )
    return [uuid_text(version) for (version,) in rows]


def known_namespaces(keys: Iterable[int]) -> list[int]:
    """Those of the keys that name a namespace. Every node id is looked up so, where the ORM would cost too much."""
    return [key for (key,) in sql.fetch_in("SELECT id FROM graphapp_namespace WHERE id IN ({keys})", keys)]
