"""Find and erase what the store holds of a namespace or run outside the event log."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from django.db.models import Model, Q, QuerySet

from graphapp import models
from graphapp.entities.declarations import Declarations
from graphapp.entities.ids import split_id
from graphapp.entities.service_names import apparent_name, known_services
from graphapp.events.erasing import ERASED, Subject
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE
from graphapp.events.parse import parse_event
from graphapp.models.accounts import HeldEvent
from graphapp.models.db import sql
from graphapp.operations import rebuild_state
from graphapp.store.retention.events import run_rows
from graphapp.store.write_lock import write_transaction
from graphapp.store.writes.spans import delete_spans, span_transaction
from graphapp.util.ids import key_of, uuid_text

_ROWS_PER_STEP = 2000
# What a preview calls the rows of each table.
_NOUNS: dict[type[Model], str] = {
    models.Tag: "tag",
    models.Tagging: "attached tag",
    models.Note: "note",
    models.NamespaceNote: "note",
    models.Pin: "pin",
    models.DeclaredMode: "declared write mode",
    models.Dismissal: "dismissal",
    models.IncidentNote: "incident note",
    models.Verdict: "verdict",
    models.EntityDeclaration: "declaration",
    models.DeclaredEdge: "declared edge",
    models.Alias: "alias rule",
    models.Source: "source",
    models.Upload: "upload report",
    HeldEvent: "held event",
    models.RejectedMessage: "rejected Kafka message",
}
_ABOUT_ACCOUNTS = re.compile("user|role|token")


def count(subject: Subject) -> dict[str, int]:
    """What erase() would delete, by a noun for each kind that has any."""
    counts = {"span": 0 if subject.is_run else sum(map(len, _Spans(subject).pages()))}
    for model, keys in _rows(subject).items():
        if noun := _NOUNS.get(model):
            counts[noun] = counts.get(noun, 0) + len(keys)
    return {noun: number for noun, number in counts.items() if number}


def erase(subject: Subject, before_step: Callable[[], None]) -> None:
    for model, keys in _rows(subject).items():
        for some in sql.chunks(keys, _ROWS_PER_STEP):
            before_step()
            with write_transaction():
                model._default_manager.filter(pk__in=some).delete()
                if model is models.Alias:
                    rebuild_state.start_over()
    _clear_audit_log(subject)
    if not subject.is_run:
        _Spans(subject).erase(before_step)


def _rows(subject: Subject) -> dict[type[Model], list[Any]]:
    """Primary keys. A table comes before those by which its rows are found, so a second try finds what is left."""
    ended = models.Upload.objects.filter(state__in=(models.Upload.State.DONE, models.Upload.State.FAILED))
    uploads = _saying(ended, _in_our_words(subject), "report", "error", "files__name")
    edges = _saying(models.DeclaredEdge.objects.all(), subject.in_text, "src_id", "dst_id", "attributes")
    edges |= _edges_of(subject)
    if subject.is_run:
        versions = models.Version.objects.filter(run__in=run_rows({subject.name}))
        if subject.namespace:
            versions = versions.filter(run__job__namespace_key=key_of(subject.namespace))
        made = versions.values_list("uuid", flat=True)
        rows: dict[type[Model], set[Any]] = {
            models.Pin: _keys(models.Pin.objects.filter(id__in=[bytes(uuid).hex() for uuid in made])),
            models.Verdict: _keys(models.Verdict.objects.filter(version__in=[uuid_text(bytes(uuid)) for uuid in made])),
            models.Dismissal: _keys(models.Dismissal.objects.filter(kind="job", subject=subject.name)),
        }
    else:
        rows = _additions(subject)
        if subject.name != DEFAULT_JOB_NAMESPACE:
            uploads |= _keys(ended.filter(job_namespace=subject.name))
    held = HeldEvent.objects.values_list("id", "data").iterator(1)
    rows[HeldEvent] = {key for key, data in held if subject.concerns(parse_event(bytes(data)))}
    rows[models.RejectedMessage] = _rejected_messages(subject)
    rows[models.DeclaredEdge], rows[models.Upload] = edges, uploads
    return {model: list(keys) for model, keys in rows.items()}


def _rejected_messages(subject: Subject) -> set[int]:
    """They need not be events, or even JSON, so any that has the name between quotes goes."""
    quoted = re.compile(f'"{re.escape(subject.name)}"|{subject.in_text.pattern}', re.IGNORECASE)
    messages = models.RejectedMessage.objects.values_list("id", "data").iterator(1)
    return {key for key, data in messages if quoted.search(_unescaped(bytes(data).decode(errors="replace")))}


def _additions(subject: Subject) -> dict[type[Model], set[Any]]:
    namespace = subject.name
    datasets, jobs = (
        model.objects.filter(namespace_key=key_of(namespace)).values_list("id", flat=True)
        for model in (models.Dataset, models.Job)
    )
    attached = Q(kind="dataset", name_key__in=datasets) | Q(kind="job", name_key__in=jobs)
    taggings = models.Tagging.objects.filter(attached)
    # A tag that someone has described is theirs, and not the namespace's.
    tags = models.Tag.objects.filter(name__in=taggings.values("tag"), description=None)
    declared = [one for one in Declarations().added if one.source.partition(":")[1:] == (":", namespace)]
    sources = models.Source.objects.all()
    return {
        models.Tag: _keys(tags.exclude(name__in=models.Tagging.objects.exclude(attached).values("tag"))),
        models.Tagging: _keys(taggings),
        models.Note: _keys(models.Note.objects.filter(attached)),
        models.DeclaredMode: _keys(models.DeclaredMode.objects.filter(attached)),
        models.Pin: _keys(models.Pin.objects.filter(name_key__in=datasets)),
        models.Dismissal: _keys(models.Dismissal.objects.filter(attached)),
        models.IncidentNote: _keys(models.IncidentNote.objects.filter(attached)),
        models.Verdict: _keys(models.Verdict.objects.filter(name_key__in=datasets)),
        models.HiddenDataset: _keys(models.HiddenDataset.objects.filter(name__in=datasets)),
        models.HiddenJob: _keys(models.HiddenJob.objects.filter(job__in=jobs)),
        models.NamespaceNote: _keys(models.NamespaceNote.objects.filter(id=key_of(namespace))),
        models.EntityDeclaration: {key_of(one.source, one.entity_type) for one in declared},
        models.Source: _keys(sources.filter(name=namespace)) | _saying(sources, subject.in_text, "connection_url"),
        models.Alias: _keys(models.Alias.objects.filter(Q(namespace=namespace) | Q(other_namespace=namespace))),
    }


def _edges_of(subject: Subject) -> set[int]:
    """The declared edges that end at the run, or at a dataset, job or service of the namespace."""
    types, services = {"run"}, set()
    if not subject.is_run:
        types = {"dataset", "job"}
        own = (one for one in known_services() if one.namespace == subject.name)
        services = {apparent_name(spelling).key for one in own for spelling in one.spellings}
    return {
        edge
        for end in ("src", "dst")
        for edge, kind, entity_id, key in models.DeclaredEdge.objects.values_list(
            "id", f"{end}_type", f"{end}_id", f"{end}_key"
        )
        if key in services or (kind in types and split_id(entity_id)[0] == subject.label)
    }


def _in_our_words(subject: Subject) -> re.Pattern[str]:
    """Finds it in the audit log and in reports, where the words around even a common name say what it is."""
    before = "run[: ]" if subject.is_run else "(?:dataset|job|namespace|spans|runs|Field)[: ]| in "
    name = re.escape(subject.label)
    return re.compile(rf"(?i:{subject.in_text.pattern})|((?:{before})'?){name}(?![\w-]|\.\w|://|:\d+\b)")


def _keys(rows: QuerySet[Any]) -> set[Any]:
    return set(rows.values_list("pk", flat=True))


def _saying(rows: QuerySet[Any], words: re.Pattern[str], *columns: str) -> set[Any]:
    found = rows.values_list("pk", *columns).iterator()
    return {key for key, *texts in found if any(text and words.search(_unescaped(text)) for text in texts)}


def _unescaped(text: str) -> str:
    """JSON may spell a name with escapes."""
    with suppress(ValueError):
        return json.dumps(json.loads(text), ensure_ascii=False) if "\\" in text else text
    return text


def _clear_audit_log(subject: Subject) -> None:
    entries, words = models.AuditEntry.objects.exclude(action__startswith="erase "), _in_our_words(subject)
    for some in sql.chunks(_saying(entries, words, "subject"), _ROWS_PER_STEP):
        with write_transaction(changes_answers=False):
            for entry in entries.filter(id__in=some):
                about = entry.subject.partition("\nOld ")[0]  # without the texts that an edit replaced
                if _ABOUT_ACCOUNTS.search(entry.action):  # who was given a role stays on record
                    entry.subject = words.sub(rf"\1{ERASED}", entry.subject)
                elif words.search(about):
                    entry.subject = ERASED
                else:
                    entry.subject = subject.in_text.sub(ERASED, entry.subject)
                entry.save()


class _Spans:
    """Those of a namespace's services, and those of others that spell it out."""

    def __init__(self, subject: Subject) -> None:
        self._words = subject.in_text
        self._services = _keys(models.Service.objects.filter(namespace_key=key_of(subject.name)))
        self._resources, self._shapes = (
            {
                key
                for key, service, body in model.objects.values_list("id", "service_id", "body").iterator()
                if service in self._services or self._words.search(bytes(body).decode())
            }
            for model in (models.SpanResource, models.SpanShape)
        )
        self._last = 0

    def pages(self) -> Iterator[list[int]]:
        """Their rows, among the spans that no earlier call has looked at."""
        spans = models.Span.objects.order_by("id").values_list("id", "resource_id", "shape_id", "name", "attributes")
        while page := list(spans.filter(id__gt=self._last)[:_ROWS_PER_STEP]):
            self._last = page[-1][0]
            yield [
                row
                for row, resource, shape, *texts in page
                if resource in self._resources or shape in self._shapes or any(map(self._words.search, texts))
            ]

    def erase(self, before_step: Callable[[], None]) -> None:
        for rows in filter(None, self.pages()):
            before_step()
            with span_transaction():
                delete_spans(rows)
        with span_transaction():
            late = [row for rows in self.pages() for row in rows]
            delete_spans(late, resources=self._resources, shapes=self._shapes, services=self._services)
