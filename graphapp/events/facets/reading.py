"""Turn the facets of a run, job or dataset into their meanings."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from graphapp.events.event import DELETED, Facets, Remark
from graphapp.util.ids import Name, name_of

Shape = TypeVar("Shape")
# Takes a facet and the namespace that a dataset with none falls back on. None means that the facet says nothing.
Reader = Callable[[Any, str], Any]

_LARGEST_CACHED_FACET = 16_384
INT64 = range(-(2**63), 2**63)


class Named(msgspec.Struct):
    name: str | int
    namespace: str | None = None

    def resolve(self, default_namespace: str) -> Name:
        if self.name == "":
            raise ValueError("a name is empty")
        return name_of(self.namespace or default_namespace, str(self.name))


def reads(shape: type[Shape], *, repeats: bool = True) -> Callable[[Callable[[Shape, str], Any]], Reader]:
    """Check a facet against `shape` before reading it. A facet that `repeats` from run to run is read once."""

    def decorate(interpret: Callable[[Shape, str], Any]) -> Reader:
        def read(facet: Any, namespace: str) -> Any:
            return interpret(msgspec.convert(facet, shape, strict=False), namespace)

        @lru_cache(maxsize=4096)
        def read_encoded(encoded: bytes, namespace: str) -> Any:
            return read(msgspec.json.decode(encoded), namespace)

        def read_once(facet: Any, namespace: str) -> Any:
            encoded = msgspec.json.encode(facet)
            return read_encoded(encoded, namespace) if len(encoded) <= _LARGEST_CACHED_FACET else read(facet, namespace)

        return read_once if repeats else read

    return decorate


def is_deletion(facet: Any) -> bool:
    return type(facet) is dict and facet.get("_deleted") is True


def interpret(
    facets: Facets, readers: dict[str, Reader], namespace: str, field: str, remarks: list[Remark]
) -> dict[str, Any]:
    known = {}
    for name, facet in facets.items():
        reader = readers.get(name)
        if reader is None or facet is None:
            continue
        try:
            meaning = DELETED if is_deletion(facet) else reader(facet, namespace)
        except (msgspec.ValidationError, ValueError) as error:
            remarks.append(Remark(f"{field}.{name}", f"kept but not interpreted: {error}"))
            continue
        if meaning is not None:
            known[name] = meaning
    return known
