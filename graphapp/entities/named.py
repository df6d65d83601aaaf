"""Jobs, datasets and owners as entities, under names that one caller may read."""

from collections.abc import Iterable

from graphapp.access.caller import Caller, Role
from graphapp.entities.conventions import Identified
from graphapp.entities.ids import EntityRef, join_id, split_id
from graphapp.entities.rows import EdgeFilter, EntityFilter
from graphapp.store.history import History
from graphapp.util.ids import key_of


def owner_entity(name: str) -> Identified:
    return Identified(EntityRef("owner", join_id(name)), {"name": name}, "", {})


class Named:
    def __init__(self, history: History, caller: Caller) -> None:
        self.history = history
        self._caller = caller

    def entity(self, entity_type: str, namespace: str, name: str) -> Identified | None:
        """None if the caller may not read it."""
        if not self._caller.may(Role.READ, namespace, name):
            return None
        ref = EntityRef(entity_type, join_id(namespace, name))
        return Identified(ref, {"namespace": namespace, "name": name}, namespace, {})

    def jobs(self, keys: Iterable[int | None]) -> dict[int, Identified]:
        jobs = self.history.jobs(keys).items()
        return {key: entity for key, job in jobs if (entity := self.entity("job", job.namespace, job.name))}

    def datasets(self, name_keys: Iterable[int]) -> dict[int, Identified]:
        """The dataset behind each name, under the name that it is shown by, else the first that may be read."""
        shown = self.history.datasets(name_keys)
        found = {key: self.entity("dataset", dataset.namespace, dataset.name) for key, dataset in shown.items()}
        hidden = [key for key, entity in found.items() if entity is None]
        names = self.history.names({shown[key].key for key in hidden})
        for key in hidden:
            others = (self.entity("dataset", *other.name[:2]) for other in names[shown[key].key])
            found[key] = next(filter(None, others), None)
        return {key: entity for key, entity in found.items() if entity}

    def following_links(self, only: EntityFilter) -> EntityFilter:
        """Rows hold a dataset under one of its names, and a filter may give another."""
        names = [name for name in map(split_id, only.ids) if len(name) == 2 and self.entity("dataset", *name)]
        if not names or (only.types and "dataset" not in only.types):
            return only
        shown = self.datasets([key_of(*name) for name in names]).values()
        return only._replace(ids={*only.ids, *(dataset.ref.id for dataset in shown)})

    def following_links_at_ends(self, only: EdgeFilter) -> EdgeFilter:
        src, dst, either_end = map(self.following_links, (only.src, only.dst, only.either_end))
        return only._replace(src=src, dst=dst, either_end=either_end)
