"""Follow bad data by spans of versions, at a cost that follows the number of tables and jobs.

A span says that whoever read a dataset in some interval got the data. Of what a job built from it, only the first and
last versions are looked up. So this goes where `spread.py`, which lists each version, would be too slow or too long:
past writes of unknown mode, and through a history of more versions than a reply can hold.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from graphapp.events.write_modes import Mode
from graphapp.lineage.columns.reported import reported_mappings
from graphapp.lineage.columns.unlisted import standing_mappers
from graphapp.lineage.graph.carried_partitions import partitions_passed
from graphapp.lineage.impact.fields import Fed, fields_reached
from graphapp.lineage.impact.findings import (
    LONG_HISTORY,
    UNMAPPED_CONFIDENCE,
    Affected,
    Doubt,
    Fate,
    Fields,
    Impact,
    Reached,
    Reader,
    covers,
    union,
)
from graphapp.lineage.impact.span_ends import SpanEnds
from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.datasets.built_versions import Built, Flow, built_versions, last_readers, unlike_writes_between
from graphapp.store.datasets.column_lineage import feeds
from graphapp.store.datasets.readers import Interval, lifetimes
from graphapp.store.datasets.replacing_writes import NOT_ADDING, next_partition_writes, next_whole_writes
from graphapp.store.datasets.versions import (
    newest_versions_before,
    next_versions_so_far,
    stream_versions,
    versions_made,
)
from graphapp.store.facts import AccessFact, DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import jobs_around, names_around
from graphapp.store.runs.streams_and_views import standing_runs
from graphapp.util.deadline_check import check_deadline

# Past these, spans are joined into one that may cover too much, and what that reaches is only possible.
MOST_SPANS_OF_A_DATASET = 50
MOST_TURNS_OF_A_CYCLE = 12
NO_FIELDS: Fields = frozenset()


class VersionSpan(NamedTuple):
    began: Interval  # the readers that began then got the data
    partition: int  # 0 for all
    origin: Affected
    doubt: Doubt | None
    some_partitions: bool = False  # only some are bad, but too many to follow one by one

    def covers(self, other: "VersionSpan") -> bool:
        return (
            self.began.within(other.began) == other.began
            and self.partition in (0, other.partition)
            and (self.doubt is None or other.doubt is not None)
            and self.some_partitions <= other.some_partitions
            and covers(self.origin.fields, other.origin.fields)
        )


class _Holding(NamedTuple):
    """Later versions, from `first` until `end`, hold the rows of a bad one."""

    source: Affected
    partitions: frozenset[int]
    first: VersionFact
    end: int
    doubt: Doubt | None


class SpanWalk:
    def __init__(self, history: History, impact: Impact, max_depth: int) -> None:
        self.history = history
        self.impact = impact
        self.max_depth = max_depth
        self.found: list[Affected] = []
        self.readers: list[Reader] = []
        self._spans: dict[DatasetRef, list[VersionSpan]] = defaultdict(list)
        self._turns: Counter[tuple[DatasetRef, bool]] = Counter()

    def follow(self, starts: list[Reached], *, only_doubts: bool) -> None:
        """With `only_doubts`, what the starts surely reached is known already."""
        ends, reached = SpanEnds(self.history, self.impact, self.max_depth), starts
        while reached:
            check_deadline()
            spans, holders = self._retain(reached)
            self.found += [one.found for one in holders]
            spans = [span for span in spans if span.doubt or not only_doubts]
            crossed = self._cross(spans) if (spans := self._unseen(spans)) else []
            followed = [one for one in reached + holders if one.found.doubt or not only_doubts]
            reached = crossed + ends.further(followed, crossed)
            self.found += [one.found for one in reached]
        self.readers += ends.readers

    def _unseen(self, spans: list[VersionSpan]) -> list[VersionSpan]:
        by_dataset: dict[tuple[DatasetRef, bool], list[VersionSpan]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: (span.doubt is not None, span.began, span.origin.id)):
            if span.began.start < span.began.end:
                by_dataset[span.origin.dataset, span.doubt is None].append(span)
        fresh = []
        for key, some in by_dataset.items():
            known = self._spans[key[0]]
            if not (new := [span for span in _joined(some) if not any(old.covers(span) for old in known)]):
                continue
            self._turns[key] += 1
            if self._turns[key] > MOST_TURNS_OF_A_CYCLE:
                new = [_widened(new, sql.AFTER_ALL)]
            for span in new:
                if not any(old.covers(span) for old in known):
                    known.append(span)
                    fresh.append(span)
        return fresh

    def _retain(self, reached: list[Reached]) -> tuple[list[VersionSpan], list[Reached]]:
        """Settle what became of these versions. Return when their datasets had the data, and the later holders."""
        views = [one for one in reached if _last(one.found).is_view]
        tables = [one for one in reached if not _last(one.found).is_view]
        spans = []
        for (found, partitions, passing), life in zip(
            views, lifetimes(self.history, [_last(one.found) for one in views]), strict=True
        ):
            began = Interval(_start(found), life.end).within(passing)
            found.fate = "current" if began.end == sql.AFTER_ALL else "replaced"
            spans += [VersionSpan(began, partition, found, found.doubt) for partition in sorted(partitions) or [0]]
        lasts = [_last(one.found) for one in tables]
        replacing = next_whole_writes(self.history, lasts, [Mode.REPLACES])
        unknown = next_whole_writes(self.history, lasts, [Mode.UNKNOWN])
        asked = [
            (last, partition, _time(write))
            for one, last, write in zip(tables, lasts, replacing, strict=True)
            for partition in one.partitions or last.partitions
        ]
        rewritten = dict(zip(asked, next_partition_writes(self.history, asked), strict=True))
        holding: list[_Holding] = []
        for one, last, following, replaces, unsure in zip(
            tables, lasts, next_versions_so_far(self.history, lasts), replacing, unknown, strict=True
        ):
            found, end = one.found, _time(replaces)
            ends = {part: rewritten[last, part, end] for part in sorted(one.partitions or last.partitions)} or {0: end}
            several = bool(last.partitions and found.first and not one.partitions)
            if several:
                # An earlier one may have written partitions that still stand.
                found.doubt = found.doubt or (LONG_HISTORY if max(ends.values()) < end else None)
                ends = {0: end}
            end, start = max(ends.values()), max(_start(found), one.passing.start)
            unsure = unsure if _time(unsure) < end else None
            found.fate = _fate(following, unsure, end)
            found.unknown_write = unsure
            for partition, until in ends.items():
                sure = Interval(start, min(until, _time(unsure)))
                spans.append(VersionSpan(sure, partition, found, found.doubt, several))
                if unsure:
                    doubt = found.doubt or Doubt(unsure)
                    spans.append(VersionSpan(Interval(_time(unsure), until), partition, found, doubt, several))
            bad = frozenset(filter(None, ends))
            if unsure:
                self.impact.unknown_writes.append(unsure)
                holding.append(_Holding(found, bad, unsure, end, found.doubt or Doubt(unsure)))
            if following and following != unsure and _time(following) < end and not following.partitions:
                holding.append(_Holding(found, bad, following, min(end, _time(unsure)), found.doubt))
        return spans, list(self._holders(holding))

    def _holders(self, holding: list[_Holding]) -> Iterator[Reached]:
        now = self.history.as_of(None)
        lasts = newest_versions_before(self.history, [(one.first.dataset.key, min(one.end, now)) for one in holding])
        for (source, partitions, first, end, doubt), last in zip(holding, lasts, strict=True):
            last = max(last or first, first, key=lambda version: version.position)
            found = Affected(last.dataset, last, source.depth, source.id, None, None, True, source.confidence)
            found.fields, found.doubt, found.first = source.fields, doubt, None if first == last else first
            found.fate = "current" if end == sql.AFTER_ALL else source.fate
            found.unknown_write = source.unknown_write if found.fate == "unknown" else None
            yield Reached(found, partitions)

    def _cross(self, spans: list[VersionSpan]) -> list[Reached]:
        known = self.history.datasets(span.origin.dataset.key for span in spans)
        spans = [span for span in spans if span.origin.dataset.key in known]
        flows = self._flows(spans)
        built = []
        for sure, parted_by in ((True, NOT_ADDING), (False, [Mode.REPLACES])):
            some = [(span, flow) for span, flow in flows if (span.doubt is None) == sure]
            found = built_versions(self.history, [flow for _, flow in some], parted_by=parted_by)
            for (span, _), series in zip(some, found, strict=True):
                if older := series[:-MOST_SPANS_OF_A_DATASET]:
                    built.append((span._replace(doubt=span.doubt or LONG_HISTORY), Built(older[0][0], older[-1][1])))
                built += [(span, one) for one in series[-MOST_SPANS_OF_A_DATASET:]]
        built += self._standing(spans)
        rows = {version.run_row for _, ends in built for version in ends if version.run_row}
        self.history.runs(rows)
        bind_runs(self.history, rows)
        reached = [one for span, ends in built if (one := self._through(span, ends))]
        if any(one.found.depth > self.max_depth for one in reached):
            self.impact.gaps.add("depth")
        return [one for one in reached if one.found.depth <= self.max_depth]

    def _flows(self, spans: list[VersionSpan]) -> list[tuple[VersionSpan, Flow]]:
        """Each way on from these spans that a job has ever taken. It notes the runs that made nothing."""
        sources = {span.origin.dataset for span in spans}
        readers = jobs_around({source.key for source in sources}, JobEdge.Role.READS)
        written = names_around({job for jobs in readers.values() for job in jobs}, JobEdge.Role.WRITES)
        outputs = self.history.datasets(name for names in written.values() for name in names)
        fed = feeds(self.history, sources, "source")
        makers = self.history.runs((span.origin.first or _last(span.origin)).run_row for span in spans)
        flows, reading = [], []
        for span in spans:
            source, jobs = span.origin.dataset.key, readers[span.origin.dataset.key]
            ways = {(outputs[name].key, job) for job in jobs for name in written[job]}
            mapped = {(feed.target.key, feed.job_key) for feed in fed[source] if feed.job_key}
            first = span.origin.first or _last(span.origin)
            for output, job in sorted(ways | mapped):
                flow = Flow(
                    output, job, source, *span.began, span.partition, first.run_row or 0, (output, job) in mapped
                )
                flows.append((span, flow))
                if first.is_stream and job == makers[flow.own_run].job.key:  # it may have read its own rows again
                    flows.append((span._replace(doubt=span.doubt or Doubt(first)), flow._replace(own_run=0)))
            reading += [(span, job) for job in sorted(jobs) if span.origin.depth < self.max_depth]
        asked = [(job, one.origin.dataset.key, one.began, one.partition, bool(written[job])) for one, job in reading]
        for (span, _), runs in zip(reading, last_readers(self.history, asked), strict=True):
            self.readers += [Reader(run.job, run, not span.doubt) for run in runs]
        return flows

    def _standing(self, spans: list[VersionSpan]) -> Iterator[tuple[VersionSpan, Built]]:
        """The views and streams that were there already when each span began."""
        opening = [Interval(span.began.start, span.began.start + 1) for span in spans]
        versions = [_last(span.origin) for span in spans]
        fed = feeds(self.history, {version.dataset for version in versions}, "source")
        listing, mapping = (
            standing_runs(self.history, versions, opening),
            standing_mappers(self.history, versions, fed, opening),
        )
        pairs = [
            (span, run)
            for span, *runs in zip(spans, listing, mapping, strict=True)
            for run in {run.row: run for some in runs for run in some}.values()
        ]
        made = versions_made(self.history, {run.row for _, run in pairs if not run.streaming})
        accesses = self.history.accesses(run.row for _, run in pairs)
        yield from ((span, Built(one, one)) for span, run in pairs for one in made.get(run.row, ()) if one.is_view)
        streams = [
            (span, (run.row, access.name_key, span.began.start, span.began.start))
            for span, run in pairs
            for access in accesses[run.row]
            if run.streaming and access.writes
        ]
        found = stream_versions(self.history, [probe for _, probe in streams], 1)
        yield from ((span, Built(one, one)) for (span, _), some in zip(streams, found, strict=True) for one in some)

    def _fields_fed(self, write: AccessFact, source: Affected) -> Fed:
        """As fields_reached. A run that does not list the source has only what its column lineage says."""
        accesses, key = self.history.accesses([write.run_row])[write.run_row], source.dataset.key
        if any(access.dataset == source.dataset and not access.writes for access in accesses):
            is_fed = write.sources is None or key in write.sources
        else:
            is_fed = any(key in mapping.datasets for mapping in reported_mappings(self.history, [write]).values())
        return fields_reached(self.history, write, [(key, source.fields)]) if is_fed else Fed(NO_FIELDS)

    def _fields_fed_between(self, built: Built, source: Affected) -> Fields:
        """The job may have used other columns or inputs for a while."""
        writes = unlike_writes_between(self.history, built)
        return (
            None
            if writes is None
            else reduce(union, (self._fields_fed(one, source).fields for one in writes), NO_FIELDS)
        )

    def _through(self, span: VersionSpan, built: Built) -> Reached | None:
        source, (first, last) = span.origin, built
        writes = self.history.writes(version.run_row or 0 for version in built)
        fed = [self._fields_fed(writes[version.run_row or 0, version.name_key], source) for version in built]
        fields = reduce(union, (one.fields for one in fed))
        doubt = span.doubt
        if fields is not None and first != last:
            doubt = doubt or (None if fields else LONG_HISTORY)
            fields = union(fields, self._fields_fed_between(built, source))
        if fields == frozenset():
            return None
        run = self.history.runs([last.run_row])[last.run_row or 0]
        reads = [
            read for _, read in bind_runs(self.history, [run.row])[run.row] if read.version.dataset == source.dataset
        ]
        mapped = all(one.mapped for one in fed)
        confidence = max((read.edge.confidence or 1 for read in reads), default=1)
        confidence = min(source.confidence, confidence, 1 if mapped else UNMAPPED_CONFIDENCE)
        reported = all(one.reported for one in fed) and any(read.edge.provenance == "reported" for read in reads)
        source_id = reads[-1].version.id if reads and not last.passes_data_on else source.id
        found = Affected(last.dataset, last, source.depth + 1, source_id, run.job, run, reported, confidence, fields)
        found.doubt, found.first = doubt, None if first == last else first
        if span.some_partitions and all(read.partitions and _time(read.version) < _start(source) for read in reads):
            found.doubt = found.doubt or LONG_HISTORY
        followed = frozenset([span.partition] if span.partition else [])
        if last.passes_data_on:
            passed = partitions_passed(self.history, _last(source), last.dataset, followed)
            return Reached(found, passed or frozenset(), span.began)
        named = frozenset().union(*(read.partitions for read in reads))
        return Reached(found, followed & named & last.partitions & first.partitions)


def _joined(spans: list[VersionSpan]) -> list[VersionSpan]:
    """Join those of one dataset that touch. They come in order of their starts."""
    joined: dict[tuple[object, ...], list[VersionSpan]] = defaultdict(list)
    for span in spans:
        alike = joined[span.partition, span.origin.fields, span.some_partitions]
        if alike and span.began.start <= alike[-1].began.end:
            began = alike[-1].began
            alike[-1] = alike[-1]._replace(began=Interval(began.start, max(began.end, span.began.end)))
        else:
            alike.append(span)
    apart = sorted((span for alike in joined.values() for span in alike), key=lambda span: span.began)
    older, newest = apart[:-MOST_SPANS_OF_A_DATASET], apart[-MOST_SPANS_OF_A_DATASET:]
    return [*newest, _widened(older, max(span.began.end for span in older))] if older else newest


def _widened(spans: list[VersionSpan], end: int) -> VersionSpan:
    first = min(spans, key=lambda span: span.began)
    alike = len({span.origin.fields for span in spans}) == 1
    origin = first.origin if alike else replace(first.origin, fields=None)
    return VersionSpan(Interval(first.began.start, end), 0, origin, first.doubt or LONG_HISTORY)


def _fate(following: VersionFact | None, unsure: VersionFact | None, end: int) -> Fate:
    if end < sql.AFTER_ALL:
        return "replaced"
    return "unknown" if unsure else "held" if following and not following.partitions else "current"


def _last(found: Affected) -> VersionFact:
    assert found.version is not None
    return found.version


def _start(found: Affected) -> int:
    return sql.or_before_all((found.first or _last(found)).time)


def _time(write: VersionFact | None) -> int:
    """When it was made, or never."""
    return sql.or_before_all(write.time) if write else sql.AFTER_ALL
