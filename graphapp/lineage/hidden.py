"""What has been hidden by hand, and has had no event since that is dated later than all it had then.

Going by the events' own times keeps the answer free of arrival order: a replay or a backfill unhides nothing.
"""

from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from graphapp.models import Dataset, HiddenDataset, HiddenJob


def hidden_dataset_keys() -> QuerySet[Any, Any]:
    """A subquery. An event under any of a dataset's names brings it back."""
    later = Dataset.objects.filter(shown_as=OuterRef("name__shown_as"), updated_at__gt=OuterRef("through"))
    return HiddenDataset.objects.filter(~Exists(later)).values("name__shown_as")


def hidden_job_keys() -> QuerySet[Any, Any]:
    """A subquery."""
    return HiddenJob.objects.filter(job__updated_at__lte=F("through")).values("job")


def is_hidden(kind: str, key: int) -> bool:
    keys = hidden_dataset_keys().filter(name__shown_as=key) if kind == "dataset" else hidden_job_keys().filter(job=key)
    return keys.exists()
