"""Find which schemas, SQL texts and other contents the rows of runs and events refer to."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.db.models import Model

from graphapp import models
from graphapp.models.db import sql
from graphapp.store.search.texts import Kind

_FIRST_ROWS = 2000
_NEWEST_OF_A_JOB = 20
_SEARCHED = ("t.sql_id", "t.schema_id", "t.details_id")
_OF_TEXTS = ("t.sql_id", "t.code_id")
_SENT_JOB = "COALESCE(t.sent_job_id, t.job_id)"


class Use(NamedTuple):
    kind: Kind
    name_key: int
    content: int
    is_searched: bool


class _Table(NamedTuple):
    model: type[Model]
    kind: Kind
    key: str
    owner: str  # the column that holds the row of its run, or else of its event

    @property
    def name(self) -> str:
        return self.model._meta.db_table

    @property
    def columns(self) -> list[str]:
        return [f"t.{field.column}" for field in self.model._meta.fields if field.related_model is models.Content]

    def uses(self, source: str, keys: Iterable[int]) -> set[Use]:
        name = _SENT_JOB if self.kind == "job" else "t.name_id"
        rows = sql.fetch_in(f"SELECT DISTINCT {name}, {', '.join(self.columns)} FROM {source}", keys)
        searched = [column in _SEARCHED for column in self.columns]
        return {
            Use(self.kind, key, content, is_searched)
            for key, *contents in rows
            for content, is_searched in zip(contents, searched, strict=True)
            if content is not None
        }


_TABLES = _RUNS, _STATEMENTS, _ACCESSES, _OBSERVATIONS, _VERSIONS = (
    _Table(models.Run, "job", "id", "id"),
    _Table(models.JobStatement, "job", "event_id", "event_id"),
    _Table(models.Access, "dataset", "id", "run_id"),
    _Table(models.Observation, "dataset", "id", "event_id"),
    _Table(models.Version, "dataset", "id", "run_id"),
)


def uses_by(run_rows: Collection[int], event_rows: Collection[int]) -> set[Use]:
    found = set()
    for table in _TABLES:
        rows = event_rows if table.owner == "event_id" else run_rows
        found |= table.uses(f"{table.name} t WHERE t.{table.owner} IN ({{keys}})", rows)
    return found


def unused(contents: set[int], texts: set[int]) -> set[int]:
    """Those that no row refers to. No index says so: rows are read, oldest first, until each has been found.

    `texts` are those that can only be SQL or code.
    """
    contents = set(contents)
    for table, first, last in _stretches():
        if not contents:
            break
        wanted = contents if table.kind == "job" else contents - texts
        columns = _OF_TEXTS if wanted <= texts else table.columns
        refers = " OR ".join(f"{column} IN ({{keys}})" for column in columns)
        source = f"{table.name} t WHERE t.{table.key} BETWEEN {first:d} AND {last:d} AND ({refers})"
        contents.difference_update(use.content for use in table.uses(source, wanted))
    return contents


def _stretches() -> Iterator[tuple[_Table, int, int]]:
    """The tables take turns, with ranges of rows that double in length."""
    ends = {}
    for table in _TABLES:
        of_table = f"({table.key}) FROM {table.name}"
        ((first, last),) = sql.fetch(f"SELECT (SELECT MIN{of_table}), (SELECT MAX{of_table})")
        if first is not None:
            ends[table] = first, last
    length = _FIRST_ROWS
    while ends:
        yield from ((table, first, first + length - 1) for table, (first, _) in ends.items())
        ends = {table: (first + length, last) for table, (first, last) in ends.items() if first + length <= last}
        length *= 2


def searched_uses(datasets: Collection[int], by_sql: Collection[int], by_details: Collection[int]) -> set[Use]:
    """At least those by which search can find these datasets and jobs, which goes by what is said of them now."""
    rows = []
    whole_jobs: set[int] = set()
    for column, jobs in (("sql_id", by_sql), ("details_id", by_details)):
        select = "SELECT DISTINCT COALESCE(joined_to_id, id) FROM graphapp_job WHERE id IN ({keys})"
        probes = sql.fetch_in(select, jobs)
        whole_jobs.update(job for (job,) in probes)
        newest = (
            f"WHERE t.job_id = p.job AND t.{column} IS NOT NULL ORDER BY t.started_at DESC LIMIT {_NEWEST_OF_A_JOB}"
        )
        rows += [row for some in sql.probe_rows("job", probes, "graphapp_run", "t.id", newest) for (row,) in some]
    of_edges = (
        "graphapp_jobedge e CROSS JOIN graphapp_run r CROSS JOIN graphapp_access t WHERE e.name_id IN ({keys}) "
        "AND r.job_id = e.job_id AND t.run_id = r.id AND t.name_id + 0 = e.name_id"
    )
    observed = (
        "graphapp_dataset d CROSS JOIN graphapp_observation t WHERE d.id IN ({keys}) AND t.dataset_id = d.shown_as_id"
    )
    return {
        *_RUNS.uses("graphapp_run t WHERE t.id IN ({keys})", rows),
        *_STATEMENTS.uses("graphapp_jobstatement t WHERE t.job_id IN ({keys})", whole_jobs),
        *_ACCESSES.uses(of_edges, datasets),
        *_OBSERVATIONS.uses(observed, datasets),
    }
