"""What must stay, so that no run that stays reads another version than it did.

A read binds to the newest or oldest version that passes a test. So it binds alike among any fewer versions that
include its own.
"""

from collections.abc import Iterable, Sequence

from graphapp.models.db import sql
from graphapp.store.binding import OVERTAKEN, Read, bind
from graphapp.store.earlier_loads import IS_BASE, builds_on_earlier, earlier_loads, load_versions
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.versions import (
    HOLDS_PARTITION,
    NEWEST,
    OF_DATASET,
    OLDEST,
    VERSION_COLUMNS,
    probe_version,
    version_facts,
)
from graphapp.util.ids import key_of, run_key
from graphapp.util.times import now_micros

_AT_ONCE = 2000

_Window = tuple[int, int] | None  # when a reader below a view or stream started and ended
_Visit = tuple[str, _Window, bool]  # a run id, and whether all its upstream stays whole


class Keeping:
    """It holds no row ids, and so can go on in a later transaction."""

    def __init__(self, before: int, idle: set[int]) -> None:
        self.before = before
        self.idle = idle  # datasets that may go altogether, until something that stays turns out to name them
        self.whole: set[str] = set()  # run ids
        self.writers: set[str] = set()  # those that stay at least as stubs
        self.labels: set[tuple[int, int]] = set()  # dataset and label key, of versions that no run wrote
        self.drops: set[tuple[int, int]] = set()  # dataset and time, of dataset events
        self._seen: set[_Visit] = set()
        self._waiting: list[_Visit] = []
        self._followed_writers: set[str] = set()

    def keep_runs(self, run_ids: Iterable[str], window: _Window = None, upstream: bool = False) -> None:
        """Call follow() afterwards."""
        for run_id in run_ids:
            self.whole.add(run_id)
            for visit in {(run_id, None, upstream), (run_id, window, upstream)} - self._seen:
                self._seen.add(visit)
                self._waiting.append(visit)

    def keep_versions(self, history: History, versions: Sequence[VersionFact]) -> None:
        runs = history.runs(version.run_row for version in versions)
        self.writers.update(run.run_id for run in runs.values())
        for version in versions:
            if version.run_row is None and version.label:
                self.labels.add((version.dataset.key, key_of(version.label)))
            elif version.run_row is None and version.time is not None:
                self.drops.add((version.dataset.key, version.time))

    def keep_standing(self, history: History, datasets: Iterable[int], *, whole: bool = True) -> None:
        """The current version, and all that the dataset held at the cut, for later runs to read.

        With `whole`, the run that made the current version stays whole.
        """
        probes = [(key, self.before) for key in datasets]
        self.idle.difference_update(key for key, _ in probes)
        newest, at_cut, bases = (
            probe_version(history, "dataset, time", probes, f"{OF_DATASET} {test} {NEWEST}")
            for test in ("", "AND t.time < p.time", f"AND t.time < p.time AND {IS_BASE}")
        )
        # A version that is dated in the future must not displace the one that stands now.
        by_now = [(key, now_micros()) for key, _ in probes]
        present = probe_version(history, "dataset, time", by_now, f"{OF_DATASET} AND t.time <= p.time {NEWEST}")
        current = newest + present
        standing = list(filter(None, at_cut))
        passing = [version for version in standing if version.is_view or version.is_stream]
        makers = history.runs(version.run_row for version in (*filter(None, current if whole else ()), *passing))
        self.keep_runs(run.run_id for run in makers.values())
        # Without a dropped partition's last word, an older stub of it would seem to stand.
        dropped = sql.probe_rows(
            "dataset, since",
            [(key, base.time or 0 if base else sql.BEFORE_ALL) for (key, _), base in zip(probes, bases, strict=True)],
            "graphapp_version",
            VERSION_COLUMNS,
            f"{OF_DATASET} AND t.time >= p.since AND t.dropped AND t.partitions IS NOT NULL",
        )
        ends = [*filter(None, (*current, *bases)), *version_facts(history, [row for rows in dropped for row in rows])]
        self.keep_versions(history, [*standing, *ends, *_held(history, standing)])

    def keep_upstream(self, history: History, versions: Sequence[VersionFact]) -> None:
        versions = [*versions, *_held(history, versions)]
        self.keep_versions(history, versions)
        runs = history.runs(version.run_row for version in versions)
        for version in versions:
            if version.run_row is not None:
                own_date = (version.time or 0,) * 2 if version.is_stream else None
                self.keep_runs([runs[version.run_row].run_id], own_date, upstream=True)

    def follow(self) -> None:
        """Keep what the kept runs read, and their relatives, until nothing more turns up."""
        while self._waiting or (self.idle and self.writers - self._followed_writers):
            if self._waiting:
                visits, self._waiting = self._waiting[-_AT_ONCE:], self._waiting[:-_AT_ONCE]
                self._visit(History(), visits)
                continue
            for run_ids in sql.chunks(self.writers - self._followed_writers, _AT_ONCE):
                self._followed_writers.update(run_ids)
                history = History()
                rows = [run.row for some in history.runs_by_id(run_ids).values() for run in some]
                outputs = (one for some in history.accesses(rows).values() for one in some if one.writes)
                self.keep_named(history, (output.dataset.key for output in outputs))

    def keep_named(self, history: History, datasets: Iterable[int]) -> None:
        """For datasets that something that stays names: else an older version, or none, would seem to be current."""
        if idle := self.idle.intersection(datasets):
            self.keep_standing(history, idle, whole=False)

    def _visit(self, history: History, visits: list[_Visit]) -> None:
        parts = history.runs_by_id(run_id for run_id, _, _ in visits)
        runs = [run for some in parts.values() for run in some]
        self.keep_runs(run.parent_run_id for run in runs if run.parent_run_id)
        # A run with no SQL shows that of its children that name no dataset.
        children = "SELECT run_id FROM graphapp_run WHERE parent_key IN ({keys}) AND NOT has_inputs AND NOT has_outputs"
        keys = {run_key(run.run_id) for run in runs if run.names_data and run.sql_key is None}
        self.keep_runs(run_id for (run_id,) in sql.fetch_in(f"{children} AND sql_id IS NOT NULL", keys))

        # Without the run that took over from it, a stream that died silently would seem to stand again.
        silent = [(run.job.key, run.start) for run in runs if run.streaming and run.end is None]
        later = "t.job_id = p.job AND t.streaming AND t.started_at > p.since ORDER BY t.started_at, t.run_id LIMIT 1"
        successors = sql.probe_values("job, since", silent, f"SELECT t.run_id FROM graphapp_run t WHERE {later}")
        self.writers.update(filter(None, successors))

        accesses = history.accesses(run.row for run in runs)
        self.keep_named(history, (one.dataset.key for some in accesses.values() for one in some))
        reads: list[tuple[Read, bool]] = []
        for run_id, window, upstream in visits:
            for run in parts.get(run_id, ()):
                for read in (Read.of(access) for access in accesses[run.row] if not access.writes):
                    if window:
                        read = read._replace(start=window[0], end=window[1], label=None, carried=True)
                    elif run.streaming:
                        reads.append((read._replace(start=run.until, end=run.until, carried=True), upstream))
                    reads.append((read, upstream))
        self._keep_read(history, reads)

    def _keep_read(self, history: History, reads: list[tuple[Read, bool]]) -> None:
        found = bind(history, [read for read, _ in reads])
        bound = [(*asked, binding) for asked, some in zip(reads, found, strict=True) for binding in some]
        self.keep_versions(history, [binding.version for _, _, binding in bound])
        self.keep_upstream(history, list({binding.version for _, upstream, binding in bound if upstream}))
        runs = history.runs(binding.version.run_row for _, _, binding in bound)
        for read, upstream, (version, _, _) in bound:
            if version.run_row is not None and (version.is_view or version.is_stream):
                self.keep_runs([runs[version.run_row].run_id], (read.start, read.end), upstream)
        # A doubt stays a doubt: keep the version that landed during the read.
        doubts = [
            (read.dataset.key, read.run_row, read.start, part)
            for read, _, binding in bound
            if binding.edge == OVERTAKEN
            for part in binding.partitions or [0]
        ]
        later = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own AND {HOLDS_PARTITION} AND t.time > p.since {OLDEST}"
        self.keep_versions(
            history, list(filter(None, probe_version(history, "dataset, own, since, part", doubts, later)))
        )


def _held(history: History, versions: Sequence[VersionFact]) -> list[VersionFact]:
    found = earlier_loads(history, list(filter(builds_on_earlier, versions)), sql.AFTER_ALL)
    return load_versions(history, list({row for loads in found for row in loads.rows}))
