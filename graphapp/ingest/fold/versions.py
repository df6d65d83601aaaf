"""Work out the dataset versions that runs make."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from graphapp.events.event import DELETED, Event
from graphapp.events.facets.dataset import is_view
from graphapp.events.write_modes import Mode, batch_mode, pack_partitions
from graphapp.ingest.fold.contents import Contents, is_dropped
from graphapp.ingest.fold.folding import FoldedRun
from graphapp.store.writes.versions import Label, VersionRow, delete_unlabelled, take_labelled
from graphapp.util.ids import Name, key_of, written_version_id


def tiebreak(commit_seq: int | None, run_id: str, label: str | None) -> bytes:
    """Bytes that order the versions of one instant: by commit number, then run id, then label."""
    commit = b"\x00" if commit_seq is None else b"\x01" + (commit_seq + 2**63).to_bytes(8)
    return b"%s%s\x00%s" % (commit, run_id.encode(), (label or "").encode())


def versions_of(
    runs: list[FoldedRun], stored: list[VersionRow], groups: dict[int, int], contents: Contents
) -> list[VersionRow]:
    """The versions of one run id. `stored` holds a stream's earlier versions for the labels in its events."""
    made = [
        (row, run.job)
        for run in runs
        for row in (
            _stream_versions(run, stored, groups, contents) if run.streaming else _batch_versions(run, groups, contents)
        )
    ]
    if len(made) < 2:
        return [row for row, _ in made]
    names = {name.key: name for run in runs for name in run.merged.outputs}
    # Linked names, or two jobs with one run id, can give one version twice.
    twins: dict[tuple[int, str | None], list[tuple[Any, VersionRow]]] = defaultdict(list)
    for row, job in made:
        # A run that drops one partition and writes another has not dropped the dataset.
        kind = (row.merged, row.is_stream, row.dropped and row.partitions is not None)
        preference = (*kind, row.time if row.is_stream else 0, names[row.name_id], -row.time, job)
        twins[row.dataset_id, row.label if row.is_stream else None].append((preference, row))
    return [
        replace(row, merged=True, unconfirmed=None) if position else row
        for rows in twins.values()
        for position, (_, row) in enumerate(sorted(rows, key=lambda pair: pair[0]))
    ]


def _batch_versions(run: FoldedRun, groups: dict[int, int], contents: Contents) -> Iterator[VersionRow]:
    """An output that turned out not to be written has a merged version, so that a link made before still opens."""
    if not (run.completed or run.was_skipped):
        return
    run_id = run.id_for_versions
    order = tiebreak(run.merged.run.get("skade_commit"), run_id, None)
    for name, known in run.merged.outputs.items():
        label, lifecycle = known.get("version"), known.get("lifecycleStateChange")
        # Spark wraps a CREATE with no inputs around the insert that fills the table.
        wraps = lifecycle is not None and lifecycle.change == "CREATE" and not run.had_inputs
        schema, schema_shape, (row_count, byte_count) = contents.measures(known)
        written = run.completed and name not in run.unwritten
        version = VersionRow(
            dataset_id=groups[name.key],
            name_id=name.key,
            uuid=written_version_id(name, run_id),
            time=run.counted.start if wraps else run.until,
            tiebreak=order,
            run_id=run.row,
            label=label,
            label_key=key_of(label) if label else None,
            schema_id=schema,
            schema_shape=schema_shape,
            row_count=row_count,
            byte_count=byte_count,
            dropped=is_dropped(known),
            is_view=is_view(known),
            mode=int(batch_mode(run.merged, known)),
            partitions=pack_partitions(known),
            merged=not written,
            unconfirmed=known.get("unconfirmed") if written else None,
        )
        yield version
        if run_id != run.run_id:
            yield replace(version, uuid=written_version_id(name, run.run_id), merged=True, unconfirmed=None)


def _without_deleted(known: dict[str, Any]) -> dict[str, Any]:
    return {name: meaning for name, meaning in known.items() if meaning is not DELETED}


def _stream_versions(
    run: FoldedRun, stored: list[VersionRow], groups: dict[int, int], contents: Contents
) -> list[VersionRow]:
    def version(name: Name, event: Event, known: dict[str, Any], label: str | None) -> VersionRow:
        schema, schema_shape, (row_count, byte_count) = contents.measures(known)
        return VersionRow(
            dataset_id=groups[name.key],
            name_id=name.key,
            uuid=written_version_id(name, run.run_id, label),
            time=event.time,
            tiebreak=tiebreak(_without_deleted(event.run_known).get("skade_commit"), run.run_id, label),
            run_id=run.row,
            label=label,
            label_key=key_of(label) if label else None,
            schema_id=schema,
            schema_shape=schema_shape,
            row_count=row_count,
            byte_count=byte_count,
            dropped=is_dropped(known),
            is_stream=True,
            mode=int(Mode.REPLACES if is_dropped(known) else Mode.ADDS),
        )

    firsts: dict[Name, VersionRow] = {}
    labelled = [replace(row, merged=False) for row in stored if row.run_id == run.row]
    for event in sorted(run.events, key=lambda event: not event.time):
        for output in (output for output in event.outputs if "guessed" not in output.known):
            known = _without_deleted(output.known)
            label = known.get("version")
            if label:
                labelled.append(version(output.name, event, known, label))
            if output.name not in firsts:
                first = version(output.name, event, run.merged.outputs[output.name], None)
                firsts[output.name] = replace(first, merged=bool(label))
    labelled.sort(key=_earliest_first, reverse=True)
    return [*firsts.values(), *{row.uuid: row for row in labelled}.values()]


def _earliest_first(row: VersionRow) -> tuple[Any, ...]:
    """A sort key. What follows the time only makes the order total."""
    facts = (row.schema_id, row.row_count, row.byte_count)
    return not row.time, row.time, row.tiebreak, [(fact is None, fact) for fact in facts], row.dropped


def take_stream_versions(runs: list[FoldedRun], groups: dict[int, int]) -> list[VersionRow]:
    """Remove the stored versions that these streams' events can change, and return the labelled ones.

    A stream can have a label for every minute of a year, and the others stay as they are.
    """
    labels = {
        (run.row, Label(groups[output.name.key], key_of(label)))
        for run in runs
        for event in run.events
        for output in event.outputs
        if (label := output.known.get("version", DELETED)) is not DELETED
    }
    delete_unlabelled([(run.row, name.key) for run in runs for name in run.merged.outputs])
    return take_labelled(labels)
