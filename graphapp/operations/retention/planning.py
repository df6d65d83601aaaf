"""Decide what a prune removes and which stubs it leaves. It only reads."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphapp.events.event import Event
from graphapp.models.db import sql
from graphapp.operations.retention import pins
from graphapp.operations.retention.event_removal import run_rows
from graphapp.operations.retention.idle_datasets import IS_OLD, idle_datasets
from graphapp.operations.retention.kept_runs import Keeping
from graphapp.operations.retention.stubs import label_stub, name_stub
from graphapp.store.history import History
from graphapp.store.versions import OF_DATASET, OLDEST, probe_version
from graphapp.util.ids import Name

_AT_ONCE = 2000
_DESCRIBES = "COALESCE(t.schema_id, t.details_id, t.column_lineage_id) IS NOT NULL"


class Old(NamedTuple):
    """A run, or a job or dataset event, that is old enough to go."""

    time: int
    run_id: str = ""
    digest: bytes = b""
    dataset: int = 0
    label: int = 0
    dropped: bool = False


class Plan:
    def __init__(self, before: int) -> None:
        """Call it in one snapshot."""
        self.before = before
        self.keeping = Keeping(before, idle_datasets(before))
        self.pinned = pins.pinned_ids()
        self._kept_events: set[bytes] = set()
        old = self._old_runs() + self._old_events()
        datasets = {key for (key,) in sql.fetch("SELECT id FROM graphapp_dataset WHERE id = shown_as_id")}
        for chunk in sql.chunks(datasets - self.keeping.idle, _AT_ONCE):
            self.keeping.keep_standing(History(), chunk)
        history = History()
        self.keeping.keep_upstream(history, list(pins.pinned_versions(history).values()))
        labels = [
            (dataset, label)
            for dataset, label, time, digest in sql.fetch(
                "SELECT dataset_id, label_key, time, digest FROM graphapp_observation WHERE label_key IS NOT NULL"
            )
            if time >= before or not time or digest in self._kept_events
        ]
        settled: set[int] = set()
        while staying := datasets - self.keeping.idle - settled:
            settled |= staying
            self.keep_labels(label for label in labels if label[0] in staying)
            self.keeping.follow()
            self._keep_own_readers()
        self.keeping.follow()
        self._old_run_ids = {one.run_id for one in old if one.run_id}
        stubs = self._label_stubs() + self._name_stubs([one for one in old if not self.keeps(one)])
        self.dataset_stubs = list({stub.digest: stub for stub in stubs}.values())
        # Newest first, so that readers go before what they read.
        self.old = sorted((one for one in old if not self.keeps(one)), reverse=True)

    def keeps(self, one: Old) -> bool:
        if one.run_id:
            return one.run_id in self.keeping.whole
        if one.dataset in self.keeping.idle:
            return False
        return one.digest in self._kept_events or (one.dropped and (one.dataset, one.time) in self.keeping.drops)

    def keep_labels(self, labels: Iterable[tuple[int, int]]) -> None:
        """Of dataset events that stay. Without its writer, such a label would become a new version."""
        probes, history = list(set(labels)), History()
        for test in ("IS NULL", "IS NOT NULL"):
            clauses = f"{OF_DATASET} AND t.label_key = p.label AND t.run_id + 0 {test} {OLDEST}"
            found = probe_version(history, "dataset, label", probes, clauses)
            self.keeping.keep_versions(history, list(filter(None, found)))

    def _old_runs(self) -> list[Old]:
        limits = (self.before,) * 2
        times: dict[str, int] = {}
        for run_id, time in sql.fetch(
            f"SELECT r.run_id, r.until FROM graphapp_run r WHERE r.started_at < %s AND NOT r.placeholder AND {IS_OLD}",
            (self.before, *limits),
        ):
            times[run_id] = max(time, times.get(run_id, sql.BEFORE_ALL))
        # A run that began after the cut and reads no label finds all that it needs among what stood at the cut.
        labelled = "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = r.id AND a.label_key + 0 IS NOT NULL)"
        related = (
            "EXISTS (SELECT 1 FROM graphapp_run o WHERE o.run_key = {} AND o.id <> r.id AND o.started_at < %s)".format
        )
        reaching_back = sql.fetch(
            f"SELECT r.run_id FROM graphapp_run r WHERE NOT r.placeholder AND NOT ({IS_OLD}) AND (r.started_at < %s "
            f"OR {labelled} OR {related('r.run_key')} OR {related('r.parent_key')})",
            limits + (self.before,) * 3,
        )
        self.keeping.keep_runs(run_id for (run_id,) in reaching_back)
        return [Old(time, run_id) for run_id, time in times.items()]

    def _old_events(self) -> list[Old]:
        """The last description of a dataset or job before the cut still holds after it, and so stays."""
        old, last = [], {}
        for table, columns in (
            ("observation", f"t.name_id, {_DESCRIBES}, t.dataset_id, COALESCE(t.label_key, 0), t.dropped"),
            ("jobstatement", "t.job_id, t.edges_id IS NOT NULL, 0, 0, FALSE"),
        ):
            select = f"SELECT t.time, t.digest, {columns} FROM graphapp_{table} t WHERE t.time < %s AND t.time <> 0"
            for time, digest, key, describes, dataset, label, dropped in sorted(sql.fetch(select, (self.before,))):
                old.append(Old(time, "", digest, dataset, label, bool(dropped)))
                if describes or table == "jobstatement":
                    last[table, key, bool(describes)] = digest
        self._kept_events.update(last.values())
        return old

    def _keep_own_readers(self) -> None:
        """A run that read the label that it alone wrote makes a version of that read, which no stub can hold."""
        settled: set[tuple[int, int]] = set()
        while labels := list(self.keeping.labels - settled):
            settled.update(labels)
            clauses = f"{OF_DATASET} AND t.label_key = p.label AND t.run_id + 0 IS NOT NULL"
            found = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.run_id", clauses)
            self.keeping.keep_runs(
                run.run_id for run in History().runs(row for rows in found for (row,) in rows).values()
            )
            self.keeping.follow()

    def _label_stubs(self) -> list[Event]:
        """The first dataset event with a label stays. Readers that go leave a stub, to hold its date and ids."""
        labels, stubs = list(self.keeping.labels), []
        clauses = "WHERE t.dataset_id = p.dataset AND t.label_key = p.label AND t.run_id + 0 IS NULL"
        found = sql.probe_rows("dataset, label", labels, "graphapp_version", "t.name_id, t.label, t.time", clauses)
        rows: list[sql.Row] = [(*row, label) for label, some in zip(labels, found, strict=True) for row in some]
        probes = [(key, label[1]) for key, _, _, label in rows]
        of_name = "WHERE t.name_id = p.name AND t.label_key = p.label"
        first = (
            f"SELECT t.digest FROM graphapp_observation t {of_name} AND t.time <> 0 ORDER BY t.time, t.digest LIMIT 1"
        )
        digests = sql.probe_values("name, label", probes, first)
        self._kept_events.update(filter(None, digests))
        observed = {row[3] for row, digest in zip(rows, digests, strict=True) if digest}
        run_id = "(SELECT r.run_id FROM graphapp_run r WHERE r.id = t.run_id)"
        readers = sql.probe_rows(
            "name, label", probes, "graphapp_access", run_id, f"{of_name} AND t.time < {self.before:d}"
        )
        select = "SELECT namespace, name, id FROM graphapp_dataset WHERE id IN ({keys})"
        names = {row[2]: Name(*row) for row in sql.fetch_in(select, {key for key, _ in probes})}
        for (key, text, time, label), digest, runs in zip(rows, digests, readers, strict=True):
            if not digest and any(run in self._old_run_ids and run not in self.keeping.whole for (run,) in runs):
                # After the dataset event of another name, which gives the version its columns.
                stubs.append(label_stub(names[key], text, time + bool(time and label in observed)))
        return stubs

    def _name_stubs(self, going: list[Old]) -> list[Event]:
        """Links and the names that were sent decide which datasets are one, and what each is called."""
        links = defaultdict(list)
        for source, *link in sql.fetch(
            "SELECT l.source_id, COALESCE(t.namespace, s.namespace), l.name, l.type FROM graphapp_link l "
            "JOIN graphapp_dataset s ON s.id = l.source_id LEFT JOIN graphapp_dataset t ON t.id = l.target_id"
        ):
            links[source].append(tuple(link))
        names = sql.fetch(
            "SELECT d.namespace, d.name, d.id, d.created_at, d.shown_as_id FROM graphapp_dataset d "
            "WHERE d.sent AND d.created_at < %s AND (EXISTS (SELECT 1 FROM graphapp_link l WHERE l.source_id = d.id) "
            "OR (d.base_id IS NULL AND EXISTS (SELECT 1 FROM graphapp_dataset o WHERE o.shown_as_id = d.shown_as_id "
            "AND o.base_id IS NULL AND o.id <> d.id)))",
            (self.before,),
        )
        if not names:
            return []
        gone = {one.run_id for one in going if one.run_id}
        gone_events = {one.digest for one in going}
        live = self._live({row[4] for row in names} - self.keeping.idle, gone, gone_events)
        stubs = {
            row[4:] + row[2:3]: name_stub(Name(*row[:3]), links[row[2]], row[3]) for row in names if row[4] in live
        }
        self._kept_events.update(stub.digest for stub in stubs.values())
        touched = {one.dataset for one in going if not one.run_id and not self.keeps(one)}
        used = "SELECT DISTINCT dataset_id FROM graphapp_access WHERE run_id IN ({keys})"
        touched.update(key for (key,) in sql.fetch_in(used, run_rows(gone - self._stubs_already(gone))))
        stated = any(not one.run_id and not one.dataset for one in going)
        return [stub for (dataset, _), stub in stubs.items() if stated or dataset in touched]

    def _stubs_already(self, run_ids: set[str]) -> set[str]:
        parts = History().runs_by_id(run_ids & self.keeping.writers)
        return {run_id for run_id, some in parts.items() if all(run.pruned for run in some)}

    def _live(self, datasets: set[int], gone: set[str], gone_events: set[bytes]) -> set[int]:
        """The datasets that something will still name."""
        versioned = "SELECT 1 FROM graphapp_version t WHERE t.dataset_id = p.dataset LIMIT 1"
        keys = list(datasets)
        found = sql.probe_values("dataset", [(key,) for key in keys], versioned)
        live = {key for key, has_version in zip(keys, found, strict=True) if has_version}
        observed = "SELECT dataset_id, digest FROM graphapp_observation WHERE dataset_id IN ({keys})"
        live |= {key for key, digest in sql.fetch_in(observed, datasets - live) if digest not in gone_events}
        edges = "FROM graphapp_dataset d JOIN graphapp_jobedge e ON e.name_id = d.id"
        stated = f"SELECT DISTINCT d.shown_as_id {edges} JOIN graphapp_jobstatement s ON s.job_id = e.job_id"
        live |= {key for (key,) in sql.fetch_in(f"{stated} WHERE d.shown_as_id IN ({{keys}})", datasets - live)}
        used = (
            f"SELECT d.shown_as_id, r.run_id {edges} JOIN graphapp_run r ON r.job_id = e.job_id "
            "JOIN graphapp_access a ON a.run_id = r.id AND a.dataset_id + 0 = d.shown_as_id "
            "WHERE d.shown_as_id IN ({keys})"
        )
        return live | {
            key for key, run in sql.fetch_in(used, datasets - live) if run not in gone or run in self.keeping.writers
        }
