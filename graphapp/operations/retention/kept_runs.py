"""Work out what a prune must keep, so that no run that stays reads another version than it did.

A read binds to the newest or oldest version that passes a test. So it binds alike among any fewer versions that
include its own.
"""

from collections.abc import Iterable, Sequence

from graphapp.ingest.fold.parent_runs import summed_up_by
from graphapp.models.db import sql
from graphapp.store.datasets.binding import OVERTAKEN, Read, bind
from graphapp.store.datasets.earlier_loads import builds_on_earlier, earlier_loads, load_versions
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.retention import needed
from graphapp.store.writes.versions import Drop, Label
from graphapp.util.ids import key_of
from graphapp.util.times import now_micros

_AT_ONCE = 2000

_Window = tuple[int, int] | None  # when a reader below a view or stream started and ended
_Visit = tuple[str, _Window, bool]  # a run id, and whether all its upstream stays whole


class Keeping:
    """The runs and versions to keep. It holds no row ids, and so can go on in a later transaction."""

    def __init__(self, before: int, idle: set[int]) -> None:
        self.before = before
        self.idle = idle  # datasets that may go altogether, until something that stays turns out to name them
        self.whole: set[str] = set()  # run ids
        self.writers: set[str] = set()  # those that stay at least as stubs
        self.labels: set[Label] = set()  # of versions that no run wrote
        self.drops: set[Drop] = set()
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
                self.labels.add(Label(version.dataset.key, key_of(version.label)))
            elif version.run_row is None and version.time is not None:
                self.drops.add(Drop(version.dataset.key, version.time))

    def keep_standing(self, history: History, datasets: Iterable[int], *, whole: bool = True) -> None:
        """The current version, and all that the dataset held at the cut, for later runs to read.

        With `whole`, the run that made the current version stays whole.
        """
        keys = list(datasets)
        self.idle.difference_update(keys)
        # A version that is dated in the future must not displace the one that stands now.
        current = [
            one for time in (sql.AFTER_ALL, now_micros() + 1) for one in needed.newest_before(history, keys, time)
        ]
        standing = needed.newest_before(history, keys, self.before)
        passing = [version for version in standing if version.is_view or version.is_stream]
        makers = history.runs(version.run_row for version in (*(current if whole else ()), *passing))
        self.keep_runs(run.run_id for run in makers.values())
        # Without a dropped partition's last word, an older stub of it would seem to stand.
        loads = needed.last_full_loads_and_drops(history, keys, self.before)
        self.keep_versions(history, [*standing, *current, *loads])
        writers, unwritten = needed.writers_of_versions(_held(history, standing))
        self.writers |= writers
        self.keep_versions(history, load_versions(history, unwritten))

    def keep_upstream(self, history: History, versions: Sequence[VersionFact]) -> None:
        versions = [*versions, *load_versions(history, _held(history, versions))]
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
        self.keep_runs(summed_up_by(set(parts)))
        # A run with no SQL shows that of its children that name no dataset.
        self.keep_runs(
            needed.children_with_only_sql(run.run_id for run in runs if run.names_data and run.sql_key is None)
        )

        # Without the run that took over from it, a stream that died silently would seem to stand again.
        self.writers |= needed.next_streams(run for run in runs if run.streaming and run.end is None)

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
        # An uncertain read must stay uncertain, so keep the version that landed during it.
        overtaken = [
            (read, partition)
            for read, _, binding in bound
            if binding.edge == OVERTAKEN
            for partition in binding.partitions or [0]
        ]
        self.keep_versions(history, needed.first_during(history, overtaken))


def _held(history: History, versions: Sequence[VersionFact]) -> list[int]:
    """The rows of the earlier loads that they hold."""
    found = earlier_loads(history, list(filter(builds_on_earlier, versions)), sql.AFTER_ALL)
    return list({row for loads in found for row in loads.rows})
