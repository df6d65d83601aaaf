"""Store when flat rows gave each name, and what the name would be without them."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from graphapp.models.db import bulk, sql
from graphapp.models.names import AboutName
from graphapp.store.search.texts import delete_texts_of
from graphapp.store.writes import names
from graphapp.store.writes.shared_ids import mark_shared_ids
from graphapp.util.ids import Name, key_of
from graphapp.util.times import earliest, latest

DATASET, JOB, EDGE = (int(kind) for kind in AboutName.Kind)
_NAMES: dict[int, names.Kind] = {DATASET: "dataset", JOB: "job"}
_TABLES = {DATASET: "graphapp_dataset", JOB: "graphapp_job", EDGE: "graphapp_jobedge"}
_SEEN = "t.sent, t.created_at, t.updated_at"
_STATE_COLUMNS = {
    # Any other dataset is there only because an admin's rule implies it.
    DATASET: f"t.sent OR EXISTS (SELECT 1 FROM graphapp_link l WHERE l.target_id = t.id), {_SEEN}",
    JOB: f"TRUE, {_SEEN}",
    EDGE: "TRUE, TRUE, 0, 0",
}


class Subject(NamedTuple):
    """A dataset name, a job, or an edge between the two."""

    kind: int
    key: int


class RowMention(NamedTuple):
    run_hash: int
    kind: int
    name_key: int
    time: int


class State(NamedTuple):
    named: bool = False
    sent: bool = False
    created_at: int = 0
    updated_at: int = 0

    def joined(self, other: "State") -> "State":
        times = earliest(self.created_at, other.created_at), latest(self.updated_at, other.updated_at)
        return State(self.named or other.named, self.sent or other.sent, *times)


def has_rows() -> bool:
    return bool(sql.fetch("SELECT 1 FROM graphapp_rowsighting LIMIT 1"))


def runs_with_rows(run_ids: Iterable[str]) -> set[str]:
    hashes = {key_of(run_id): run_id for run_id in run_ids}
    found = sql.fetch_in("SELECT DISTINCT run_hash FROM graphapp_rowsighting WHERE run_hash IN ({keys})", hashes)
    return {hashes[run_hash] for (run_hash,) in found}


def named_by_rows_of(run_ids: Iterable[str]) -> set[Subject]:
    select = "SELECT kind, name_key FROM graphapp_rowsighting WHERE run_hash IN ({keys})"
    return set(map(Subject._make, sql.fetch_in(select, map(key_of, run_ids))))


def replace_mentions(wanted: set[RowMention]) -> tuple[set[Subject], set[Subject]]:
    """Make these the only mentions of their runs. Returns the subjects that gained one, and those that lost one."""
    select = f"SELECT id, {', '.join(RowMention._fields)} FROM graphapp_rowsighting WHERE run_hash IN ({{keys}})"
    stored = {RowMention._make(rest): row for row, *rest in sql.fetch_in(select, {one.run_hash for one in wanted})}
    new, gone = wanted - stored.keys(), stored.keys() - wanted
    sql.execute_in("DELETE FROM graphapp_rowsighting WHERE id IN ({keys})", [stored[mention] for mention in gone])
    bulk.insert("graphapp_rowsighting", RowMention._fields, sorted(new))
    return {Subject(one.kind, one.name_key) for one in new}, {Subject(one.kind, one.name_key) for one in gone}


def _keys(subjects: Iterable[Subject], kind: int) -> list[int]:
    return [subject.key for subject in subjects if subject.kind == kind]


def stored_states(subjects: Collection[Subject]) -> dict[Subject, State]:
    """What the tables of names and edges say of these."""
    states = dict.fromkeys(subjects, State())
    for kind, table in _TABLES.items():
        select = f"SELECT t.id, {_STATE_COLUMNS[kind]} FROM {table} t WHERE t.id IN ({{keys}})"
        for key, named, sent, first, last in sql.fetch_in(select, _keys(subjects, kind)):
            states[Subject(kind, key)] = State(bool(named), bool(sent), first, last)
    return states


class StatesWithoutRows:
    """The NameWithoutRows rows of some subjects."""

    def __init__(self, subjects: Iterable[Subject]) -> None:
        select = f"SELECT id, kind, name_key, {', '.join(State._fields)} FROM graphapp_namewithoutrows"
        found = sql.fetch_in(f"{select} WHERE name_key IN ({{keys}})", {subject.key for subject in subjects})
        self._rows = {Subject(kind, key): row for row, kind, key, *_ in found}
        self.states = {Subject(kind, key): State(*state) for _, kind, key, *state in found}

    def replace(self, states: Mapping[Subject, State]) -> None:
        outdated = [row for subject, row in self._rows.items() if states.get(subject) != self.states[subject]]
        sql.execute_in("DELETE FROM graphapp_namewithoutrows WHERE id IN ({keys})", outdated)
        new = [(*subject, *state) for subject, state in states.items() if self.states.get(subject) != state]
        bulk.insert("graphapp_namewithoutrows", ("kind", "name_key", *State._fields), new)


def states_from_rows(subjects: list[Subject]) -> dict[Subject, State]:
    """What the stored mentions alone say of these."""
    own = "FROM graphapp_rowsighting t WHERE t.name_key = p.name AND t.kind = p.kind"
    named, first, last = (
        sql.probe_values("kind, name", subjects, f"SELECT t.time {own} {clauses} LIMIT 1")
        for clauses in ("", "AND t.time <> 0 ORDER BY t.time", "AND t.time <> 0 ORDER BY t.time DESC")
    )
    return {
        subject: State() if any_time is None else State(True, True, start or 0, end or 0)
        for subject, any_time, start, end in zip(subjects, named, first, last, strict=True)
    }


def states_without_rows(subjects: Collection[Subject]) -> dict[Subject, State]:
    """What real events alone have said of these."""
    kept = StatesWithoutRows(subjects).states
    return {subject: kept.get(subject, state) for subject, state in stored_states(subjects).items()}


def add_rows_to(states: Mapping[Subject, State]) -> dict[Subject, State]:
    """Record these as what real events alone say. Returns them with what the stored mentions add."""
    kept = StatesWithoutRows(states)
    from_rows = states_from_rows([subject for subject in kept.states if subject in states])
    others = {subject: state for subject, state in kept.states.items() if subject not in states}
    kept.replace(others | {subject: states[subject] for subject, state in from_rows.items() if state.named})
    return {subject: state.joined(from_rows.get(subject, State())) for subject, state in states.items()}


def save_states(states: Mapping[Subject, State]) -> set[int]:
    """Write states to the tables of names and edges. Returns the bases of the dated paths that lost an edge.

    A dataset that nothing names is left for regrouping to remove, unless it is a dated path.
    """
    namespaces: set[int] = set()
    for kind, table in _NAMES.items():
        own = {subject.key: state for subject, state in states.items() if subject.kind == kind}
        found = sql.fetch_in(f"SELECT namespace_key FROM graphapp_{table} WHERE id IN ({{keys}})", own)
        namespaces.update(key for (key,) in found)
        names.set_times(table, {key: (state.created_at, state.updated_at) for key, state in own.items()})
        names.mark_sent(table, [key for key, state in own.items() if not state.sent], sent=False)
    bases = _delete([subject for subject, state in states.items() if not state.named])
    _revise_namespaces(namespaces)
    return bases


def _delete(subjects: list[Subject]) -> set[int]:
    select = "SELECT d.base_id FROM graphapp_jobedge e JOIN graphapp_dataset d ON d.id = e.name_id"
    found = sql.fetch_in(f"{select} WHERE e.id IN ({{keys}})", _keys(subjects, EDGE))
    sql.execute_in("DELETE FROM graphapp_jobedge WHERE id IN ({keys})", _keys(subjects, EDGE))
    for kind, table in _NAMES.items():
        source = f"FROM graphapp_{table} WHERE id IN ({{keys}}) {'AND base_id IS NOT NULL' if kind == DATASET else ''}"
        gone = list(map(Name._make, sql.fetch_in(f"SELECT namespace, name, id {source}", _keys(subjects, kind))))
        sql.execute_in(f"DELETE {source}", _keys(subjects, kind))
        mark_shared_ids(table, gone)
        delete_texts_of(table, gone)
    return {base for (base,) in found if base is not None}


def _revise_namespaces(keys: set[int]) -> None:
    """Give each namespace the times of its datasets and jobs, and delete one that has none."""
    times: dict[int, names.Seen] = {}
    for table in _NAMES.values():
        for key, first, last in sql.fetch_in(
            f"SELECT namespace_key, MIN(NULLIF(created_at, 0)), MAX(NULLIF(updated_at, 0)) FROM graphapp_{table} "
            "WHERE namespace_key IN ({keys}) GROUP BY namespace_key",
            keys,
        ):
            known_first, known_last = times.get(key, names.NEVER_SEEN)
            times[key] = earliest(known_first, first or 0), latest(known_last, last or 0)
    names.set_times("namespace", times)
    sql.execute_in("DELETE FROM graphapp_namespace WHERE id IN ({keys})", keys - times.keys())
