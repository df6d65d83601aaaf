"""Read the spans that one caller may see, in groups, with the resources and shapes that they share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Caller, Role
from graphapp.events.otlp.span import Shape
from graphapp.models import Service
from graphapp.models.db import sql
from graphapp.models.spans import PERIOD_BITS
from graphapp.store.security.unfiltered import fetch_keys

_decode_shape = msgspec.json.Decoder(Shape).decode


class Origin(NamedTuple):
    """All that declarations can see of a group of spans."""

    resource: int
    shape: int
    own_values: str | None  # JSON: the names and values of the declared columns among the spans' own attributes


class SpanReader:
    """It lasts for one question. A subclass says which of the spans' own attributes tell entities apart."""

    def __init__(self, caller: Caller, *, shape_fixes_service: bool) -> None:
        self.caller = caller
        self.shapes: dict[int, Shape] = {}
        self.resources: dict[int, dict[str, Any]] = {}
        self._shape_fixes_service = shape_fixes_service

    def declared_columns(self, services_only: bool) -> set[str]:
        raise NotImplementedError

    @cached_property
    def service_keys(self) -> set[int]:
        """Of those that have ever sent spans, and that the caller may read."""
        services = Service.objects.values_list("id", "namespace", "name")
        return {key for key, namespace, name in services if self.caller.may(Role.READ, namespace, name)}

    def readable(self, alias: str) -> str:
        """SQL for whether the caller may read a row."""
        if not self.caller.is_limited:
            return "TRUE"
        return f"{alias}.service_id IN ({','.join(f'{key:d}' for key in self.service_keys) or 'NULL'})"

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
        by_shape = services_only and self._shape_fixes_service
        resource = "MIN({}.resource_id)" if by_shape else "{}.resource_id"
        plain = [f"{resource.format(alias)}, {alias}.shape_id, " for alias in aliases]
        grouping = ", ".join(str(column + 1) for column in range(3 * len(aliases)) if not by_shape or column % 3 == 1)
        rows = fetch_keys(select(grouping, *(f"{columns}CAST(NULL AS TEXT)" for columns in plain)))
        places = range(0, 3 * len(aliases), 3)
        shapes = {row[place + 1] for row in rows for place in places} - {None}
        self.load_shapes(shapes)
        self._load_resources({row[place] for row in rows for place in places} - {None})
        declared = self.declared_columns(services_only)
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

    def shapes_naming_data(self, since: int) -> list[int]:
        """Those that may have spans from this time on. It also loads them."""
        select = f"SELECT id FROM graphapp_spanshape t WHERE names_data AND last_period >= %s AND {self.readable('t')}"
        keys = [key for (key,) in sql.fetch(select, (since >> PERIOD_BITS,))]
        self.load_shapes(keys)
        return keys

    def first_and_last_start(self) -> tuple[int, int] | None:
        select = f"(SELECT started_at FROM graphapp_span t WHERE {self.readable('t')} ORDER BY started_at {{}} LIMIT 1)"
        ((first, last),) = sql.fetch(f"SELECT {select.format('ASC')}, {select.format('DESC')}")
        return None if first is None else (first, last)


def first_starts(shapes: Sequence[int]) -> list[int | None]:
    """Of each shape that names data, the start of its first span."""
    first = "SELECT MIN(started_at) FROM graphapp_span WHERE names_data AND shape_id = p.shape"
    return sql.probe_values("shape", [(shape,) for shape in shapes], first)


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
