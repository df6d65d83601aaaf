"""Erase what the store holds of a namespace or run outside the event log."""

import json
import re
from typing import Any

from django.db.models import Model, Q, QuerySet

from graphapp import models
from graphapp.entities.declarations import Declarations
from graphapp.entities.service_names import apparent_name, known_services
from graphapp.events.ids import key_of
from graphapp.events.redaction import words_pattern
from graphapp.ingest import rebuild_state
from graphapp.ingest.lock import write_transaction
from graphapp.ingest.spans import span_transaction
from graphapp.models import sql
from graphapp.upkeep import removal

_ROWS_PER_STEP = 2000


def erase(kind: str, subject: str) -> None:
    # Reports and spans are JSON, in which the name may be escaped.
    words = words_pattern({subject, json.dumps(subject)[1:-1]})
    with write_transaction():
        if kind == models.Erasure.Kind.NAMESPACE:
            _erase_additions(subject)
        else:
            made = models.Version.objects.filter(run__in=removal.run_rows({subject})).values_list("uuid", flat=True)
            models.Pin.objects.filter(id__in=[bytes(uuid).hex() for uuid in made]).delete()
    audited = models.AuditEntry.objects.exclude(action__startswith="erase ")
    for rows in sql.chunks(_saying(audited, words, "subject"), _ROWS_PER_STEP):
        audited.filter(id__in=rows).update(subject="(erased)")
    ended = models.Upload.objects.filter(state__in=(models.Upload.State.DONE, models.Upload.State.FAILED))
    _delete(models.Upload, _saying(ended, words, "report", "error", "job_namespace", "files__name"))
    edges = models.DeclaredEdge.objects.all()
    _delete(models.DeclaredEdge, _saying(edges, words, "src_id", "dst_id", "attributes"))
    if kind == models.Erasure.Kind.NAMESPACE:
        _delete(models.Source, _saying(models.Source.objects.all(), words, "name", "connection_url"))
        _erase_spans(subject)


def _saying(rows: QuerySet[Any], words: re.Pattern[str], *columns: str) -> list[Any]:
    found = rows.values_list("pk", *columns).iterator()
    return list({key for key, *texts in found if any(text and words.search(text) for text in texts)})


def _delete(model: type[Model], keys: list[Any]) -> None:
    for some in sql.chunks(keys, _ROWS_PER_STEP):
        with write_transaction():
            model._default_manager.filter(pk__in=some).delete()


def _erase_additions(namespace: str) -> None:
    datasets, jobs = (
        model.objects.filter(namespace_key=key_of(namespace)).values_list("id", flat=True)
        for model in (models.Dataset, models.Job)
    )
    attached = Q(kind="dataset", name_key__in=datasets) | Q(kind="job", name_key__in=jobs)
    tags = set(models.Tagging.objects.filter(attached).values_list("tag", flat=True))
    models.Tagging.objects.filter(attached).delete()
    models.Tag.objects.filter(name__in=tags).exclude(name__in=models.Tagging.objects.values("tag")).delete()
    models.Note.objects.filter(attached).delete()
    models.Pin.objects.filter(name_key__in=datasets).delete()
    models.HiddenDataset.objects.filter(name__in=datasets).delete()
    models.HiddenJob.objects.filter(job__in=jobs).delete()
    models.NamespaceNote.objects.filter(id=key_of(namespace)).delete()
    declared = [one for one in Declarations().added if one.source.partition(":")[1:] == (":", namespace)]
    models.EntityDeclaration.objects.filter(id__in=[key_of(one.source, one.entity_type) for one in declared]).delete()
    services = (one for one in known_services() if one.namespace == namespace)
    spelt = [apparent_name(spelling).key for one in services for spelling in one.spellings]
    for keys in (datasets, jobs, *sql.chunks(spelt, _ROWS_PER_STEP)):
        models.DeclaredEdge.objects.filter(Q(src_key__in=keys) | Q(dst_key__in=keys)).delete()
    if models.Alias.objects.filter(Q(namespace=namespace) | Q(other_namespace=namespace)).delete()[0]:
        rebuild_state.start_over()


def _erase_spans(namespace: str) -> None:
    """Those of its services, and those of others that name it."""
    words = words_pattern({namespace})
    services = list(models.Service.objects.filter(namespace_key=key_of(namespace)).values_list("id", flat=True))
    shared = {
        model: [
            key
            for key, service, body in model.objects.values_list("id", "service_id", "body").iterator()
            if service in services or words.search(bytes(body).decode())
        ]
        for model in (models.SpanResource, models.SpanShape)
    }
    resources, shapes = (set(keys) for keys in shared.values())
    select = "SELECT id, resource_id, shape_id, name, attributes FROM graphapp_span WHERE id > %s ORDER BY id LIMIT %s"
    last, more = 0, True
    while more:
        with span_transaction():
            page = sql.fetch(select, (last, _ROWS_PER_STEP))
            gone = [
                row
                for row, resource, shape, *texts in page
                if resource in resources or shape in shapes or any(map(words.search, texts))
            ]
            sql.execute_in("DELETE FROM graphapp_span WHERE id IN ({keys})", gone)
            if more := bool(page):
                last = page[-1][0]
            else:
                for table, keys in (("spanresource", resources), ("spanshape", shapes), ("service", set(services))):
                    sql.execute_in(f"DELETE FROM graphapp_{table} WHERE id IN ({{keys}})", keys)
