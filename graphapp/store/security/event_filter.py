"""Take out of events and contents what the reader may not see: secrets, and for a limited reader, hidden names."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import msgspec
from django.utils.functional import cached_property

from graphapp.access.caller import Caller, Role
from graphapp.events.decoding import decode, decode_strictly
from graphapp.events.event import FACET_GROUPS
from graphapp.models.db import sql
from graphapp.store.security.hidden_names import HiddenNames, hidden_names
from graphapp.store.security.row_security import is_lifted, reader, row_filter, rows_of
from graphapp.store.security.visible_rows import WITHHELD_ERROR, WITHHELD_TEXT
from graphapp.util.ids import key_of
from graphapp.util.secrets.masking import identity_in, mask_facet, mask_text, may_hold_secret
from graphapp.util.secrets.row_values import mask_row_values

WITHHELD = "(hidden, because it concerns a dataset or job that you may not see)"

_WITHHELD_CONTENTS = {WITHHELD_TEXT: WITHHELD, WITHHELD_ERROR: {"message": WITHHELD, "stackTrace": None}}
_HOLDERS = ("run", "job", "dataset", "inputs", "outputs")
_IDENTITY = frozenset({"namespace", "name", "runId", "eventType", "eventTime"})
_ABOUT_THE_PRODUCER = frozenset({"producer", "schemaURL", "_producer", "_schemaURL"})
_ERROR_FACETS = frozenset({"errorMessage", "extractionError"})
_CODE_FACETS = _ERROR_FACETS | {"sql", "sourceCode"}
# The keys of contents whose values are names, which must stay as they are to be matched.
_NAMING = frozenset({"name", "type", "namespace", "field", "column", "integration", "partitions"})
_VISIBLE_NAMES = "SELECT id, namespace, name FROM graphapp_dataset WHERE id IN ({keys})"
_LARGEST_REMEMBERED = 16_384  # bytes

_as_sent: ContextVar[bool] = ContextVar("as_sent", default=False)


@contextmanager
def as_sent() -> Iterator[None]:
    """Read events and contents with their secrets: to export, reveal or rewrite them. It is for admins alone."""
    reader().require(Role.ADMIN)
    with copying_facets():
        yield


@contextmanager
def copying_facets() -> Iterator[None]:
    """For facets that go into new events and into no reply. A limited writer still copies only what it sees."""
    token = _as_sent.set(not reader().is_limited)
    try:
        yield
    finally:
        _as_sent.reset(token)


def current_filter() -> "EventFilter":
    """The one for what is being read just now."""
    if is_lifted() or _as_sent.get():
        return EventFilter()
    return LimitedReaderFilter(reader()) if reader().is_limited else MaskingFilter()


class EventFilter:
    """Reads contents, and passes events and texts on. This one changes nothing."""

    may_withhold = False
    cut_a_mapping = False

    def contents(self, keys: Iterable[int]) -> dict[int, Any]:
        return {key: msgspec.json.decode(body) for key, body in _bodies(keys)}

    def text(self, text: str) -> str:
        return text

    def facets(self, facets: dict[str, Any]) -> dict[str, Any]:
        return facets

    def event(self, data: bytes, run_row: int | None = None) -> bytes:
        return data

    def runs_with_hidden_errors(self, run_rows: Collection[int]) -> set[int]:
        return set()


def _bodies(keys: Iterable[int]) -> list[sql.Row]:
    with row_filter(lifted=True):
        return sql.fetch_in("SELECT id, body FROM graphapp_content WHERE id IN ({keys})", keys)


class MaskingFilter(EventFilter):
    """Masks secrets."""

    def contents(self, keys: Iterable[int]) -> dict[int, Any]:
        return {key: msgspec.json.decode(_masked(None, bytes(body)) or body) for key, body in _bodies(keys)}

    def text(self, text: str) -> str:
        return mask_text(text)

    def facets(self, facets: dict[str, Any]) -> dict[str, Any]:
        masked = ((name, _masked(name, msgspec.json.encode(facet))) for name, facet in facets.items())
        return facets | {name: decode_strictly(json) for name, json in masked if json}

    def event(self, data: bytes, run_row: int | None = None) -> bytes:
        return _with_facets_filtered(data, self.facets)


def _masked(facet_name: str | None, json: bytes) -> bytes | None:
    """A facet, or with no name a content. None if it holds no secret."""
    return (_remembered_mask if len(json) <= _LARGEST_REMEMBERED else _mask)(facet_name, json)


def _mask(facet_name: str | None, json: bytes) -> bytes | None:
    if not may_hold_secret(json + (facet_name or "").encode()):
        return None
    value = msgspec.json.decode(json)
    masked = _with_texts(value, mask_text, _NAMING) if facet_name is None else mask_facet(facet_name, value)
    return None if masked == value else msgspec.json.encode(masked)


# Most facets and contents come again in run after run.
_remembered_mask = lru_cache(maxsize=4096)(_mask)


def _with_texts(value: Any, change: Callable[[str], str], kept_keys: Collection[str] = ()) -> Any:
    if isinstance(value, list):
        return [_with_texts(item, change, kept_keys) for item in value]
    if isinstance(value, dict):
        return {key: item if key in kept_keys else _with_texts(item, change, kept_keys) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def _with_facets_filtered(event: bytes, filter_facets: Callable[[dict[str, Any]], dict[str, Any]]) -> bytes:
    """Members that the spec does not define count as facets. An event that needs no change keeps its bytes."""

    def filtered_holder(holder: Any) -> Any:
        """The event itself, or its run, its job or one of its datasets."""
        if isinstance(holder, list):
            return list(map(filtered_holder, holder))
        if not isinstance(holder, dict):
            return filter_facets({"": holder}).get("", WITHHELD)
        filtered = {}
        for key, value in holder.items():
            if key in _HOLDERS:
                filtered[key] = filtered_holder(value)
            elif key in FACET_GROUPS and isinstance(value, dict):
                filtered[key] = filter_facets(value)
            elif key in _IDENTITY and isinstance(value, str):
                filtered[key] = value
            else:
                filtered |= filter_facets({key: value})
        return filtered | identity_in(holder)

    document = decode(event)[0]
    filtered = filtered_holder(document)
    return event if filtered == document else msgspec.json.encode(filtered)


class LimitedReaderFilter(MaskingFilter):
    """Also withholds what concerns the datasets and jobs that the caller may not see."""

    may_withhold = True

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._hides_errors: dict[int, bool] = {}

    @cached_property
    def _hidden(self) -> HiddenNames:
        return hidden_names(self._caller)

    def text(self, text: str) -> str:
        return WITHHELD if self._hidden.occur_in(text) else mask_text(text)

    def event(self, data: bytes, run_row: int | None = None) -> bytes:
        """For an event whose job and datasets are visible."""

        def filter_facets(facets: dict[str, Any]) -> dict[str, Any]:
            if run_row and _ERROR_FACETS.intersection(facets) and self.runs_with_hidden_errors([run_row]):
                facets = {name: facet for name, facet in facets.items() if name not in _ERROR_FACETS}
            return self.facets(facets)

        return _with_facets_filtered(data, filter_facets)

    def runs_with_hidden_errors(self, run_rows: Collection[int]) -> set[int]:
        """An error may quote the rows of a table that it does not name, and a failed run seldom lists all its tables.

        So it is withheld if the run's code names something hidden, or its job or a run that it started has used any.
        """
        near_hidden = rows_of(self._caller).error_may_quote_hidden("t")
        select = f"SELECT t.id, t.sql_id, t.code_id, {near_hidden} FROM graphapp_run t WHERE t.id IN ({{keys}})"
        with row_filter(lifted=True):
            runs = sql.fetch_in(select, set(run_rows).difference(self._hides_errors))
        code = self.contents({key for run in runs for key in run[1:3] if key is not None and not run[3]})
        for row, sql_key, code_key, is_near in runs:
            self._hides_errors[row] = bool(is_near) or WITHHELD in (code.get(sql_key), code.get(code_key))
        return {row for row in run_rows if self._hides_errors[row]}

    def facets(self, facets: dict[str, Any]) -> dict[str, Any]:
        """A facet that names something hidden goes whole, since the rest of it is about that thing too."""
        shown = {}
        for name, facet in super().facets(facets).items():
            occur_in = self._hidden.occur_in_code if name in _CODE_FACETS else self._hidden.occur_in
            if name == "schema":
                shown[name] = self._columns(facet)
            elif not self._names_hidden({name: facet}, occur_in):
                shown[name] = _with_texts(facet, mask_row_values) if name in _ERROR_FACETS else facet
        return shown

    def _names_hidden(self, value: Any, occur_in: Callable[[str], bool]) -> bool:
        if isinstance(value, list):
            return any(self._names_hidden(item, occur_in) for item in value)
        if not isinstance(value, dict):
            return isinstance(value, str) and occur_in(value)
        namespace, name = value.get("namespace"), value.get("name")
        if isinstance(namespace, str) and isinstance(name, str) and not self._caller.may(Role.READ, namespace, name):
            return True
        return any(
            self._hidden.occur_in(key) or self._names_hidden(item, occur_in)
            for key, item in value.items()
            if key not in _ABOUT_THE_PRODUCER
        )

    def _columns(self, schema: Any) -> Any:
        """A visible dataset's columns are its own, whatever they are called."""
        return _with_texts(schema, self.text, {"name", "type", *_ABOUT_THE_PRODUCER})

    def contents(self, keys: Iterable[int]) -> dict[int, Any]:
        """Contents have no type, so each is told by its form. Whatever else there is, is filtered as text."""
        keys = set(keys)
        values = super().contents(keys)
        named = {key for value in values.values() for key in _name_keys(value)}
        visible = {key: (namespace, name) for key, namespace, name in sql.fetch_in(_VISIBLE_NAMES, named)}
        filtered = {key: self._content(value, visible) for key, value in values.items()}
        return filtered | {key: value for key, value in _WITHHELD_CONTENTS.items() if key in keys}

    def _content(self, value: Any, visible: dict[int, tuple[str, str]]) -> Any:
        def kept(keys: list[int] | None) -> list[int] | None:
            return keys and [key for key in keys if key in visible]

        if isinstance(value, str):
            return WITHHELD if self._hidden.occur_in_code(value) else value
        if _is_error(value):
            is_hidden = self._names_hidden(value, self._hidden.occur_in_code)
            return _WITHHELD_CONTENTS[WITHHELD_ERROR] if is_hidden else _with_texts(value, mask_row_values)
        if _is_schema(value):
            return self._columns(value)
        if _is_mapping(value):
            return self._mapping(value, visible)
        if _is_edges(value):
            outputs = [[key, kept(sources)] for key, sources in value["outputs"] if key in visible]
            return {"inputs": kept(value["inputs"]), "outputs": outputs}
        return kept(value) if _is_keys(value) else _with_texts(value, self.text, ("integration", "column"))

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


def _is_error(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"message", "stackTrace"}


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
