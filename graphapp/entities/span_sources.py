"""The spans that one caller may read, and what their resources and shapes say. It lasts for one question."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Caller, Role
from graphapp.entities.conventions import SPANS, Identified
from graphapp.entities.declarations import Declarations
from graphapp.entities.ids import EntityRef
from graphapp.entities.service_names import KnownService, known_services
from graphapp.events.otlp.span import DEFAULT_NAMESPACE, Shape, text_of
from graphapp.models.db import sql
from graphapp.store.security.unfiltered import fetch_keys

# Rights go by the resource's values of these, so a span's own must not stand in for them.
_RESOURCE_ONLY = frozenset({"service.name", "service.namespace"})
_decode_shape = msgspec.json.Decoder(Shape).decode


class Origin(NamedTuple):
    """All that declarations can see of a group of spans."""

    resource: int
    shape: int
    own_values: str | None  # JSON: the names and values of the declared columns among the spans' own attributes


class SpanSources:
    def __init__(self, caller: Caller, declarations: Declarations) -> None:
        self.caller = caller
        self.declarations = declarations
        self.shapes: dict[int, Shape] = {}
        self.resources: dict[int, dict[str, Any]] = {}
        self._described: dict[tuple[int, str | None], dict[str, Identified]] = {}

    @cached_property
    def services(self) -> list[KnownService]:
        """Those that have ever sent spans, and that the caller may read."""
        return [one for one in known_services() if self.caller.may(Role.READ, one.namespace, one.name)]

    def readable(self, alias: str) -> str:
        """SQL for whether the caller may read a row."""
        if not self.caller.is_limited:
            return "TRUE"
        return f"{alias}.service_id IN ({','.join(f'{service.key:d}' for service in self.services) or 'NULL'})"

    def load_shapes(self, keys: Iterable[int]) -> None:
        select = "SELECT id, body FROM graphapp_spanshape WHERE id IN ({keys})"
        rows = sql.fetch_in(select, set(keys) - self.shapes.keys())
        self.shapes.update((key, _decode_shape(body)) for key, body in rows)

    def grouped(
        self, select: Callable[..., str], aliases: Sequence[str], *, services_only: bool = False
    ) -> list[sql.Row]:
        """Run a query that groups spans. Its rows start with an Origin's three columns for each alias.

        `select` takes what to group by, and the SQL of those columns. Only if a shape turns out to hold a declared
        column is the query run again, to read that column from each span of that shape.
        """
        # The shipped declaration of services needs nothing that a shape does not fix, so any one resource will do.
        by_shape = services_only and not self.declarations.override_services
        resource = "MIN({}.resource_id)" if by_shape else "{}.resource_id"
        plain = [f"{resource.format(alias)}, {alias}.shape_id, " for alias in aliases]
        grouping = ", ".join(str(column + 1) for column in range(3 * len(aliases)) if not by_shape or column % 3 == 1)
        rows = fetch_keys(select(grouping, *(f"{columns}CAST(NULL AS TEXT)" for columns in plain)))
        places = range(0, 3 * len(aliases), 3)
        shapes = {row[place + 1] for row in rows for place in places} - {None}
        self.load_shapes(shapes)
        self._load_resources({row[place] for row in rows for place in places} - {None})
        declared = self._declared_columns(services_only)
        holders = [key for key in shapes if not declared.isdisjoint(self.shapes[key].keys)]
        if not holders:
            return rows
        columns = sorted(declared.intersection(name for key in holders for name in self.shapes[key].keys))
        own = [_own_values(alias, holders, columns) for alias in aliases]
        parameters = [parameter for _, some in own for parameter in some]
        origins = (first + last for first, (last, _) in zip(plain, own, strict=True))
        rows = fetch_keys(select(grouping, *origins), parameters)
        names = msgspec.json.encode(columns).decode()
        named = {3 * index + 2 for index in range(len(aliases))}
        return [
            tuple(f"[{names},{value}]" if index in named and value else value for index, value in enumerate(row))
            for row in rows
        ]

    def _load_resources(self, keys: set[int]) -> None:
        select = "SELECT id, body FROM graphapp_spanresource WHERE id IN ({keys})"
        rows = sql.fetch_in(select, keys - self.resources.keys())
        self.resources.update((key, msgspec.json.decode(body)) for key, body in rows)

    def _declared_columns(self, services_only: bool) -> set[str]:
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


def _own_values(alias: str, shapes: list[int], columns: list[str]) -> tuple[str, list[str]]:
    """SQL for a JSON array of these attributes, and its parameters."""
    if sql.is_postgres():
        values = ", ".join([f"{alias}.attributes::json -> %s::text"] * len(columns))
        array, parameters = f"array_to_json(ARRAY[{values}])::text", columns
    else:
        # With a single path it would give a bare value, and turn true into 1.
        parameters = [f'$."{column}"' for column in (*columns, columns[0])]
        array = f"json_extract({alias}.attributes, {', '.join(['%s'] * len(parameters))})"
    return f"CASE WHEN {alias}.shape_id IN ({','.join(map('{:d}'.format, shapes))}) THEN {array} END", parameters
