"""Spark's OpenLineage listener, with the commands of Delta Lake and Iceberg."""

import re
from typing import Any

from msgspec import Struct

from graphapp.events.event import TERMINAL, Event, Kind
from graphapp.events.facets.job import JobType
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Known, Merged, Write, add_implied_inputs, fact
from graphapp.events.producers.producer import Producer
from graphapp.events.sql.table_names import TableNames, linked_names
from graphapp.util.ids import Name, name_of
from graphapp.util.places import is_file_system

# A job is named `application.command.table`, after the root of its plan.
_COMMAND = re.compile(
    r"""\.(?:execute_)?(?:
        (?P<creates>(?:atomic_|optimized_)?(?:create|replace)_(?:\w+_)?table(?:_as_select|_like)?)
      | (?P<changes_rows>replace_(?:iceberg_)?data|write_(?:iceberg_)?delta|merge_into|update|delete(?:_from_table)?)
      | (?P<overwrites_partitions>overwrite_partitions_dynamic|delta_dynamic_partition_overwrite)
      | (?P<overwrites_rows>overwrite_by_expression)
      | (?P<inserts>append_data|insert_into_(?:hadoop_fs_relation|hive_table|data_source))
      | (?P<saves>save_into_data_source)
      | (?P<scans>columnar_to_row|(?:file_|batch_)?scan(?:_[^.]*)?)
      | (?P<maintains>optimize_table|vacuum(?:_table)?|refresh_table|analyze_(?:table|column|partition))
    )(?:_command(?:_edge)?|_exec_v1)?(?:\.|$)""",
    re.VERBOSE,
)
_SUBQUERY = re.compile(r"\(\s*+(?:select|with)\b", re.IGNORECASE)


class _MicroBatch(JobType, frozen=True):
    """Structured Streaming sends a run for each micro-batch, which commits at its end or not at all."""

    @property
    def streams(self) -> bool:
        return False


class _Properties(Struct):
    properties: dict[str, Any] | None = None


@reads(_Properties, repeats=False)
def _overwrites_statically(facet: _Properties, namespace: str) -> bool:
    return str((facet.properties or {}).get("spark.sql.sources.partitionOverwriteMode")).lower() == "static"


def _translate_event(event: Event) -> None:
    if event.kind == Kind.START:
        for read in event.inputs:
            if label := fact(read.known, "version"):
                read.known = read.known | {"version_at_start": label}
    elif event.kind in TERMINAL:
        _add_inputs_of_subqueries(event)


def _add_inputs_of_subqueries(event: Event) -> None:
    """The listener does not look into a subquery that gives a value or a condition."""
    script = fact(event.job_known, "sql")
    if not script or not event.outputs or not _SUBQUERY.search(script.text):
        return
    datasets = {mention.name: mention.known for mention in (*event.inputs, *event.outputs)}
    named = TableNames(datasets.items())
    # A table that is both in the SQL and in the event shows how the tables of its catalog are named.
    catalogs: dict[tuple[tuple[str, ...], int], tuple[str, int]] = {}
    for table in (*(statement.table for statement in script.statements), *(read.table for read in script.all_reads)):
        parts, dataset = table.lower().split("."), named.find(table)
        for name in (*linked_names(datasets[dataset]), dataset) if dataset else ():
            if "." in name.name and f".{table}".lower().endswith(f".{name.name}".lower()):
                catalogs.setdefault((tuple(parts[:-2]), len(parts)), (name.namespace, name.name.count(".") + 1))
    missing = set()
    for read in script.all_reads:
        parts = read.table.lower().split(".")
        catalog = catalogs.get((tuple(parts[:-2]), len(parts)))
        if catalog and read.in_expression and parts[0] != "global_temp" and not named.candidates(read.table):
            missing.add(name_of(catalog[0], ".".join(parts[-catalog[1] :])))
    add_implied_inputs(event, missing)


def _translate_run(merged: Merged, job: Name | None) -> None:
    job_type = merged.job.get("jobType") or JobType()  # early listeners send none
    micro_batch = job_type.streams and job_type.job_type == "SQL_JOB"
    if micro_batch:
        merged.job["jobType"] = _MicroBatch(job_type.processing_type, job_type.integration, job_type.job_type)
    found = _COMMAND.search(job.name) if job else None
    command = "inserts" if micro_batch else found and found.lastgroup
    for name, known in merged.outputs.items():
        if command == "scans" and name in merged.inputs:
            known["write"] = Write.NOTHING  # a plan that only reads a table is sent with it as its output too
        elif _may_replace_only_part(name, known, command, merged.run.get("spark_properties", False)):
            known["write"] = Write.REPLACES_PART
        elif write := _write(known, command):
            known["write"] = write
        if "version" in known and known.keys().isdisjoint(("outputStatistics", "icebergCommitReport")):
            # A query that fails outside a job is sent as COMPLETE, with the snapshot that the table already had.
            known["unconfirmed"] = True
    for name, known in merged.inputs.items():
        _settle_version_read(known, merged.outputs.get(name, {}).get("version"))


def _may_replace_only_part(name: Name, output: Known, command: str | None, is_static: bool) -> bool:
    """A dynamic overwrite of files and Delta's `replaceWhere` are sent just as an overwrite of everything is."""
    lifecycle, by_sql = output.get("lifecycleStateChange"), output.get("sql_write")
    if not lifecycle or lifecycle.change != "OVERWRITE" or by_sql is Write.ADDS:
        return command == "overwrites_partitions"
    if "=" in name.name.rstrip("/").rpartition("/")[2]:  # the folder of one partition
        return False
    return (
        command == "overwrites_partitions"
        or (command == "inserts" and not is_static)
        or (command == "overwrites_rows" and not by_sql)
        or (command == "saves" and is_file_system(name.namespace))
    )


def _write(output: Known, command: str | None) -> Write | None:
    """None where the lifecycle and the SQL can be taken at their word."""
    lifecycle, by_sql = output.get("lifecycleStateChange"), output.get("sql_write")
    change = lifecycle and lifecycle.change
    if command == "maintains":
        return Write.NOTHING
    if command == "changes_rows" or (by_sql is Write.ADDS and change in ("OVERWRITE", "CREATE")):
        return by_sql or Write.ADDS  # rewriting a table's files is sent as OVERWRITE
    if change == "CREATE" and command != "creates":
        return by_sql or Write.ADDS  # `save` is sent as CREATE in every mode but overwrite
    return Write.ADDS if command == "inserts" and not change and not by_sql else None


def _settle_version_read(read: Known, written: str | None) -> None:
    """Each event has the table's newest snapshot at that moment, which by the end may not be the one that was read."""
    if latest := read.pop("version", None):
        read["version_at_end"] = latest
    label = read.get("version_at_start") or (latest if latest != written else None)
    if label:
        read["version"] = label


PRODUCER = Producer(
    integrations=("SPARK",),
    lists_its_tables=True,
    run_readers={"spark_properties": _overwrites_statically},
    translate_event=_translate_event,
    translate_run=_translate_run,
)
