"""What has been hidden by hand, and has had no event since that is dated later than all it had then.

Going by the events' own times keeps the answer free of arrival order: a replay or a backfill unhides nothing.
"""

from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.models import Access, Dataset, HiddenDataset, HiddenJob, Job
from graphapp.store.history import History


class HiddenThing(NamedTuple):
    kind: str  # namespace, dataset or job
    namespace: str
    name: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.namespace}:{self.name}"


def hidden_dataset_keys() -> QuerySet[Any, Any]:
    """A subquery. An event under any of a dataset's names brings it back."""
    later = Dataset.objects.filter(shown_as=OuterRef("name__shown_as"), updated_at__gt=OuterRef("through"))
    return HiddenDataset.objects.filter(~Exists(later)).values("name__shown_as")


def hidden_job_keys() -> QuerySet[Any, Any]:
    """A subquery. An event under any of a job's names brings it back."""
    marks = HiddenJob.objects.annotate(shown=Coalesce("job__joined_to", "job", output_field=BigIntegerField()))
    names = Job.objects.filter(Q(id=OuterRef("shown")) | Q(joined_to=OuterRef("shown"), same_as=None))
    return marks.filter(~Exists(names.filter(updated_at__gt=OuterRef("through")))).values("shown")


def unlisted_datasets() -> Q:
    """A condition on dataset names."""
    return Q(shown_as__in=hidden_dataset_keys()) | never_written()


def never_written() -> Q:
    """A condition on dataset names: only ever named as an output that was not written."""
    sent = Dataset.objects.filter(shown_as=OuterRef("shown_as"), sent=True)
    used = Access.objects.filter(dataset=OuterRef("shown_as"))
    # SQLite tests these in the order given, and few names pass the first.
    return Q(named_only=True) & ~Exists(sent) & ~Exists(used)


def all_hidden(history: History) -> list[HiddenThing]:
    """Namespaces, then datasets, then jobs, each by name."""
    datasets = Dataset.objects.filter(id__in=hidden_dataset_keys()).values_list("namespace", "name")
    jobs = Job.objects.filter(id__in=hidden_job_keys()).values_list("namespace", "name")
    return [
        *(HiddenThing("namespace", one.name) for one in all_namespaces(history) if one.hidden),
        *(HiddenThing("dataset", *name) for name in sorted(datasets)),
        *(HiddenThing("job", *name) for name in sorted(jobs)),
    ]


def is_hidden(kind: str, key: int) -> bool:
    keys = (
        hidden_dataset_keys().filter(name__shown_as=key) if kind == "dataset" else hidden_job_keys().filter(shown=key)
    )
    return keys.exists()
