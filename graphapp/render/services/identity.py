"""The ids and names of entities on cards."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.entities.ids import EntityRef, split_id
from graphapp.entities.rows import Entity
from graphapp.entities.service_names import ServiceNames

IN_LINEAGE = ("dataset", "job")
_QUALIFIED = ("service", "service.instance")


class EntityName(NamedTuple):
    namespace: str
    name: str


def card_id(entity: EntityRef) -> str:
    """A dataset or job keeps the plain id that it has in lineage."""
    if entity.type in IN_LINEAGE:
        return ":".join([entity.type, *split_id(entity.id)])
    return f"{entity.type}:{entity.id}"


def name_of(entity: EntityRef, services: ServiceNames, seen: Sequence[Entity] = ()) -> EntityName:
    """A pod or host is identified by an opaque id, and named by an attribute."""
    *before, last = split_id(entity.id)
    if entity.type in _QUALIFIED and not before:
        if seen and "service.name" in (parts := seen[-1].entity_id_attrs):
            return EntityName(parts.get("service.namespace", ""), parts["service.name"])
        return EntityName(*services.shown(entity.id))
    described = (seen[-1].descriptive if seen else None) or {}
    return EntityName(", ".join(before), str(described.get(f"{entity.type}.name") or last))
