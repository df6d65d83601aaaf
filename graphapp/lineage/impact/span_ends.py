"""Follow the ends of each series of bad versions one by one, by the rules that bind every read.

Spans go by time alone. At their ends that is not enough: versions can share an instant, a label can name any of them,
and a stream can stand over both sides.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from graphapp.lineage.impact.findings import Doubt, Impact, Reached, Reader, covers
from graphapp.lineage.impact.spread import BadDataWalk
from graphapp.models.db import sql
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History

MOST_AT_AN_END = 8  # readers, and later writes. Any beyond these lie inside the span
FOLLOWED_INSIDE = 8  # of a dataset's versions, so that one with few is followed whole


class SpanEnds:
    def __init__(self, history: History, impact: Impact, max_depth: int) -> None:
        self._history = history
        self._impact = impact
        self._max_depth = max_depth
        self._known: dict[tuple[DatasetRef, JobRef | None], list[Reached]] = defaultdict(list)
        self._followed: set[tuple[object, ...]] = set()
        self._inside: Counter[DatasetRef] = Counter()
        self.readers: list[Reader] = []

    def further(self, series: list[Reached], by_spans: list[Reached]) -> list[Reached]:
        """What was built from the ends of these series, and is not among what the spans have reached."""
        for one in by_spans:
            self._known[one.found.dataset, one.found.job].append(one)
        alike: dict[tuple[Doubt | None, int], list[Reached]] = defaultdict(list)
        for one in series:
            if (key := _key(one, one.found.doubt)) not in self._followed:
                self._followed.add(key)
                alike[one.found.doubt, one.found.depth].append(one)
        new = []
        for (doubt, depth), some in sorted(alike.items(), key=lambda pair: (pair[0][0] is not None, pair[0][1])):
            step = Impact("")
            walk = BadDataWalk(self._history, step, self._max_depth, sql.AFTER_ALL, MOST_AT_AN_END)
            for one in walk.one_run_on(some, depth):
                known = self._known[one.found.dataset, one.found.job]
                if _key(one, doubt) in self._followed:
                    continue
                self._inside[one.found.dataset] += (is_inside := any(_covers(old, one) for old in known))
                if not is_inside or self._inside[one.found.dataset] <= FOLLOWED_INSIDE:
                    known.append(one)
                    new.append(one._replace(found=replace(one.found, doubt=doubt)))
            self._impact.gaps |= step.gaps
            self.readers += [reader._replace(certain=not doubt) for reader in step.readers]
        return new


def _key(one: Reached, doubt: Doubt | None) -> tuple[object, ...]:
    return one.ends, one.found.job, one.found.fields, doubt is None, one.partitions, one.passing


def _covers(series: Reached, one: Reached) -> bool:
    (first, last), (version, _) = series.ends, one.ends
    return (
        first.position <= version.position <= last.position
        and covers(series.found.fields, one.found.fields)
        and (not series.partitions or bool(one.partitions and one.partitions <= series.partitions))
        and (not version.passes_data_on or _standing(one).within(series.passing) == _standing(one))
    )


def _standing(one: Reached) -> Interval:
    """When a view or a stream passed the data on, which is not before it was there."""
    return one.passing.within(Interval(sql.or_before_all(one.ends[0].time)))
