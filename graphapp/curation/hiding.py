"""Hide and unhide. Nothing is erased, and graphapp.lineage.catalog.hidden says how long a thing stays hidden."""

from typing import Any

from django.db.models import Max

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target, changing
from graphapp.lineage.catalog.namespaces import find_namespace
from graphapp.lineage.catalog.summaries import listed_datasets, listed_jobs
from graphapp.models import Dataset, HiddenDataset, HiddenJob, Job, Namespace, NamespaceNote
from graphapp.store.history import History
from graphapp.store.text_matching import among
from graphapp.store.write_lock import write_transaction
from graphapp.util.text import storable


def hide(target: Target) -> None:
    names, marks = (Dataset, HiddenDataset) if target.kind == "dataset" else (Job, HiddenJob)
    with changing(target, f"hide {target.kind}") as found:
        newest = names.objects.filter(id__in=among(found.name_keys)).aggregate(time=Max("updated_at"))["time"]
        marks(pk=found.name_key, through=newest, with_namespace=False).save()


def unhide(target: Target) -> None:
    marks = HiddenDataset if target.kind == "dataset" else HiddenJob
    with changing(target, f"unhide {target.kind}") as found:
        marks.objects.filter(pk__in=among(found.name_keys)).delete()


def hide_namespace(name: str) -> None:
    """And each dataset and job that is listed in it, so that a later event brings back only those that it names."""
    current_caller().require(Role.WRITE, storable(name))
    with write_transaction():
        history = History()
        namespace = find_namespace(history, name)
        through = Namespace.objects.filter(id=namespace.key).values_list("updated_at", flat=True).first() or 0
        undated = {"name": namespace.name, "created_at": 0, "updated_at": 0, "hidden_through": through}
        NamespaceNote.objects.update_or_create({"hidden_through": through}, undated, id=namespace.key)

        names = Dataset.objects.filter(shown_as__in=listed_datasets(history, name).values("id"))
        datasets = [
            HiddenDataset(pk=key, through=max(through, newest), with_namespace=True)
            for key, newest in names.values_list("shown_as").annotate(Max("updated_at"))
        ]
        jobs = [
            HiddenJob(pk=key, through=through, with_namespace=True)
            for key in listed_jobs(history, name, with_parts=True).values_list("id", flat=True)
        ]
        # A mark that an event has overtaken is still there.
        renewing: dict[str, Any] = {"update_conflicts": True, "update_fields": ["through", "with_namespace"]}
        HiddenDataset.objects.bulk_create(datasets, unique_fields=["name"], **renewing)
        HiddenJob.objects.bulk_create(jobs, unique_fields=["job"], **renewing)
        audit.record("hide namespace", f"namespace:{namespace.name}")


def unhide_namespace(name: str, *, with_contents: bool) -> None:
    """The contents are what was hidden along with it. What had been hidden on its own stays so."""
    current_caller().require(Role.WRITE, storable(name))
    with write_transaction():
        namespace = find_namespace(History(), name)
        NamespaceNote.objects.filter(id=namespace.key).update(hidden_through=None)
        if with_contents:
            HiddenDataset.objects.filter(with_namespace=True, name__namespace_key=namespace.key).delete()
            HiddenJob.objects.filter(with_namespace=True, job__namespace_key=namespace.key).delete()
        audit.record("unhide namespace", f"namespace:{namespace.name}")
