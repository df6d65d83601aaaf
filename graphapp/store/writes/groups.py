"""Read and change which dataset names form one dataset, and move their history along."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from graphapp.models import Dataset, JobEdge
from graphapp.models.db import bulk, sql
from graphapp.store.search.texts import delete_texts_of
from graphapp.store.writes.shared_ids import mark_shared_ids
from graphapp.util.ids import Name, key_of
from graphapp.util.places import standard_name

_GROUP_OF_NAME = "(SELECT d.shown_as_id FROM graphapp_dataset d WHERE d.id = name_id)"
_IS_IMPLIED = "(d.named_only OR EXISTS (SELECT 1 FROM graphapp_link l WHERE l.target_id = d.id))"
_OF_PLACES = "(d.id IN ({keys}) OR d.place_key IN ({keys}))"
_IS_BASE = "EXISTS (SELECT 1 FROM graphapp_dataset f WHERE f.base_id = d.id)"


class RuleRow(NamedTuple):
    kind: str
    namespace: str
    name: str
    other_namespace: str
    other_name: str


class StoredName(NamedTuple):
    name: Name
    shown_as: int
    base: int | None
    partition: str | None
    sent: bool
    is_implied: bool  # some symlink leads to it, cut or not, or it is an output in name only
    is_base: bool
    linked_as: int | None

    @property
    def from_events(self) -> bool:
        """Any other is there only because a rule implies it."""
        return self.sent or self.is_implied


class Symlink(NamedTuple):
    source: int
    target: int
    type: str


class DatedPath(NamedTuple):
    """What a pattern splits a name into."""

    base: int
    partition: str


class NameGroups(NamedTuple):
    """By name key."""

    groups: dict[int, int]  # the dataset that it belongs to
    paths: dict[int, DatedPath]  # only for the names that a pattern has folded


def rule_rows() -> tuple[RuleRow, ...]:
    return tuple(map(RuleRow._make, sql.fetch(f"SELECT {', '.join(RuleRow._fields)} FROM graphapp_alias")))


def queue_for_regrouping(names: QuerySet[Dataset]) -> None:
    """Add PendingName rows without loading the names, of which a namespace can have millions."""
    select, params = names.values("id").query.sql_with_params()
    sql.execute(f"INSERT INTO graphapp_pendingname (id) {select} ON CONFLICT DO NOTHING", params)


def name_groups(name_keys: Iterable[int]) -> NameGroups:
    select = "SELECT id, shown_as_id, base_id, partition_text FROM graphapp_dataset WHERE id IN ({keys})"
    rows = sql.fetch_in(select, name_keys)
    paths = {key: DatedPath(base, partition) for key, _, base, partition in rows if base is not None}
    return NameGroups({key: group for key, group, _, _ in rows}, paths)


def stored_names(keys: Iterable[int]) -> dict[int, StoredName]:
    return _names_where("d.id IN ({keys})", keys)


def members_of(groups: Iterable[int]) -> dict[int, StoredName]:
    """The names of these datasets, apart from their dated paths."""
    return _names_where("d.shown_as_id IN ({keys}) AND d.base_id IS NULL", groups)


def spellings_of(places: Iterable[int]) -> dict[int, StoredName]:
    """The names that have these standard spellings, apart from dated paths."""
    return _names_where(f"{_OF_PLACES} AND d.base_id IS NULL", places)


def spelled_twice(names: Iterable[Name]) -> set[int]:
    """The keys of those of these stored names that another stored name is a spelling of."""
    places = {name.key: standard_name(name).key for name in names}
    select = "SELECT place_key, COUNT(*) FROM graphapp_dataset WHERE place_key IN ({keys}) GROUP BY place_key"
    others: dict[int, int] = dict(sql.fetch_in(select, set(places.values())))
    lone = sql.absent("graphapp_dataset", "id", [place for place, count in others.items() if count == 1])
    shared = others.keys() - set(lone)
    return {key for key, place in places.items() if place in shared}


def paths_of(bases: Iterable[int]) -> dict[int, StoredName]:
    return _names_where("d.base_id IN ({keys})", bases)


def _names_where(condition: str, keys: Iterable[int]) -> dict[int, StoredName]:
    rows = sql.fetch_in(
        f"SELECT d.namespace, d.name, d.id, d.shown_as_id, d.base_id, d.partition_text, d.sent, {_IS_IMPLIED}, "
        f"{_IS_BASE}, d.linked_as FROM graphapp_dataset d WHERE {condition}",
        keys,
    )
    return {
        key: StoredName(
            Name(namespace, name, key), shown_as, base, partition, bool(sent), bool(implied), bool(is_base), linked_as
        )
        for namespace, name, key, shown_as, base, partition, sent, implied, is_base, linked_as in rows
    }


def bases_or_selves(keys: Iterable[int]) -> dict[int, int]:
    """For a dated path the key of its base, and for any other name its own."""
    return dict(sql.fetch_in("SELECT id, COALESCE(base_id, id) FROM graphapp_dataset WHERE id IN ({keys})", keys))


def symlinks_of(names: Collection[StoredName]) -> list[Symlink]:
    """Those across namespaces that start or end at these names or at their dated paths."""
    select = "SELECT l.source_id, l.target_id, l.type FROM graphapp_link l"
    links = sql.fetch_in(
        f"{select} WHERE l.target_id IS NOT NULL AND (l.source_id IN ({{keys}}) OR l.target_id IN ({{keys}}))",
        [row.name.key for row in names],
    )
    for end in ("source", "target"):
        links += sql.fetch_in(
            f"{select} JOIN graphapp_dataset f ON f.id = l.{end}_id "
            "WHERE f.base_id IN ({keys}) AND l.target_id IS NOT NULL",
            [row.name.key for row in names if row.is_base],
        )
    return list(map(Symlink._make, links))


def set_groups(groups: Mapping[int, int]) -> None:
    bulk.update_numbers("graphapp_dataset", ("shown_as_id",), list(groups.items()))


def set_linked_parts(parts: Mapping[int, int | None]) -> None:
    if parts:
        update = "UPDATE graphapp_dataset SET linked_as = %s WHERE id = %s"
        sql.execute_many(update, [(part, key) for key, part in parts.items()])


def set_paths(paths: Mapping[int, DatedPath | None]) -> None:
    sql.execute_many(
        "UPDATE graphapp_dataset SET base_id = %s, partition_text = %s, linked_as = NULL WHERE id = %s",
        [(path.base, path.partition, key) if path else (None, None, key) for key, path in paths.items()],
    )


def move_paths_to_bases(bases: Iterable[int], paths: Iterable[int]) -> None:
    """Put these dated paths, and all those of these bases, in their base's group."""
    update = (
        "UPDATE graphapp_dataset SET shown_as_id = (SELECT b.shown_as_id FROM graphapp_dataset b "
        "WHERE b.id = graphapp_dataset.base_id) WHERE base_id IS NOT NULL AND"
    )
    sql.execute_in(f"{update} base_id IN ({{keys}})", bases)
    sql.execute_in(f"{update} id IN ({{keys}})", paths)


def remove_names(names: Collection[Name]) -> None:
    """Delete dataset names, and the namespaces that this leaves empty."""
    sql.execute_in("DELETE FROM graphapp_dataset WHERE id IN ({keys})", [name.key for name in names])
    mark_shared_ids("dataset", names)
    delete_texts_of("dataset", names)
    unused = "NOT EXISTS (SELECT 1 FROM graphapp_{} n WHERE n.namespace_key = graphapp_namespace.id)"
    sql.execute_in(
        f"DELETE FROM graphapp_namespace WHERE id IN ({{keys}}) AND {unused.format('dataset')} "
        f"AND {unused.format('job')}",
        {key_of(name.namespace) for name in names},
    )


def _listed(keys: Iterable[int]) -> str:
    return ",".join(map("{:d}".format, keys)) or "NULL"


def _runs_of_writers(name_keys: Iterable[int]) -> str:
    # Writes have no index by dataset, which would slow every import for the sake of this rare step.
    edges = f"graphapp_jobedge WHERE name_id IN ({_listed(name_keys)}) AND role = {JobEdge.Role.WRITES:d}"
    return f"SELECT r.id FROM graphapp_run r WHERE r.job_id IN (SELECT job_id FROM {edges})"


def runs_naming(rows: list[StoredName], bases: set[int]) -> set[int]:
    """The rows of the runs that may have used these names.

    One read stands for all the paths that its run read of a base, so any read of these bases counts.
    """
    if not rows:
        return set()
    keys = [row.name.key for row in rows]
    named = f"a.name_id IN ({_listed(keys)})"
    found = sql.fetch(
        "SELECT a.run_id FROM graphapp_access a "
        f"WHERE a.dataset_id IN ({_listed({row.shown_as for row in rows})}) AND NOT a.writes AND ({named} OR "
        f"(SELECT d.base_id FROM graphapp_dataset d WHERE d.id = a.name_id) IN ({_listed(bases)})) "
        f"UNION SELECT a.run_id FROM graphapp_access a WHERE a.run_id IN ({_runs_of_writers(keys)}) AND {named}"
    )
    return {row for (row,) in found}


def runs_with_changed_twins(sources: set[int], targets: set[int]) -> set[int]:
    """The runs that wrote a dataset under several names, as grouped before or now. Ask before the history moves."""
    if not sources:
        return set()
    found = sql.fetch(
        "SELECT MIN(r.id) FROM graphapp_version v JOIN graphapp_run r ON r.id = v.run_id "
        f"JOIN graphapp_dataset d ON d.id = v.name_id WHERE v.dataset_id IN ({_listed(sources | targets)}) "
        "GROUP BY r.run_id HAVING COUNT(*) > 1 AND MAX(CASE WHEN d.shown_as_id = v.dataset_id THEN 0 ELSE 1 END) = 1 "
        "AND 2 * COUNT(DISTINCT v.name_id) > COUNT(DISTINCT v.dataset_id) + COUNT(DISTINCT d.shown_as_id)"
    )
    return {row for (row,) in found}


def move_history(sources: set[int], name_keys: set[int]) -> None:
    """Point the history of the datasets in `sources` at the groups that its names are now in."""
    if not sources:
        return
    move = (
        f"SET dataset_id = {_GROUP_OF_NAME} WHERE {{}} IN ({_listed(sources)}) AND dataset_id <> {_GROUP_OF_NAME}"
    ).format
    sql.execute(f"UPDATE graphapp_version {move('dataset_id')}")
    sql.execute(f"UPDATE graphapp_observation {move('dataset_id')}")
    sql.execute(f"UPDATE graphapp_access {move('dataset_id')} AND NOT writes")
    sql.execute(
        f"UPDATE graphapp_access {move('dataset_id + 0')} AND writes AND run_id IN ({_runs_of_writers(name_keys)})"
    )
