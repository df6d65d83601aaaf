"""Take back the names that only superseded rows gave.

Names otherwise only accumulate. So for each one that rows give, we keep when they did, and what it is without them.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphapp.events.event import Event
from graphapp.ingest import pattern_edges
from graphapp.ingest.names import Names
from graphapp.models import JobEdge
from graphapp.models.db import bulk, sql
from graphapp.models.names import RowSighting
from graphapp.util.ids import key_of
from graphapp.util.times import earliest, latest

_DATASET, _JOB, _EDGE = (int(kind) for kind in RowSighting.Kind)
_TABLES = {_DATASET: "graphapp_dataset", _JOB: "graphapp_job", _EDGE: "graphapp_jobedge"}
_SEEN = "t.sent, t.created_at, t.updated_at"
_STATE_COLUMNS = {
    # Any other dataset is there only because an admin's rule implies it.
    _DATASET: f"t.sent OR EXISTS (SELECT 1 FROM graphapp_link l WHERE l.target_id = t.id), {_SEEN}",
    _JOB: f"TRUE, {_SEEN}",
    _EDGE: "TRUE, TRUE, 0, 0",
}

_Subject = tuple[int, int]  # its kind and key
_Sighting = tuple[int, int, int, int]  # the run's hash, the subject, and the time


class _State(NamedTuple):
    named: bool = False
    sent: bool = False
    created_at: int = 0
    updated_at: int = 0

    def joined(self, other: "_State") -> "_State":
        times = earliest(self.created_at, other.created_at), latest(self.updated_at, other.updated_at)
        return _State(self.named or other.named, self.sent or other.sent, *times)


def revise_names(rows: list[Event], others: list[Event]) -> set[int]:
    """`rows` are all those of their runs, as they now count. Returns the datasets to regroup."""
    gained, lost = _replace_sightings(rows)
    said = dict(_states_in(Names(others)))
    kept = _kept_states(gained | lost | said.keys())
    states = {subject: state for subject, (_, state) in kept.items()} | _stored_states(gained - kept.keys())
    states = {subject: state.joined(said.get(subject, _State())) for subject, state in states.items()}

    from_rows = _row_states(list(lost))
    unsighted = {subject for subject, state in from_rows.items() if not state.named}
    _keep_states(kept, {subject: state for subject, state in states.items() if subject not in unsighted})
    revised = {subject: states[subject].joined(state) for subject, state in from_rows.items()}
    return _write(revised)


def _sightings(row: Event) -> Iterator[_Sighting]:
    assert row.job is not None
    run = key_of(row.run_id)
    yield run, _JOB, row.job.key, row.time
    for role, mentions in ((JobEdge.Role.READS, row.inputs), (JobEdge.Role.WRITES, row.outputs)):
        for mention in mentions:
            yield run, _DATASET, mention.name.key, row.time
            yield run, _EDGE, key_of(row.job.key, mention.name.key, int(role)), 0


def _replace_sightings(rows: list[Event]) -> tuple[set[_Subject], set[_Subject]]:
    """Returns the subjects that gained one, and those that lost one."""
    wanted = {sighting for row in rows for sighting in _sightings(row)}
    select = "SELECT id, run_hash, kind, name_key, time FROM graphapp_rowsighting WHERE run_hash IN ({keys})"
    stored = {row[1:]: row[0] for row in sql.fetch_in(select, {sighting[0] for sighting in wanted})}
    new, gone = wanted - stored.keys(), stored.keys() - wanted
    sql.execute_in("DELETE FROM graphapp_rowsighting WHERE id IN ({keys})", [stored[sighting] for sighting in gone])
    bulk.insert("graphapp_rowsighting", ("run_hash", "kind", "name_key", "time"), sorted(new))
    return {sighting[1:3] for sighting in new}, {sighting[1:3] for sighting in gone}


def _states_in(names: Names) -> Iterator[tuple[_Subject, _State]]:
    for kind, sightings in ((_DATASET, names.datasets), (_JOB, names.jobs)):
        for name, span in sightings.spans.items():
            yield (kind, name.key), _State(True, name in sightings.sent, *span)
    yield from (((_EDGE, key_of(*edge)), _State(True, True)) for edge in names.edges)


def _keys(subjects: Iterable[_Subject], kind: int) -> list[int]:
    return [key for its_kind, key in subjects if its_kind == kind]


def _stored_states(subjects: set[_Subject]) -> dict[_Subject, _State]:
    """Of names that no row has given yet."""
    states = dict.fromkeys(subjects, _State())
    for kind, table in _TABLES.items():
        select = f"SELECT t.id, {_STATE_COLUMNS[kind]} FROM {table} t WHERE t.id IN ({{keys}})"
        for key, named, sent, first, last in sql.fetch_in(select, _keys(subjects, kind)):
            states[kind, key] = _State(bool(named), bool(sent), first, last)
    return states


def _kept_states(subjects: set[_Subject]) -> dict[_Subject, tuple[int, _State]]:
    found = sql.fetch_in(
        f"SELECT id, kind, name_key, {', '.join(_State._fields)} FROM graphapp_namewithoutrows "
        "WHERE name_key IN ({keys})",
        {key for _, key in subjects},
    )
    return {(kind, key): (row, _State(*state)) for row, kind, key, *state in found}


def _keep_states(before: dict[_Subject, tuple[int, _State]], states: dict[_Subject, _State]) -> None:
    outdated = {subject: row for subject, (row, state) in before.items() if states.get(subject) != state}
    sql.execute_in("DELETE FROM graphapp_namewithoutrows WHERE id IN ({keys})", outdated.values())
    new = [(*subject, *state) for subject, state in states.items() if subject in outdated or subject not in before]
    bulk.insert("graphapp_namewithoutrows", ("kind", "name_key", *_State._fields), new)


def _row_states(subjects: list[_Subject]) -> dict[_Subject, _State]:
    own = "FROM graphapp_rowsighting t WHERE t.name_key = p.name AND t.kind = p.kind"
    named, first, last = (
        sql.probe_values("kind, name", subjects, f"SELECT t.time {own} {clauses} LIMIT 1")
        for clauses in ("", "AND t.time <> 0 ORDER BY t.time", "AND t.time <> 0 ORDER BY t.time DESC")
    )
    return {
        subject: _State() if any_time is None else _State(True, True, start or 0, end or 0)
        for subject, any_time, start, end in zip(subjects, named, first, last, strict=True)
    }


def _write(states: dict[_Subject, _State]) -> set[int]:
    """Regrouping removes a dataset that nothing names, unless it is a dated path."""
    namespaces: set[int] = set()
    unsent = [subject for subject, state in states.items() if not state.sent]
    for kind in (_DATASET, _JOB):
        table, keys = _TABLES[kind], _keys(states, kind)
        places = sql.fetch_in(f"SELECT namespace_key FROM {table} WHERE id IN ({{keys}})", keys)
        namespaces.update(key for (key,) in places)
        times = [(key, states[kind, key].created_at, states[kind, key].updated_at) for key in keys]
        bulk.update_numbers(table, ("created_at", "updated_at"), times)
        sql.execute_in(f"UPDATE {table} SET sent = FALSE WHERE id IN ({{keys}})", _keys(unsent, kind))

    unnamed = [subject for subject, state in states.items() if not state.named]
    select = (
        "SELECT d.base_id FROM graphapp_jobedge e JOIN graphapp_dataset d ON d.id = e.name_id WHERE e.id IN ({keys})"
    )
    bases = {base for (base,) in sql.fetch_in(select, _keys(unnamed, _EDGE)) if base is not None}
    for kind, table in _TABLES.items():
        only = "base_id IS NOT NULL" if kind == _DATASET else "TRUE"
        sql.execute_in(f"DELETE FROM {table} WHERE id IN ({{keys}}) AND {only}", _keys(unnamed, kind))
    pattern_edges.refresh((), bases)
    _revise_namespaces(namespaces)
    return {*_keys(unsent, _DATASET), *bases}


def _revise_namespaces(keys: set[int]) -> None:
    """A namespace spans the times of its datasets and jobs, and goes with the last of them."""
    spans: dict[int, _State] = {}
    for kind in (_DATASET, _JOB):
        for key, first, last in sql.fetch_in(
            f"SELECT namespace_key, MIN(NULLIF(created_at, 0)), MAX(NULLIF(updated_at, 0)) FROM {_TABLES[kind]} "
            "WHERE namespace_key IN ({keys}) GROUP BY namespace_key",
            keys,
        ):
            spans[key] = spans.get(key, _State()).joined(_State(True, True, first or 0, last or 0))
    times = [(key, span.created_at, span.updated_at) for key, span in spans.items()]
    bulk.update_numbers("graphapp_namespace", ("created_at", "updated_at"), times)
    sql.execute_in("DELETE FROM graphapp_namespace WHERE id IN ({keys})", keys - spans.keys())
