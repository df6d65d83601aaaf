"""The datasets or jobs that a bare name, such as `orders`, can mean."""

from django.db.models import Q

from graphapp.lineage.catalog.hidden import hidden_job_keys, unlisted_datasets
from graphapp.models import Dataset, Job
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History

_MOST_NAMES = 1000


def named_by_ending(history: History, kind: str, name: str, namespace: str | None) -> list[DatasetRef | JobRef]:
    """Those whose name, in any letter case, is this or ends with it after a dot or a slash. By id."""
    if not name:
        return []
    ends_so = Q(name__iexact=name) | Q(name__iendswith=f".{name}") | Q(name__iendswith=f"/{name}")
    rows = (
        Dataset.objects.filter(ends_so, base=None).exclude(unlisted_datasets())
        if kind == "dataset"
        else Job.objects.filter(ends_so, part_of=None).exclude(id__in=hidden_job_keys())
    )
    keys = (rows.filter(namespace=namespace) if namespace else rows).order_by("id").values_list("id", flat=True)
    found = (history.datasets if kind == "dataset" else history.jobs)(keys[:_MOST_NAMES])
    return sorted(set(found.values()), key=lambda one: one.id)
