"""Take out of events and contents what the reader may not see: hidden names, and for all but admins, secrets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Caller, Role
from graphapp.access.hidden_names import HiddenNames, hidden_names
from graphapp.access.veil import reader, veil
from graphapp.access.visible_rows import WITHHELD_ERROR, WITHHELD_TEXT
from graphapp.events.decoding import decode
from graphapp.events.event import FACET_GROUPS
from graphapp.events.ids import key_of
from graphapp.events.secrets import mask_facet, mask_text, may_hold_secret
from graphapp.models import sql

WITHHELD = "(hidden, because it concerns a dataset or job that you may not see)"

_STAND_INS = {WITHHELD_TEXT: WITHHELD, WITHHELD_ERROR: {"message": WITHHELD, "stackTrace": None}}
_HOLDERS = ("run", "job", "dataset", "inputs", "outputs")
_IDENTITY = frozenset({"namespace", "name", "runId", "eventType", "eventTime"})
_ABOUT_THE_PRODUCER = frozenset({"producer", "schemaURL", "_producer", "_schemaURL"})
_VISIBLE_NAMES = "SELECT id, namespace, name FROM graphapp_dataset WHERE id IN ({keys})"

_as_sent: ContextVar[bool] = ContextVar("as_sent", default=False)


@contextmanager
def as_sent() -> Iterator[None]:
    """Read events and contents with their secrets: to export, reveal or rewrite them. It is for admins alone."""
    reader().require(Role.ADMIN)
    token = _as_sent.set(True)
    try:
        yield
    finally:
        _as_sent.reset(token)


def screen() -> "Screen | None":
    """None for a reader who may see everything as it is."""
    caller = reader()
    return None if caller.may(Role.ADMIN) else Screen(caller)


def read_contents(keys: Iterable[int], screened_by: "Screen | None") -> dict[int, Any]:
    keys = set(keys)
    with veil(lifted=True):
        rows = sql.fetch_in("SELECT id, body FROM graphapp_content WHERE id IN ({keys})", keys)
    values = {key: msgspec.json.decode(body) for key, body in rows}
    if screened_by is None:
        return values
    return screened_by.contents(values) | {key: value for key, value in _STAND_INS.items() if key in keys}


class Screen:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._is_limited = caller.is_limited
        self.cut_a_mapping = False

    @cached_property
    def _hidden(self) -> HiddenNames:
        return hidden_names(self._caller)

    def text(self, text: str) -> str:
        return WITHHELD if self._is_limited and self._hidden.occur_in(text) else mask_text(text)

    def event(self, data: bytes) -> bytes:
        """For an event whose job and datasets are visible. One that needs no change keeps its bytes."""
        if not (self._is_limited or may_hold_secret(data)):
            return data
        document = decode(data)[0]
        screened = self._holder(document)
        return data if screened == document else msgspec.json.encode(screened)

    def _holder(self, holder: Any) -> Any:
        """The event itself, or its run, its job or one of its datasets."""
        if isinstance(holder, list):
            return [self._holder(item) for item in holder]
        if not isinstance(holder, dict):
            return self._texts(holder)
        screened = {}
        for key, value in holder.items():
            if key in _HOLDERS:
                screened[key] = self._holder(value)
            elif key in FACET_GROUPS and isinstance(value, dict):
                screened[key] = self.facets(value)
            elif (key in _IDENTITY or key in _ABOUT_THE_PRODUCER) and isinstance(value, str):
                screened[key] = value
            else:
                screened |= self.facets({key: value})
        return screened

    def facets(self, facets: dict[str, Any]) -> dict[str, Any]:
        """A facet that names something hidden goes whole, since the rest of it is about that thing too."""
        return {
            name: self._columns(facet) if name == "schema" else mask_facet(name, facet)
            for name, facet in facets.items()
            if name == "schema" or not (self._is_limited and self._names_hidden({name: facet}))
        }

    def _names_hidden(self, value: Any) -> bool:
        if isinstance(value, list):
            return any(map(self._names_hidden, value))
        if not isinstance(value, dict):
            return isinstance(value, str) and self._hidden.occur_in(value)
        namespace, name = value.get("namespace"), value.get("name")
        if isinstance(namespace, str) and isinstance(name, str) and not self._caller.may(Role.READ, namespace, name):
            return True
        return any(
            self._hidden.occur_in(key) or self._names_hidden(item)
            for key, item in value.items()
            if key not in _ABOUT_THE_PRODUCER
        )

    def _texts(self, value: Any, keep: Callable[[str], bool] = lambda key: False) -> Any:
        if isinstance(value, list):
            return [self._texts(item, keep) for item in value]
        if isinstance(value, dict):
            return {key: item if keep(key) else self._texts(item, keep) for key, item in value.items()}
        return self.text(value) if isinstance(value, str) else value

    def _columns(self, schema: Any) -> Any:
        """A visible dataset's columns are its own, whatever they are called."""
        return self._texts(schema, lambda key: key in ("name", "type") or key in _ABOUT_THE_PRODUCER)

    def contents(self, values: dict[int, Any]) -> dict[int, Any]:
        """Contents have no type, so each is told by its form. Whatever else there is, is screened as text."""
        named = {key for value in values.values() for key in _name_keys(value)} if self._is_limited else set()
        visible = {key: (namespace, name) for key, namespace, name in sql.fetch_in(_VISIBLE_NAMES, named)}
        return {key: self._content(value, visible) for key, value in values.items()}

    def _content(self, value: Any, visible: dict[int, tuple[str, str]]) -> Any:
        def kept(keys: list[int] | None) -> list[int] | None:
            return keys and [key for key in keys if key in visible]

        if _is_schema(value):
            return self._columns(value)
        if not self._is_limited:
            return value if _is_mapping(value) else self._texts(value)
        if _is_mapping(value):
            return self._mapping(value, visible)
        if _is_edges(value):
            outputs = [[key, kept(sources)] for key, sources in value["outputs"] if key in visible]
            return {"inputs": kept(value["inputs"]), "outputs": outputs}
        return kept(value) if _is_keys(value) else self._texts(value, lambda key: key in ("integration", "column"))

    def _mapping(self, mapping: dict[str, Any], visible: dict[int, tuple[str, str]]) -> dict[str, Any]:
        def sources_of(sources: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], bool]:
            """The visible ones, and whether there were others, which a description would give away."""
            names = [(source["namespace"], source["name"]) for source in sources]
            shown = [visible.get(key_of(*name)) or (self._caller.may(Role.READ, *name) and name) for name in names]
            cut = not all(shown)
            self.cut_a_mapping |= cut
            return [
                source
                | {"namespace": name[0], "name": name[1]}
                | {"transformations": [described(step, "description", cut) for step in source["transformations"]]}
                for source, name in zip(sources, shown, strict=True)
                if name
            ], cut

        def described(holder: dict[str, Any], key: str, cut: bool) -> dict[str, Any]:
            return holder | {key: holder.get(key) and (WITHHELD if cut else self.text(holder[key]))}

        fields = {}
        for column, field in mapping["fields"].items():
            sources, cut = sources_of(field["inputFields"])
            fields[column] = described(field, "transformationDescription", cut) | {"inputFields": sources}
        return {"fields": fields, "dataset": sources_of(mapping["dataset"])[0]}


def _is_schema(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and "description" in item for item in value)


def _is_mapping(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"fields", "dataset"}


def _is_edges(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"inputs", "outputs"}


def _is_keys(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, int) for item in value)


def _name_keys(value: Any) -> Iterator[int]:
    if _is_keys(value):
        yield from value
    elif _is_edges(value):
        yield from (*value["inputs"], *(key for key, _ in value["outputs"]))
    elif _is_mapping(value):
        groups = (value["dataset"], *(field["inputFields"] for field in value["fields"].values()))
        yield from (key_of(source["namespace"], source["name"]) for group in groups for source in group)
