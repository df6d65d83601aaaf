"""What one write said about its columns, indexed for a walk in either direction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from graphapp.lineage.columns.schemas import has_both_cases
from graphapp.store.facts import AccessFact, DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import Spellings, structs_around
from graphapp.util.ids import name_of

MappingKey = tuple[int, int | None]  # the keys of a stored mapping and of the schema written with it
Source = tuple[int, str]  # a dataset's key and a field


class Transformation(NamedTuple):
    type: str | None  # DIRECT or INDIRECT
    subtype: str | None
    description: str | None
    masking: bool
    dataset_wide: bool = False  # it bears on every column, as a filter or a sort does


class Paths:
    """Dotted field paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = frozenset(paths)
        self._alike: dict[str, list[str]] = defaultdict(list)
        self._members: dict[str, list[str]] = defaultdict(list)
        for path in self.all:
            self._alike[path.lower()].append(path)
            for struct in structs_around(path.lower()):
                self._members[struct].append(path)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.all)

    def overlapping(self, path: str, case_matters: Callable[[str], bool]) -> list[str]:
        """The path itself, the structs that hold it, and its members, in any letter case unless that matters."""
        folded = path.lower()
        around = [found for name in (folded, *structs_around(folded)) for found in self._alike.get(name, ())]
        return sorted(
            found
            for found in (*around, *self._members.get(folded, ()))
            if not any(map(case_matters, _spelled_otherwise(path, found)))
        )


def _spelled_otherwise(path: str, other: str) -> Iterator[str]:
    """The starts of a path whose last part the other has in another letter case."""
    parts = path.split(".")
    for count, (part, others) in enumerate(zip(parts, other.split("."), strict=False), 1):
        if part != others:
            yield ".".join(parts[:count])


@dataclass(eq=False)
class Mapping:
    datasets: dict[int, DatasetRef]  # the sources, by key
    outputs: Paths
    by_output: dict[str, dict[Source, list[Transformation]]]
    dataset_wide: dict[Source, list[Transformation]]

    def sources_of(self, output: str) -> list[Source]:
        return sorted({*self.by_output.get(output, ()), *self.dataset_wide})

    def outputs_of(self, source: Source) -> list[str]:
        return sorted(self.outputs.all if source in self.dataset_wide else self._by_source.get(source, ()))

    def between(self, source: Source, output: str) -> tuple[Transformation, ...]:
        own = self.by_output.get(output, {}).get(source, ())
        return tuple(dict.fromkeys([*own, *self.dataset_wide.get(source, ())]))

    @cached_property
    def inputs(self) -> dict[int, Paths]:
        """By dataset key, the fields that were used."""
        fields: dict[int, list[str]] = defaultdict(list)
        for dataset, field in (*self._by_source, *self.dataset_wide):
            fields[dataset].append(field)
        return {dataset: Paths(paths) for dataset, paths in fields.items()}

    @cached_property
    def _by_source(self) -> dict[Source, list[str]]:
        outputs: dict[Source, list[str]] = defaultdict(list)
        for output, sources in self.by_output.items():
            for source in sources:
                outputs[source].append(output)
        return outputs


def load_mappings(history: History, keys: Iterable[MappingKey]) -> dict[MappingKey, Mapping]:
    """Load stored mappings. Each is built once for a history, however many runs reported it."""
    wanted, loaded = set(keys), history.memo("column mappings")
    missing = wanted - loaded.keys()
    contents = history.contents(key for pair in missing for key in pair)
    names = {
        name_of(source["namespace"], source["name"])
        for key, _ in missing
        for sources in (contents[key]["dataset"], *(field["inputFields"] for field in contents[key]["fields"].values()))
        for source in sources
    }
    known = history.datasets(name.key for name in names)
    datasets = {name[:2]: known.get(name.key) or DatasetRef(name.key, name.namespace, name.name) for name in names}
    loaded.update((pair, _build(contents[pair[0]], contents.get(pair[1]) or [], datasets)) for pair in missing)
    return {key: loaded[key] for key in wanted}


def mappings_of(history: History, accesses: Iterable[AccessFact]) -> dict[AccessFact, Mapping]:
    """The mapping of each write that reported one."""
    keys = {
        access: (access.column_lineage_key, access.schema_key)
        for access in accesses
        if access.writes and access.column_lineage_key is not None
    }
    mappings = load_mappings(history, keys.values())
    return {access: mappings[key] for access, key in keys.items()}


def fed_fields(history: History, access: AccessFact, tainted: Iterable[Source]) -> frozenset[str] | None:
    """The output fields of a write that these inputs feed, directly or not. None if it reported no mapping."""
    mapping = mappings_of(history, [access]).get(access)
    if mapping is None:
        return None
    return frozenset(
        output
        for dataset, field in tainted
        if dataset in mapping.inputs
        for case_matters in [partial(has_both_cases, history, (mapping.datasets[dataset], None), access.time)]
        for used in mapping.inputs[dataset].overlapping(field, case_matters)
        for output in mapping.outputs_of((dataset, used))
    )


def _build(
    stored: dict[str, Any], schema: list[dict[str, Any]], datasets: dict[tuple[str, str], DatasetRef]
) -> Mapping:
    used: dict[int, DatasetRef] = {}

    def read(entries: list[Any], fallback: list[Transformation], wide: bool) -> dict[Source, list[Transformation]]:
        sources: dict[Source, list[Transformation]] = {}
        for entry in entries:
            dataset = datasets[entry["namespace"], entry["name"]]
            used[dataset.key] = dataset
            steps = [
                Transformation(step["type"], step["subtype"], step["description"] or None, bool(step["masking"]), wide)
                for step in entry["transformations"]
            ]
            sources.setdefault((dataset.key, entry["field"]), []).extend(steps or fallback)
        return sources

    by_output = {
        name: read(field["inputFields"], _older_form(field), False) for name, field in stored["fields"].items()
    }
    dataset_wide = read(stored["dataset"], [Transformation("INDIRECT", None, None, False, True)], True)
    mapped = Spellings(by_output)
    in_schema = [column["name"] for column in schema] if dataset_wide else []
    own = Spellings(in_schema)
    reached = [name if own.has_several(name) else mapped.of(name) for name in in_schema]
    return Mapping(used, Paths([*by_output, *reached]), by_output, dataset_wide)


def _older_form(field: dict[str, Any]) -> list[Transformation]:
    """Before `transformations`, an output field had one type, such as IDENTITY or MASKED, for all its inputs."""
    kind, description = field["transformationType"] or None, field["transformationDescription"] or None
    if not (kind or description):
        return []
    word = (kind or "").upper()
    if word in ("DIRECT", "INDIRECT"):
        return [Transformation(word, None, description, False)]
    return [Transformation(None, kind, description, word == "MASKED")]
