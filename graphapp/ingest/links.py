"""Names that symlinks join are one dataset. When a link arrives late, the history of its names moves together."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from graphapp.models import JobEdge, sql


class _Member(NamedTuple):
    namespace: str
    name: str
    key: int
    sent: bool
    shown_as: int


def groups_of(name_keys: Iterable[int]) -> dict[int, int]:
    """The dataset that each name belongs to."""
    return dict(sql.fetch_in("SELECT id, shown_as_id FROM graphapp_dataset WHERE id IN ({keys})", name_keys))


def regroup(name_keys: set[int]) -> set[int]:
    """Settle the groups of these names. Returns the datasets that gained a name."""
    links = _reachable_links(name_keys)
    graph: nx.Graph[int] = nx.Graph((source, target) for source, target, _ in links)
    select = "SELECT namespace, name, id, sent, shown_as_id FROM graphapp_dataset WHERE id IN ({keys})"
    members = {row[2]: _Member(*row) for row in sql.fetch_in(select, graph)}
    tables = {target for _, target, link_type in links if link_type == "TABLE"}
    locations = {target for _, target, link_type in links if link_type == "LOCATION"}
    moves: dict[int, int] = {}
    for component in nx.connected_components(graph):
        group = sorted(members[key] for key in component)
        shown = _shown_name(group, tables, locations)
        moves |= {member.key: shown for member in group if member.shown_as != shown}
    _move({members[key].shown_as: shown for key, shown in moves.items()}, moves)
    return set(moves.values())


def _reachable_links(name_keys: set[int]) -> set[tuple[int, int, str]]:
    links: set[tuple[int, int, str]] = set()
    reached, frontier = set(name_keys), name_keys
    while frontier:
        found = sql.fetch_in(
            "SELECT source_id, target_id, type FROM graphapp_link "
            "WHERE target_id IS NOT NULL AND (source_id IN ({keys}) OR target_id IN ({keys}))",
            frontier,
        )
        links.update(found)
        frontier = {key for link in found for key in link[:2]} - reached
        reached |= frontier
    return links


def _has_path(namespace: str) -> bool:
    return "/" in namespace.split("://", 1)[-1].rstrip("/")


def _shown_name(group: list[_Member], tables: set[int], locations: set[int]) -> int:
    sent = [member for member in group if member.sent]
    catalogued = [member for member in group if member.key in tables and not _has_path(member.namespace)]
    return (catalogued or [member for member in sent if member.key not in locations] or sent)[0].key


def _move(datasets: dict[int, int], names: dict[int, int]) -> None:
    """Both map an old key to the new group's."""
    moved = "SET dataset_id = %s WHERE dataset_id = %s"
    for old, new in datasets.items():
        sql.execute(f"UPDATE graphapp_version {moved}", (new, old))
        sql.execute(f"UPDATE graphapp_observation {moved}", (new, old))
        sql.execute(f"UPDATE graphapp_access {moved} AND NOT writes", (new, old))
    for name, new in names.items():
        # Writes have no index by dataset, which would slow every import for the sake of this rare step.
        sql.execute(
            "UPDATE graphapp_access SET dataset_id = %s WHERE writes AND name_id = %s AND run_id IN ("
            "SELECT r.id FROM graphapp_jobedge e JOIN graphapp_run r ON r.job_id = e.job_id "
            "WHERE e.name_id = %s AND e.role = %s)",
            (new, name, name, int(JobEdge.Role.WRITES)),
        )
    sql.update_numbers("graphapp_dataset", ("shown_as_id",), list(names.items()))


def runs_with_twin_versions(datasets: set[int]) -> set[str]:
    """The run ids that wrote one of these datasets under several of its names."""
    rows = sql.fetch_in(
        "SELECT r.run_id FROM graphapp_version v JOIN graphapp_run r ON r.id = v.run_id "
        "WHERE v.dataset_id IN ({keys}) GROUP BY v.dataset_id, r.run_id HAVING COUNT(DISTINCT v.name_id) > 1",
        datasets,
    )
    return {run_id for (run_id,) in rows}
