"""Iceberg's commit and scan reports, whichever engine passes them on."""

from msgspec import Struct

from graphapp.events.facets.reading import reads
from graphapp.events.facts import Known, Merged, Write
from graphapp.events.producers.producer import Producer
from graphapp.events.write_modes import write_of
from graphapp.util.ids import Name


class _Metrics(Struct, rename="camel"):
    added_records: float | None = None
    removed_records: float | None = None
    total_records: float | None = None


class _Report(Struct, rename="camel"):
    snapshot_id: float | None = None  # sent as a double, so without its last digits
    operation: str | None = None
    commit_metrics: _Metrics | None = None

    def is_about(self, label: str) -> bool:
        return label.isdecimal() and float(label) == self.snapshot_id


@reads(_Report, repeats=False)
def _report(facet: _Report, namespace: str) -> _Report:
    return facet


def _translate_run(merged: Merged, job: Name | None) -> None:
    for known in merged.outputs.values():
        if (commit := known.get("icebergCommitReport")) and (write := _write(commit, known, merged.job)):
            known["write"] = write
    for known in merged.inputs.values():
        if (scan := known.get("icebergScanReport")) and scan.snapshot_id:
            _keep_version_scanned(scan, known)


def _write(commit: _Report, output: Known, job: Known) -> Write | None:
    """None where the report adds nothing to the other signs."""
    if commit.snapshot_id and "version" in output and not commit.is_about(output["version"]):
        return None
    operation, otherwise = (commit.operation or "").lower(), write_of(output, job)
    metrics = commit.commit_metrics or _Metrics()
    total, added = metrics.total_records, metrics.added_records or 0
    older_rows_stay = total is not None and total > added
    if operation == "replace":  # the same rows in other files
        return Write.NOTHING
    if operation == "append":  # which is also how a table is created or replaced
        return Write.ADDS if older_rows_stay or otherwise is None else None
    if operation == "delete":
        return Write.REPLACES if total == 0 else Write.ADDS
    if operation != "overwrite" or total is None or otherwise is Write.ADDS:
        return None
    if older_rows_stay:
        return Write.REPLACES_PART if metrics.removed_records or output.get("subset") else Write.ADDS
    # With no other sign this may be a MERGE that rewrote every file.
    return Write.REPLACES if otherwise is Write.REPLACES_PART and not output.get("subset") else None


def _keep_version_scanned(scan: _Report, read: Known) -> None:
    labels = [read[key] for key in ("version", "version_at_end") if key in read]
    if scanned := [label for label in labels if scan.is_about(label)]:
        read["version"] = scanned[0]
    elif all(label.isdecimal() for label in labels):
        read.pop("version", None)  # a commit came between the scan and each event, so the time must decide


PRODUCER = Producer(
    dataset_readers={"icebergCommitReport": _report, "icebergScanReport": _report}, translate_run=_translate_run
)
