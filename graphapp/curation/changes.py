"""What every change to a dataset or job begins with: the right to make it, and the names that it bears on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import Q

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.lineage.node_ids import find_dataset, find_job
from graphapp.models import Dataset, Job
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import open_history
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import storable


class Target(NamedTuple):
    """A dataset or a job under any of its names, or with `field`, a dataset's column."""

    kind: str
    namespace: str
    name: str
    field: str = ""

    def __str__(self) -> str:
        whole = f"{self.namespace}:{self.name}"
        return f"datasetField:{whole}:{self.field}" if self.field else f"{self.kind}:{whole}"


class Found(NamedTuple):
    subject: DatasetRef | JobRef
    name_key: int  # the name that was asked for: what is added stays with it if a link is cut
    name_keys: Iterable[int]
    field: str


def find_writable(target: Target) -> Found:
    """Call it in a write transaction."""
    namespace, name = storable(target.namespace), storable(target.name)
    caller = current_caller()
    caller.require(Role.WRITE, namespace, name)
    with open_history() as history:
        subject = (find_dataset if target.kind == "dataset" else find_job)(history, namespace, name)
    caller.require(Role.WRITE, subject.namespace, subject.name)
    if isinstance(subject, JobRef):
        names = Job.objects.filter(Q(id=subject.key) | Q(joined_to=subject.key))
        own = key_of(namespace, name)
        return Found(
            subject, own if names.filter(id=own).exists() else subject.key, names.values_list("id", flat=True), ""
        )
    # A subquery, as a pattern can have folded any number of paths into it.
    keys = Dataset.objects.filter(shown_as=subject.key).values_list("id", flat=True)
    return Found(subject, key_of(namespace, name), keys, storable(target.field))


@contextmanager
def changing(target: Target, action: str, detail: str = "") -> Iterator[Found]:
    """One transaction, in which the change is also recorded."""
    with write_transaction():
        yield find_writable(target)
        audit.record(action, f"{target} {detail}" if detail else str(target))


def with_old_text(subject: str, *replaced: tuple[str, str | None]) -> str:
    """The subject of an audit entry, followed by the name and the whole old text of each thing that was replaced."""
    return "\n".join([subject, *(f"Old {part}: {text}" for part, text in replaced if text)])
