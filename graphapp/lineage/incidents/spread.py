"""Work out when each dataset held a signal's bad data, by going through the later writes in order of time.

`impact` says where a version's data is now. This says from when and until when, and can go on from where it stopped.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, takewhile

from msgspec import Struct
from msgspec.structs import replace

from graphapp.events.write_modes import Mode
from graphapp.lineage.quality.signals import Signal
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.datasets.versions import newest_versions_before, position_probe
from graphapp.store.facts import AccessFact, RunFact, VersionFact
from graphapp.store.health.neighbours import datasets_fed_by
from graphapp.store.health.series import versions_after
from graphapp.store.history import History
from graphapp.util.deadline_check import check_deadline

_FIRST_PAGE, _LARGEST_PAGE = 4, 512
_REMOVES_ROWS = re.compile(r"\b(delete|merge|update)\b", re.IGNORECASE)


class Spell(Struct, array_like=True, gc=False):
    """A stretch of time in which a dataset, or one part of it, held the bad data."""

    dataset: int
    start: int
    end: int = AFTER_ALL
    partition: int = 0  # 0 is the whole dataset
    load: int = 0  # the logical date of a load that its rerun replaces, else 0
    source: int | None = None  # the dataset that it came from
    version: str | None = None  # the first to hold it
    run_row: int | None = None
    logical_date: int = 0
    passing: bool = False  # a view or a stream
    unsure: bool = False  # the write that ended it did not say that it replaced the rows

    def covers(self, time: int) -> bool:
        return self.start <= time < self.end


def follow(history: History, signal: Signal, earlier: Iterable[Spell], since: int) -> tuple[Spell, ...]:
    """`earlier` is what this gave before, which holds up to `since`."""
    return _Spread(history, signal).run(earlier, max(since, min(one.start for one in signal.occurrences)))


def adds_rows(history: History, version: VersionFact, write: AccessFact | None) -> bool:
    """An incremental table that replaces some partitions, without saying which, keeps its other rows too."""
    if version.mode != Mode.UNKNOWN or version.partitions or write is None:
        return version.mode == Mode.ADDS
    return history.contents([write.details_key]).get(write.details_key, {}).get("materialized") == "incremental"


def replaces_its_own_load(history: History, run: RunFact) -> bool:
    """Whether a run that leaves other rows, done again for its logical date, takes out the ones that it wrote."""
    return bool(run.nominal_start and _REMOVES_ROWS.search(history.contents([run.sql_key]).get(run.sql_key, "")))


class _Spread:
    def __init__(self, history: History, signal: Signal) -> None:
        self.history, self.signal = history, signal
        self.seeds = {one.version for one in signal.occurrences}
        self.open: dict[int, dict[int, dict[int, Spell]]] = defaultdict(dict)  # by dataset, partition and load
        self.closed: dict[int, list[Spell]] = defaultdict(list)  # in order of their ends
        self.outputs: dict[int, set[int]] = {}
        self.sources: dict[int, set[int]] = defaultdict(set)
        self.watched: dict[int, int] = {}  # each with a number that its queued versions carry
        self.passing: dict[int, VersionFact] = {}  # the watched datasets that are views or streams just now
        self.queue: list[tuple[int, bytes, int, int, VersionFact | None, int]] = []
        self.numbers = count()

    def run(self, earlier: Iterable[Spell], since: int) -> tuple[Spell, ...]:
        signal = self.signal
        self._resume([spell for spell in earlier if spell.start < since], since)
        if signal.of_whole:
            for time in (signal.first.start, signal.until):
                self.queue += [(time, b"", signal.subject, -1, None, 0)] if since <= time < AFTER_ALL else []
            heapq.heapify(self.queue)
        else:
            self._watch([signal.subject], since)
        last = signal.until if signal.withdrawn else AFTER_ALL
        while self.queue and self.queue[0][0] <= last:
            check_deadline()
            time, _, dataset, number, version, next_page = heapq.heappop(self.queue)
            if version is None:
                self._turn_origin(time)
            elif self.watched.get(dataset) == number:
                self._take(version)
                if next_page and dataset in self.watched:
                    self._load([position_probe(version)], next_page)
        for dataset in list(self.open) if signal.withdrawn else ():
            self._close(self._open_spells(dataset), last)
        spells = chain(*self.closed.values(), *map(self._open_spells, self.open))
        lasting = (spell for spell in spells if spell.start < spell.end)
        return tuple(sorted(lasting, key=lambda one: (one.start, one.dataset, one.partition, one.load)))

    def _resume(self, spells: list[Spell], since: int) -> None:
        for spell in sorted(spells, key=lambda spell: spell.end):
            if spell.end < since:
                self.closed[spell.dataset].append(spell)
            else:
                by_load = self.open[spell.dataset].setdefault(spell.partition, {})
                by_load[spell.load] = replace(spell, end=AFTER_ALL, unsure=False)
        reached = {spell.dataset for spell in spells}
        self._watch({*self._outputs_of(reached), *self.open}, since)

    def _open_spells(self, dataset: int) -> list[Spell]:
        return [spell for by_load in self.open[dataset].values() for spell in by_load.values()]

    def _outputs_of(self, datasets: set[int]) -> set[int]:
        for source, outputs in datasets_fed_by(self.history, datasets - self.outputs.keys()).items():
            self.outputs[source] = outputs
            for output in outputs:
                self.sources[output].add(source)
        return {output for source in datasets for output in self.outputs[source]}

    def _watch(self, datasets: Iterable[int], time: int) -> None:
        """Queue their versions from this time on."""
        new = sorted(key for key in datasets if key not in self.watched)
        new = [key for key in new if not (self.signal.of_whole and key == self.signal.subject)]
        for key, current in zip(new, newest_versions_before(self.history, [(key, time) for key in new]), strict=True):
            self.watched[key] = next(self.numbers)
            self._note_definition(key, current)
        self._load([(key, time, b"") for key in new], _FIRST_PAGE)

    def _note_definition(self, dataset: int, version: VersionFact | None) -> None:
        self.passing.pop(dataset, None)
        if version and version.passes_data_on and version.run_row and not version.dropped:
            self.passing[dataset] = version

    def _load(self, positions: list[tuple[int, int, bytes]], most: int) -> None:
        pages = versions_after(self.history, positions, most)
        rows = {version.run_row for page in pages for version in page if version.run_row}
        self.history.runs(rows)
        bind_runs(self.history, rows)
        for page in pages:
            for place, version in enumerate(page, 1):
                key, next_page = version.dataset.key, min(2 * most, _LARGEST_PAGE) if place == most else 0
                entry = (version.time or 0, bytes(version.tiebreak), key, self.watched[key], version, next_page)
                heapq.heappush(self.queue, entry)

    def _turn_origin(self, time: int) -> None:
        signal, first = self.signal, self.signal.first
        if time == signal.until:
            self._close(self._open_spells(signal.subject), time)
        else:
            for partition in first.partitions or [0]:
                self._open(Spell(signal.subject, time, partition=partition, version=first.version))
        self._pass_on(signal.subject, time)

    def _take(self, version: VersionFact) -> None:
        dataset, time = version.dataset.key, version.time or 0
        run = self.history.runs([version.run_row]).get(version.run_row or 0)
        was_passing = dataset in self.passing
        self._note_definition(dataset, version)
        is_seed = dataset == self.signal.subject and version.uuid in self.seeds
        if dataset in self.passing:
            changed = self._mirror_inputs(dataset, time)
        else:
            changed = self._write(version, run, is_seed, was_passing)
        if changed:
            self._pass_on(dataset, time)
        began = run.start if run else time
        seeds_to_come = dataset == self.signal.subject and any(one.start > time for one in self.signal.occurrences[-1:])
        inputs_were_bad = any(self._was_bad_after(source, began) for source in self.sources[dataset])
        if not (self.open[dataset] or inputs_were_bad or seeds_to_come):
            del self.watched[dataset]
            self.passing.pop(dataset, None)

    def _write(self, version: VersionFact, run: RunFact | None, is_seed: bool, was_passing: bool) -> bool:
        """Apply a write to a stored dataset. Returns whether that changed which parts of it are bad."""
        dataset, time = version.dataset.key, version.time or 0
        write = self.history.writes([run.row]).get((run.row, version.name_key)) if run else None
        source, spoiled = self._bad_input(version, run, write) if run and not version.dropped else (None, frozenset())
        if is_seed:
            source, spoiled = None, version.partitions or frozenset([0])
        adds, date = adds_rows(self.history, version, write) and not was_passing, (run and run.nominal_start) or 0
        load = date if adds and run and replaces_its_own_load(self.history, run) else 0
        parts = self.open[dataset]
        if adds:
            written = [parts[part][load] for part in version.partitions or [0] if load and load in parts.get(part, ())]
        elif version.partitions:
            written = [spell for part in version.partitions for spell in parts.get(part, {}).values()]
        else:
            # A run for an earlier date that does not say what it replaced is a backfill.
            is_stated = version.mode == Mode.REPLACES or not date
            written = [spell for spell in self._open_spells(dataset) if is_stated or date >= spell.logical_date]
        ended = [spell for spell in written if spell.partition not in spoiled or spell.load != load]
        self._close(ended, time, unsure=version.mode == Mode.UNKNOWN and not (version.partitions or spoiled or adds))
        new = [part for part in sorted(spoiled) if load not in parts.get(part, ())]
        for part in new:
            self._open(Spell(dataset, time, AFTER_ALL, part, load, source, version.uuid, version.run_row, date))
        return bool(ended or new)

    def _bad_input(
        self, version: VersionFact, run: RunFact, write: AccessFact | None
    ) -> tuple[int | None, frozenset[int]]:
        """The first input that was bad as the run read it, and the parts of the version that are spoiled."""
        source, spoiled = None, set[int]()
        for read, (bound, edge, _) in bind_runs(self.history, [run.row])[run.row]:
            key = read.dataset.key
            if key not in self.outputs or (write and write.sources is not None and key not in write.sources):
                continue
            by_label = edge.reason == "label" and not bound.passes_data_on
            time = (bound.time or 0) if by_label else max(read.time, bound.time or 0)
            for partition in self._bad_parts(key, time, read.partitions):
                source = key if source is None or source == version.dataset.key else source
                if partition in read.partitions and partition in version.partitions:
                    spoiled.add(partition)
                else:
                    return source, version.partitions or frozenset([0])
        return source, frozenset(spoiled)

    def _bad_parts(self, dataset: int, time: int, among: frozenset[int]) -> Iterator[int]:
        parts = self.open[dataset]
        standing = (spell for part in ((0, *among) if among else parts) for spell in parts.get(part, {}).values())
        ended_later = takewhile(lambda spell: spell.end > time, reversed(self.closed[dataset]))
        for spell in chain(standing, ended_later):
            if spell.start <= time and (not among or spell.partition == 0 or spell.partition in among):
                yield spell.partition

    def _was_bad_after(self, dataset: int, time: int) -> bool:
        return bool(self.open[dataset]) or any(spell.end > time for spell in self.closed[dataset][-1:])

    def _mirror_inputs(self, dataset: int, time: int) -> bool:
        """A view or a stream is bad for as long as what it reads is."""
        version = self.passing[dataset]
        accesses = self.history.accesses([version.run_row or 0])[version.run_row or 0]
        exact = next((one.sources for one in accesses if one.writes and one.name_key == version.name_key), None)
        bad = {
            partition: read.dataset.key
            for read in reversed(accesses)
            if not read.writes and read.dataset.key != dataset and (exact is None or read.dataset.key in exact)
            for partition in self.open[read.dataset.key]
            if not (read.partitions and partition) or partition in read.partitions
        }
        ended = [spell for spell in self._open_spells(dataset) if spell.partition not in bad]
        self._close(ended, time, unsure=version.is_stream)
        new = bad.keys() - self.open[dataset].keys()
        for part in new:
            self._open(Spell(dataset, time, AFTER_ALL, part, 0, bad[part], version.uuid, version.run_row, passing=True))
        return bool(ended or new)

    def _pass_on(self, dataset: int, time: int) -> None:
        changed, turns = [dataset], defaultdict[int, int](int)
        for source in changed:  # which grows
            outputs = self._outputs_of({source})
            if self.open[source]:
                self._watch(outputs, time)
            for output in sorted(outputs & self.passing.keys()):
                turns[output] += 1
                # Views that read each other would else hand it round for ever.
                if turns[output] <= len(self.sources[output]) + 1 and self._mirror_inputs(output, time):
                    changed.append(output)

    def _open(self, spell: Spell) -> None:
        self.open[spell.dataset].setdefault(spell.partition, {})[spell.load] = spell

    def _close(self, spells: list[Spell], time: int, *, unsure: bool = False) -> None:
        for spell in spells:
            parts = self.open[spell.dataset]
            del parts[spell.partition][spell.load]
            if not parts[spell.partition]:
                del parts[spell.partition]
            self.closed[spell.dataset].append(replace(spell, end=time, unsure=unsure))
