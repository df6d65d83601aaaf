"""The versions that users have pinned."""

from uuid import UUID

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.node_ids import resolve
from graphapp.models import Dataset, Pin
from graphapp.store.datasets.version_ids import find_versions
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.write_lock import write_transaction
from graphapp.util.times import now_micros


def pinned_ids() -> set[UUID]:
    return set(Pin.objects.values_list("id", flat=True))


def pinned_versions(history: History, dataset_key: int | None = None) -> dict[Pin, VersionFact]:
    """Newest pin first. A pin follows its version if that turns out to be another."""
    pins = Pin.objects.order_by("-pinned_at", "id")
    if dataset_key is not None:
        pins = pins.filter(name_key__in=Dataset.objects.filter(shown_as=dataset_key).values("id"))
    datasets = history.datasets(pin.name_key for pin in pins)
    return {
        pin: version
        for pin in pins
        if pin.name_key in datasets
        for version in find_versions(history, datasets[pin.name_key], str(pin.id))[:1]
    }


def pins_of(history: History, version: VersionFact) -> list[Pin]:
    return [pin for pin, found in pinned_versions(history, version.dataset.key).items() if found.uuid == version.uuid]


def version_to_pin(history: History, node_id: str) -> VersionFact:
    version = resolve(history, node_id).version
    if version is None or version.time is None:
        raise BadQuestion("Only a reported version of a dataset can be pinned, as dataset:namespace:name@version.")
    return version


def set_pinned(version: VersionFact, pinned: bool) -> None:
    caller = current_caller()
    caller.require(Role.WRITE, version.dataset.namespace, version.dataset.name)
    with write_transaction():
        pins = pins_of(History(), version)
        if bool(pins) == pinned:
            return
        if pinned:
            now = now_micros()
            Pin.objects.create(id=version.uuid, name_key=version.name_key, pinned_at=now, pinned_by=caller.name)
        Pin.objects.filter(id__in=[pin.id for pin in pins]).delete()
        audit.record("pin version" if pinned else "unpin version", version.id)
