"""Load the column lineage that runs and dataset events reported."""

from collections.abc import Iterable
from typing import Any

from graphapp.lineage.columns.mapping import Link, Links, Mapping, Transformation
from graphapp.lineage.columns.paths import Paths
from graphapp.store.facts import AccessFact, DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import Spellings
from graphapp.util.ids import name_of

MappingKey = tuple[int, int | None]  # the keys of a stored mapping and of the schema written with it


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
    datasets = {name[:2]: known[name.key] for name in names if name.key in known}
    loaded.update((pair, _build(contents[pair[0]], contents.get(pair[1]) or [], datasets)) for pair in missing)
    return {key: loaded[key] for key in wanted}


def reported_mappings(history: History, accesses: Iterable[AccessFact]) -> dict[AccessFact, Mapping]:
    """The mapping of each write that reported one."""
    keys = {
        access: (access.column_lineage_key, access.schema_key)
        for access in accesses
        if access.writes and access.column_lineage_key is not None
    }
    mappings = load_mappings(history, keys.values())
    return {access: mappings[key] for access, key in keys.items()}


def _build(
    stored: dict[str, Any], schema: list[dict[str, Any]], datasets: dict[tuple[str, str], DatasetRef]
) -> Mapping:
    used: dict[int, DatasetRef] = {}

    def read(entries: list[Any], fallback: list[Transformation], wide: bool) -> Links:
        links: Links = {}
        for entry in entries:
            if (dataset := datasets.get((entry["namespace"], entry["name"]))) is None:
                continue  # a prune or an erasure has removed it
            used[dataset.key] = dataset
            steps = [
                Transformation(step["type"], step["subtype"], step["description"] or None, bool(step["masking"]), wide)
                for step in entry["transformations"]
            ]
            source = dataset.key, entry["field"]
            links[source] = links.get(source, Link()).joined(Link(tuple(steps or fallback)))
        return links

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
