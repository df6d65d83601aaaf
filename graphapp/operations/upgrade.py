"""Finish the upgrade of a 0.1.0 store, whose facts must be made again under today's rules.

That is left to a worker, unless namespaces hold credentials, which 0.1.0 took for part of their identity. What people
have added then moves to the names without them, and the facts are rebuilt at once. The ids of versions that change are
noted for old links. Each step can be repeated, so an upgrade that is interrupted goes on with the next command.
"""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import Max, OuterRef, Subquery, Value
from django.db.models.functions import Replace

from graphapp import models
from graphapp.curation.aliases.declaring import id_of, rule_of
from graphapp.entities.declared_edges import without_credentials_in
from graphapp.entities.ids import EntityRef, split_id
from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.rules import Rule
from graphapp.lineage.catalog.event_list import event_id_of, parse_event_id
from graphapp.models.db.disk_space import NoRoom
from graphapp.models.names import FormerId, PendingUpgrade
from graphapp.operations import rebuild_state
from graphapp.operations.databases import StoreRefused
from graphapp.operations.rebuild import rebuild
from graphapp.store.text_matching import among
from graphapp.store.write_lock import write_transaction
from graphapp.util import ids
from graphapp.util.ids import Name, key_of, name_of
from graphapp.util.secrets.url_credentials import without_credentials

logger = logging.getLogger(__name__)

Renamed = dict[int, tuple[Name, Name]]  # by old key, the old name and the new


def finish_upgrade() -> None:
    pending = PendingUpgrade.objects.filter(name="credentials in namespaces")
    if not pending.exists():
        return
    with write_transaction():
        namespaces = {old: new for old in _stored_namespaces() if (new := without_credentials(old)) != old}
        datasets, jobs = (_renamed(table, namespaces) for table in (models.Dataset, models.Job))
        FormerId.objects.bulk_create(
            [*_former_dataset_versions(datasets), *_former_job_versions(datasets, jobs)], 500, ignore_conflicts=True
        )
        FormerId.objects.bulk_create(chain(_former_stream_versions(), _former_labels()), 500, ignore_conflicts=True)
        rebuild_state.start_upgrade()
        _move_pins(datasets)
        _move_notes_and_tags(datasets | jobs)
        _move_hiding(datasets, jobs)
        _move_namespace_notes(namespaces)
        _move_aliases()
        _move_declared_edges()
        for old in sorted(namespaces, key=len, reverse=True):
            _respell_in_records(old, namespaces[old])
    if namespaces:
        logger.warning("Some namespaces hold credentials. Rebuilding the store once, to take those out of its ids.")
        try:
            rebuild()
        except NoRoom as error:
            raise StoreRefused(f"The upgrade cannot be finished. {error}") from None
    with write_transaction():
        _find_current_job_versions()
        pending.delete()


def _stored_namespaces() -> set[str]:
    """With the names of sources, which are often the same addresses."""
    columns: list[tuple[Any, str]] = [(models.Namespace, "name"), (models.NamespaceNote, "name")]
    columns += [(models.Alias, "namespace"), (models.Alias, "other_namespace"), (models.SourceUse, "source")]
    found = {text for table, column in columns for text in table.objects.values_list(column, flat=True).distinct()}
    # A dataset that only column lineage names has no row.
    for body in map(bytes, models.Content.objects.values_list("body", flat=True).iterator()):
        if body.startswith(b'{"dataset":') and (b"@" in body or b"=" in body):
            mapping = msgspec.json.decode(body)
            groups = (mapping["dataset"], *(field["inputFields"] for field in mapping["fields"].values()))
            found.update(source["namespace"] for group in groups for source in group)
    return found


def _renamed(table: type[models.Dataset | models.Job], namespaces: dict[str, str]) -> Renamed:
    rows = table.objects.filter(namespace_key__in=among(map(key_of, namespaces))).values_list("namespace", "name", "id")
    return {key: (Name(namespace, name, key), name_of(namespace, name)) for namespace, name, key in rows}


def _former_dataset_versions(datasets: Renamed) -> Iterator[FormerId]:
    for old, new in datasets.values():
        yield FormerId(ids.initial_version_id(old), ids.initial_version_id(new))
    versions = models.Version.objects.filter(name__in=among(datasets))
    for uuid, key, run_id, label, time, is_stream in versions.values_list(
        "uuid", "name", "run__run_id", "label", "time", "is_stream"
    ):
        name = datasets[key][1]
        if run_id is not None:
            current = ids.written_version_id(name, run_id, label if is_stream else None)
        else:
            current = ids.labelled_version_id(name, label) if label else ids.dropped_version_id(name, time)
        yield FormerId(bytes(uuid), current)


def _former_stream_versions() -> Iterator[FormerId]:
    """0.1.0 took each micro-batch for a stream. As a batch run it has one version, or none if it failed.

    These count only for an id that no version has, so they do a real stream no harm.
    """
    ended = models.Version.objects.filter(is_stream=True, run__ended_at__isnull=False).order_by("name", "time")
    standing: dict[int, bytes] = {}
    for uuid, key, namespace, text, run_id, completed in ended.values_list(
        "uuid", "name", "name__namespace", "name__name", "run__run_id", "run__completed"
    ).iterator():
        name = name_of(namespace, text)
        if completed:
            standing[key] = ids.written_version_id(name, run_id)
        if (current := standing.get(key) or ids.initial_version_id(name)) != bytes(uuid):
            yield FormerId(bytes(uuid), current)


def _former_labels() -> Iterator[FormerId]:
    """A version that a read's label made is gone if the read turns out to be of another. Its writer's stands in."""
    written = models.Version.objects.filter(
        dataset=OuterRef("dataset"), label_key=OuterRef("label_key"), run__isnull=False
    ).order_by("time", "tiebreak")
    read = models.Version.objects.filter(run=None, label__isnull=False)
    for uuid, current in read.values_list("uuid", Subquery(written.values("uuid")[:1])).iterator():
        if current:
            yield FormerId(bytes(uuid), bytes(current))


def _former_job_versions(datasets: Renamed, jobs: Renamed) -> Iterator[FormerId]:
    """A job's version is a hash of its datasets' names too."""
    users = models.JobEdge.objects.filter(name__in=among(datasets)).values_list("job", flat=True)
    keys = among({*jobs, *users})
    of_runs = models.Event.objects.filter(run__job__in=keys).values_list("run__job_version").annotate(Max("id"))
    stated = models.JobStatement.objects.filter(job__in=keys).values_list("job_version").annotate(Max("event"))
    versions = {row: bytes(version) for version, row in (*of_runs, *stated) if version}
    for row, time, digest in models.Event.objects.filter(id__in=among(versions)).values_list("id", "time", "digest"):
        yield FormerId(versions[row], None, event_id_of(time, bytes(digest)))


def _find_current_job_versions() -> None:
    for former in FormerId.objects.filter(current=None):
        time, digest = parse_event_id(former.event or "")
        event = models.Event.objects.filter(time=time, digest=digest)
        of_run = event.values_list("run__job_version", flat=True).first()
        stated = models.JobStatement.objects.filter(event__in=event).values_list("job_version", flat=True)
        FormerId.objects.filter(id=former.id).update(current=of_run or stated.first(), event=None)


def _move(row: Any, key: Any, **changes: Any) -> None:
    """Give a row another primary key. It takes the place of one that has that key already."""
    row.delete()
    vars(row).update(changes)
    row.pk = key
    row.save()


def _move_pins(datasets: Renamed) -> None:
    for pin in models.Pin.objects.filter(name_key__in=among(datasets)).order_by("pinned_at"):
        current = FormerId.objects.filter(id=pin.id.bytes).values_list("current", flat=True).first()
        _move(pin, UUID(bytes=bytes(current)) if current else pin.id, name_key=datasets[pin.name_key][1].key)


def _joined(separator: str, *texts: str | None) -> str | None:
    """Two spellings of one name may each have a note, and neither is lost."""
    return separator.join(dict.fromkeys(part for text in texts if text for part in text.split(separator))) or None


def _move_notes_and_tags(names: Renamed) -> None:
    for tagging in models.Tagging.objects.filter(name_key__in=among(names)):
        key = names[tagging.name_key][1].key
        _move(tagging, key_of(tagging.kind, key, tagging.field, tagging.tag), name_key=key)
    for note in models.Note.objects.filter(name_key__in=among(names)).order_by("updated_at"):
        key = names[note.name_key][1].key
        if other := models.Note.objects.filter(kind=note.kind, name_key=key, field=note.field).first():
            note.description = _joined("\n\n", other.description, note.description)
            note.owners = _joined("\n", other.owners, note.owners)
        _move(note, key_of(note.kind, key, note.field), name_key=key)


def _move_hiding(datasets: Renamed, jobs: Renamed) -> None:
    """Hiding one spelling does not hide what others have named since: a later event shows it again, as always."""
    for table, names in ((models.HiddenDataset, datasets), (models.HiddenJob, jobs)):
        for hidden in table.objects.filter(pk__in=among(names)).order_by("through"):
            _move(hidden, names[hidden.pk][1].key)


def _move_namespace_notes(namespaces: dict[str, str]) -> None:
    for note in models.NamespaceNote.objects.filter(id__in=among(map(key_of, namespaces))).order_by("updated_at"):
        name = namespaces[note.name]
        if other := models.NamespaceNote.objects.filter(id=key_of(name)).first():
            note.description = _joined("\n\n", other.description, note.description)
            note.owner = _joined(", ", other.owner, note.owner)
            note.hidden_through = note.hidden_through and other.hidden_through
        _move(note, key_of(name), name=name)


def _move_aliases() -> None:
    for alias in models.Alias.objects.order_by("created_at"):
        old = rule_of(alias)
        rule = old._replace(
            namespace=without_credentials(old.namespace), other_namespace=without_credentials(old.other_namespace)
        )
        if rule == old:
            continue
        reverse = Rule(rule.kind, *rule[3:], *rule[1:3])
        if rule == reverse or models.Alias.objects.filter(id=id_of(reverse)).exists():
            alias.delete()  # what it said goes without saying now
            continue
        rule = min(rule, reverse) if rule.kind == models.Alias.Kind.CUT else rule
        _move(alias, id_of(rule), **rule._asdict(), **_keys_of(rule))


def _keys_of(rule: Rule) -> dict[str, int]:
    if rule.kind == models.Alias.Kind.PATTERN:
        return {"name_key": key_of(rule.namespace, parse_pattern(rule.name).base)}
    name, other = rule.ends
    return {} if rule.kind == models.Alias.Kind.NAMESPACE else {"name_key": name.key, "other_key": other.key}


def _move_declared_edges() -> None:
    edges = models.DeclaredEdge.objects
    for edge in edges.order_by("asserted_at", "revision"):
        old = EntityRef(edge.src_type, edge.src_id), EntityRef(edge.dst_type, edge.dst_id)
        src, dst = map(without_credentials_in, old)
        if (src, dst) != old:
            edge.edge_key = key_of(src, dst, edge.rel_type, edge.provenance)
            edge.revision = edges.filter(edge_key=edge.edge_key).aggregate(last=Max("revision", default=0))["last"] + 1
            edge.src_id, edge.dst_id = src.id, dst.id
            edge.src_key = edge.src_key if src == old[0] else key_of(*split_id(src.id))
            edge.dst_key = edge.dst_key if dst == old[1] else key_of(*split_id(dst.id))
            edge.save()


def _respell_in_records(old: str, new: str) -> None:
    """The audit log and the reports of uploads quote ids."""
    places: list[tuple[Any, str]] = [(models.AuditEntry, "subject"), (models.Upload, "report")]
    for table, column in places:
        table.objects.filter(**{f"{column}__contains": old}).update(**{column: Replace(column, Value(old), Value(new))})
