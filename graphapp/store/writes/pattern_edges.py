"""Replace the edges and column feeds of all the dated paths that a job has named by one row for their base.

The rows as sent stay, marked as folded, so that undoing a pattern needs no event.
"""

from collections.abc import Collection

from graphapp.models.db import bulk, sql
from graphapp.models.names import Folding
from graphapp.store.writes.job_groups import move_new_rows
from graphapp.util.ids import key_of

_AS_SENT, _FOR_BASE, _FOLDED = (int(folding) for folding in Folding)
_SENT_JOB = "COALESCE(t.sent_job_id, t.job_id)"


def _base(column: str) -> str:
    return f"(SELECT d.base_id FROM graphapp_dataset d WHERE d.id = t.{column})"


def _whole(column: str) -> str:
    return f"COALESCE({_base(column)}, t.{column})"


class _Table:
    def __init__(self, table: str, ends: tuple[str, ...], others: tuple[str, ...]) -> None:
        self.table = table
        self.ends = ends
        self.columns = (*ends, *others)
        self.values = ", ".join(
            (*map(_whole, ends), *(_SENT_JOB if column == "job_id" else f"t.{column}" for column in others))
        )
        self.is_folded = f"({' OR '.join(f'{_base(end)} IS NOT NULL' for end in ends)})"

    def fold(self, name_keys: Collection[int]) -> None:
        for end in self.ends:
            rows = sql.fetch_in(
                f"SELECT t.id, {self.values} FROM {self.table} t "
                f"WHERE t.{end} IN ({{keys}}) AND t.folding = {_AS_SENT} AND {self.is_folded}",
                name_keys,
            )
            marked = f"UPDATE {self.table} SET folding = {_FOLDED} WHERE id IN ({{keys}})"
            sql.execute_in(marked, [row for row, *_ in rows])
            self._add({tuple(values) for _, *values in rows})

    def refresh(self, name_keys: Collection[int], old_bases: Collection[int]) -> None:
        # A name that has just been folded may be the other end of such a row, too.
        stale = [*old_bases, *name_keys]
        for end in self.ends:
            sql.execute_in(f"DELETE FROM {self.table} WHERE {end} IN ({{keys}}) AND folding = {_FOR_BASE}", stale)
        for end in self.ends:
            unmarked = f"UPDATE {self.table} SET folding = {_AS_SENT} WHERE {end} IN ({{keys}}) AND folding = {_FOLDED}"
            sql.execute_in(unmarked, name_keys)
        self.fold(name_keys)
        for end in self.ends:
            names = "SELECT id FROM graphapp_dataset WHERE base_id IN ({keys}) OR id IN ({keys})"
            select = f"SELECT DISTINCT {self.values} FROM {self.table} t WHERE t.{end} IN ({names})"
            self._add(set(sql.fetch_in(f"{select} AND t.folding = {_FOLDED}", old_bases)))

    def delete(self, keys: Collection[int]) -> None:
        select = f"SELECT {', '.join(map(_base, self.ends))} FROM {self.table} t WHERE t.id IN ({{keys}})"
        bases = {base for ends in sql.fetch_in(select, keys) for base in ends if base is not None}
        sql.execute_in(f"DELETE FROM {self.table} WHERE id IN ({{keys}})", keys)
        self.refresh((), bases)

    def _add(self, rows: set[sql.Row]) -> None:
        keyed = {key_of("stands in", *row): (*row, _FOR_BASE) for row in rows}
        added = bulk.insert_missing(self.table, (*self.columns, "folding"), keyed)
        move_new_rows({keyed[key][self.columns.index("job_id")] for key in added} - {None})


_TABLES = EDGES, FEEDS = (
    _Table("graphapp_jobedge", ("name_id",), ("job_id", "role")),
    _Table("graphapp_columnfeed", ("source_id", "target_id"), ("job_id",)),
)


def fold(name_keys: Collection[int]) -> None:
    """After a batch has added rows for these names."""
    for table in _TABLES:
        table.fold(name_keys)


def refresh(name_keys: Collection[int], old_bases: Collection[int]) -> None:
    """After these names have left those bases, or got new ones."""
    for table in _TABLES:
        table.refresh(name_keys, old_bases)
