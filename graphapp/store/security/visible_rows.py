"""For each table, the SQL for what a limited reader sees of it. A table that is not listed here cannot be read.

A job is visible if a grant covers its name, and a dataset if a grant covers any of its names. Only numbers and hex
digits are written into the SQL.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from django.apps import apps

from graphapp.access.caller import Grant
from graphapp.events.event import Kind
from graphapp.models.db import sql
from graphapp.util.ids import key_of

# In place of the key of a text that is withheld.
WITHHELD_TEXT = 1
WITHHELD_ERROR = 2

# These hold no names, or their views admit only the sender of an upload, or an admin.
UNFILTERED = {
    "store",
    "upload",
    "uploadfile",
    "uploadchunk",
    "user",
    "token",
    "session",
    "loginattempt",
    "auditentry",
    "lease",
    "prune",
    "heldevent",
    "kafkagroup",
    "kafkaposition",
    "rejectedmessage",
    "formerid",
    "pendingname",
    "pendingrun",
    "pendingupgrade",
    "readgate",
    "rebuild",
}


class UnlistedTable(Exception):
    pass


class _View(NamedTuple):
    """Of a table `t`: the rows that are kept, and the columns that are replaced."""

    where: str = "TRUE"
    replaced: dict[str, str] = {}


class VisibleRows:
    def __init__(self, grants: frozenset[Grant], schema: str) -> None:
        self._grants = sorted(grants)
        self._schema = schema
        self._selects: dict[tuple[str, bool], str] = {}

    def select(self, table: str, of_known_runs: bool) -> str | None:
        """None if the table may be read as it is."""
        name = table.removeprefix("graphapp_")
        if name in UNFILTERED:
            return None
        if (name, of_known_runs) not in self._selects:
            if name not in VIEWS:
                raise UnlistedTable(f"What a limited reader may see of {table} is not defined.")
            where, replaced = VIEWS[name](self)
            if name == "version" and of_known_runs:
                replaced = {}
            model = next(model for model in apps.get_models() if model._meta.db_table == table)
            names = [str(field.column) for field in model._meta.concrete_fields]
            names += [] if sql.is_postgres() else ["rowid"]
            columns = ", ".join(f'{replaced.get(column, f"t.{column}")} AS "{column}"' for column in names)
            self._selects[name, of_known_runs] = f"SELECT {columns} FROM {self.real(name)} t WHERE {where}"
        return self._selects[name, of_known_runs]

    def real(self, name: str) -> str:
        return f"{self._schema}.graphapp_{name}"

    def covers(self, row: str, name: str = "name", namespace_key: str = "namespace_key") -> str:
        """Whether a grant covers the name in this row."""
        # With `+ 0` the planner never starts from a namespace's index, which would cost as much as it has names.
        namespace = f"{row}.{namespace_key} + 0"
        tests = [
            f"({namespace} = {key_of(grant.namespace):d} AND {_starts_with(f'{row}.{name}', grant.prefix)})"
            for grant in self._grants
        ]
        return f"({' OR '.join(tests) or 'FALSE'})"

    def namespace(self, key: str) -> str:
        keys = sorted({key_of(grant.namespace) for grant in self._grants})
        return f"{key} IN ({', '.join(map(str, keys))})" if keys else "FALSE"

    def _exists(self, table: str, alias: str, where: str) -> str:
        # This keeps it a seek for each row. A planner would else make it a join or a hash, of the whole table.
        fence = "OFFSET 0" if sql.is_postgres() else "LIMIT 1"
        return f"EXISTS (SELECT 1 FROM {self.real(table)} {alias} WHERE {where} {fence})"

    def job(self, key: str) -> str:
        return self._exists("job", "vj", f"vj.id = {key} AND {self.covers('vj')}")

    def name(self, key: str) -> str:
        return self._exists("dataset", "vn", f"vn.id = {key} AND {self.covers('vn')}")

    def dataset(self, key: str) -> str:
        """The right to one dated path that a pattern has folded is no right to all the others."""
        return self._exists("dataset", "vd", f"vd.shown_as_id = {key} AND vd.base_id IS NULL AND {self.covers('vd')}")

    def dataset_as_named(self, key: str, name_key: str) -> str:
        """Any writer can send another spelling, so the right to one is no right to what was sent under the rest."""
        whole = f"(SELECT COALESCE(vm.base_id, vm.id) FROM {self.real('dataset')} vm WHERE vm.id = {name_key})"
        part = f"(SELECT vl.linked_as FROM {self.real('dataset')} vl WHERE vl.id = {whole})"
        granted = f"vd.shown_as_id = {key} AND vd.base_id IS NULL AND {self.covers('vd')}"
        return self._exists("dataset", "vd", f"{granted} AND (vd.linked_as IS NULL OR vd.linked_as = {part})")

    def report(self, row: str) -> str:
        """For a row of a read, a write, a version or a dataset event."""
        return self.dataset_as_named(f"{row}.dataset_id", f"{row}.name_id")

    def dataset_named(self, name_key: str) -> str:
        visible = self.dataset_as_named("vg.shown_as_id", "vg.id")
        return self._exists("dataset", "vg", f"vg.id = {name_key} AND {visible}")

    def run(self, row: str) -> str:
        return self._exists("run", "vr", f"vr.id = {row} AND {self.job('vr.job_id')}")

    def run_touches_hidden(self, row: str) -> str:
        return self._exists("access", "va", f"va.run_id = {row} AND NOT {self.report('va')}")

    def borrows_hidden(self, row: str) -> str:
        """A run that names no dataset, such as one query of a task, holds SQL about its parent's."""
        hidden = f"NOT {self.job('vp.job_id')} OR {self.run_touches_hidden('vp.id')}"
        parent = self._exists("run", "vp", f"vp.run_key = {row}.parent_key AND ({hidden})")
        return f"NOT {row}.has_inputs AND NOT {row}.has_outputs AND {parent}"

    def job_touches_hidden(self, key: str) -> str:
        return self._exists("jobedge", "ve", f"ve.job_id = {key} AND NOT {self.dataset_named('ve.name_id')}")

    def error_may_quote_hidden(self, row: str) -> str:
        """Whether this run's job or a child's has used anything hidden, or it stands for a parent that has."""
        used = f"NOT {self.job('vk.job_id')} OR {self.job_touches_hidden('vk.job_id')}"
        child = self._exists("run", "vk", f"vk.parent_key = {row}.run_key AND ({used})")
        return f"({self.job_touches_hidden(f'{row}.job_id')} OR ({self.borrows_hidden(row)}) OR {child})"

    def datasets_view(self) -> _View:
        """A hidden name of a visible dataset is spelled as the first visible one."""

        def spelled(column: str) -> str:
            others = f"FROM {self.real('dataset')} vo WHERE vo.shown_as_id = t.shown_as_id AND vo.base_id IS NULL"
            others += f" AND {self.covers('vo')}"
            first = f"SELECT vo.{column} {others} ORDER BY vo.id <> vo.shown_as_id, vo.namespace, vo.name LIMIT 1"
            return f"CASE WHEN {self.covers('t')} THEN t.{column} ELSE ({first}) END"

        columns = ("namespace", "namespace_key", "name", "sort_name")
        return _View(self.dataset("t.shown_as_id"), {column: spelled(column) for column in columns})

    def runs_view(self) -> _View:
        seen = self._exists("run", "vp", f"vp.run_key = t.parent_key AND {self.job('vp.job_id')}")
        known_parent = f"{self.job('t.parent_job_id')} AND {seen}"
        return _View(
            self.job("t.job_id"),
            {
                **_without_code(f"{self.run_touches_hidden('t.id')} OR ({self.borrows_hidden('t')})"),
                **{column: _only_if(known_parent, column) for column in ("parent_run_id", "parent_job_id")},
            },
        )

    def events_view(self) -> _View:
        """An event is visible only if all that its run has read and written is, under the names that were sent."""
        hidden_name = self._exists("access", "vx", f"vx.run_id = t.run_id AND NOT {self.name('vx.name_id')}")
        told = "vc.id = t.run_id AND vc.sql_id IS NOT NULL"
        borrowed = self._exists("run", "vc", f"{told} AND {self.borrows_hidden('vc')}")
        edges = self._exists("jobedge", "ve", f"ve.job_id = vs.job_id AND NOT {self.name('ve.name_id')}")
        stated = self._exists("jobstatement", "vs", f"vs.event_id = t.id AND {self.job('vs.job_id')} AND NOT {edges}")
        observed = self._exists("observation", "vb", f"vb.event_id = t.id AND {self.name('vb.name_id')}")
        of_run = f"{self.run('t.run_id')} AND NOT {hidden_name} AND NOT {borrowed}"
        return _View(
            f"CASE WHEN t.run_id IS NOT NULL THEN {of_run} WHEN t.kind = {Kind.JOB:d} THEN {stated} ELSE {observed} END"
        )

    def sent_by_visible_service(self) -> _View:
        return _View(f"t.service_id + 0 IN (SELECT vs.id FROM {self.real('service')} vs WHERE {self.covers('vs')})")

    def attached(self, row: str) -> str:
        key = f"{row}.name_key"
        return f"CASE WHEN {row}.kind = 'job' THEN {self.job(key)} ELSE {self.dataset_named(key)} END"

    def tags_view(self) -> _View:
        """A tag's name may tell of what it is on, unless that is nothing yet."""
        on_visible = self._exists("tagging", "vt", f"vt.tag = t.name AND {self.attached('vt')}")
        return _View(f"{on_visible} OR NOT {self._exists('tagging', 'vt', 'vt.tag = t.name')}")

    def aliases_view(self) -> _View:
        def whole(column: str) -> str:
            names = [grant.namespace.encode() for grant in self._grants if grant.namespace and not grant.prefix]
            return f"({' OR '.join(f'{_bytes_of(column)} = {_literal(name)}' for name in names) or 'FALSE'})"

        of_namespaces = f"{whole('t.namespace')} AND (t.kind = 'pattern' OR {whole('t.other_namespace')})"
        of_datasets, of_jobs = (f"{sees('t.name_key')} AND {sees('t.other_key')}" for sees in (self.name, self.job))
        return _View(f"({of_namespaces}) OR CASE WHEN t.kind = 'job' THEN {of_jobs} ELSE {of_datasets} END")

    def feeds_view(self) -> _View:
        """A source that only column lineage names has no row to judge it by. Its mapping is filtered when read."""
        source = self._exists("dataset", "vf", f"vf.id = t.source_id AND NOT {self.dataset('vf.shown_as_id')}")
        return _View(
            f"{self.dataset_named('t.target_id')} AND NOT {source} AND (t.job_id IS NULL OR {self.job('t.job_id')})"
        )


def _bytes_of(column: str) -> str:
    return f"convert_to({column}, 'UTF8')" if sql.is_postgres() else f"CAST({column} AS BLOB)"


def _literal(data: bytes) -> str:
    return f"decode('{data.hex()}', 'hex')" if sql.is_postgres() else f"x'{data.hex()}'"


def _starts_with(column: str, prefix: str) -> str:
    data = prefix.encode()
    return f"substr({_bytes_of(column)}, 1, {len(data)}) = {_literal(data)}" if data else "TRUE"


def _only_if(condition: str, column: str) -> str:
    return f"CASE WHEN {condition} THEN t.{column} END"


def _without_code(condition: str) -> dict[str, str]:
    withheld = {"sql_id": WITHHELD_TEXT, "sql_shape": "NULL", "code_id": WITHHELD_TEXT, "error_id": WITHHELD_ERROR}
    return {
        column: f"CASE WHEN t.{column} IS NULL THEN NULL WHEN {condition} THEN {key} ELSE t.{column} END"
        for column, key in withheld.items()
    }


def _nothing(rows: VisibleRows) -> _View:
    return _View("FALSE")


VIEWS: dict[str, Callable[[VisibleRows], _View]] = {
    "namespace": lambda rows: _View(rows.namespace("t.id")),
    "dataset": VisibleRows.datasets_view,
    "job": lambda rows: _View(rows.covers("t")),
    "link": lambda rows: _View(f"{rows.name('t.source_id')} AND (t.target_id IS NULL OR {rows.name('t.target_id')})"),
    "jobedge": lambda rows: _View(f"{rows.job('t.job_id')} AND {rows.dataset_named('t.name_id')}"),
    "columnfeed": VisibleRows.feeds_view,
    "run": VisibleRows.runs_view,
    "jobstatement": lambda rows: _View(rows.job("t.job_id"), _without_code(rows.job_touches_hidden("t.job_id"))),
    "access": lambda rows: _View(f"{rows.run('t.run_id')} AND {rows.report('t')}"),
    "observation": lambda rows: _View(rows.report("t")),
    "version": lambda rows: _View(rows.report("t"), {"run_id": _only_if(rows.run("t.run_id"), "run_id")}),
    "event": VisibleRows.events_view,
    "block": lambda rows: _View(replaced={"data": "NULL"}),
    "content": _nothing,
    "copiedstretch": _nothing,
    "watchedfile": _nothing,
    "rowsighting": _nothing,
    "namewithoutrows": _nothing,
    "eventcount": _nothing,
    "sourceuse": lambda rows: _View(rows.name("t.name_id")),
    "source": _nothing,
    "erasure": _nothing,
    "pin": lambda rows: _View(rows.dataset_named("t.name_key")),
    "namespacenote": lambda rows: _View(rows.namespace("t.id")),
    "tag": VisibleRows.tags_view,
    "searchtext": lambda rows: _View(rows.attached("t")),
    "tagging": lambda rows: _View(rows.attached("t")),
    "dismissal": lambda rows: _View(rows.attached("t")),
    "incidentnote": lambda rows: _View(rows.attached("t")),
    "verdict": lambda rows: _View(rows.dataset_named("t.name_key")),
    **dict.fromkeys(("savedhealth", "regrouping", "alertroute", "alert"), _nothing),
    "note": lambda rows: _View(rows.attached("t")),
    "declaredmode": lambda rows: _View(rows.attached("t")),
    "hiddendataset": lambda rows: _View(rows.dataset_named("t.name_id")),
    "hiddenjob": lambda rows: _View(rows.job("t.job_id")),
    "service": lambda rows: _View(rows.covers("t")),
    **dict.fromkeys(("span", "spanresource", "spanshape"), VisibleRows.sent_by_visible_service),
    "declarededge": _nothing,
    "entitydeclaration": lambda rows: _View(),
    "alias": VisibleRows.aliases_view,
}

visible_rows = lru_cache(maxsize=256)(VisibleRows)
