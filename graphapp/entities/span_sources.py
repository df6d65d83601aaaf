"""Which entities a group of spans describes, by the declarations."""

from typing import Any

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Caller
from graphapp.entities.conventions import SPANS, Identified
from graphapp.entities.declarations import Declarations
from graphapp.entities.ids import EntityRef
from graphapp.entities.service_names import KnownService, known_services
from graphapp.events.otlp.span import DEFAULT_NAMESPACE, text_of
from graphapp.store.entities.span_reader import Origin, SpanReader

# Rights go by the resource's values of these, so a span's own must not stand in for them.
_RESOURCE_ONLY = frozenset({"service.name", "service.namespace"})


class SpanSources(SpanReader):
    def __init__(self, caller: Caller, declarations: Declarations) -> None:
        super().__init__(caller, shape_fixes_service=not declarations.override_services)
        self.declarations = declarations
        self._described: dict[tuple[int, str | None], dict[str, Identified]] = {}

    @cached_property
    def services(self) -> list[KnownService]:
        """Those that the caller may read."""
        return [one for one in known_services() if one.key in self.service_keys]

    def declared_columns(self, services_only: bool) -> set[str]:
        added = (one for one in self.declarations.added if one.source.partition(":")[0] in ("", SPANS))
        every = [*self.declarations.of(SPANS).values(), *added]
        if services_only:
            named = {column for one in every if one.entity_type == "service" for column in one.deciding_columns}
        else:
            named = {column for one in every for column in one.columns}
        return named - _RESOURCE_ONLY

    def source(self, origin: Origin) -> str:
        return f"{SPANS}:{text_of(self.resources[origin.resource].get('service.namespace')) or DEFAULT_NAMESPACE}"

    def values(self, origin: Origin) -> dict[str, Any]:
        """Where a span and its resource have the same attribute, the resource's counts."""
        resource = self.resources[origin.resource]
        if origin.own_values is None:
            return resource
        own = dict(zip(*msgspec.json.decode(origin.own_values), strict=False))
        return own | {name: value for name, value in resource.items() if value not in (None, "")}

    def described(self, origin: Origin) -> dict[str, Identified]:
        """The entities that these spans describe, by type."""
        key = (origin.resource, origin.own_values)
        if key not in self._described:
            value_of = self.values(origin).get
            found = (one.identify(value_of) for one in self.declarations.of(self.source(origin)).values())
            self._described[key] = {entity.ref.type: entity for entity in found if entity}
        return self._described[key]

    def service(self, origin: Origin) -> EntityRef | None:
        service = self.described(origin).get("service")
        return service.ref if service else None
