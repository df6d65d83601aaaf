"""What needs attention: the signals that stand, by topic. A healthy pipeline has nothing here."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from graphapp.lineage.incidents.dismissals import TOPIC_OF, dismissals_of
from graphapp.lineage.incidents.grouping import end_of
from graphapp.lineage.incidents.incidents import resolved_by_people
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.schema_signals import NEWS_FOR
from graphapp.lineage.quality.signals import Occurrence, Signal
from graphapp.models import Dismissal
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import DAY

TOPICS = tuple(dict.fromkeys(TOPIC_OF.values()))
_ARCHIVE_AFTER = 30 * DAY


class Entry(NamedTuple):
    """One run's or one version's trouble under a topic."""

    named: DatasetRef | JobRef
    signals: list[Signal]  # the latest last
    run: RunFact | None  # that failed, went silent, or reported it

    @property
    def signal(self) -> Signal:
        return self.signals[-1]

    @property
    def last(self) -> Occurrence:
        return self.signal.occurrences[-1]

    @property
    def node_id(self) -> str:
        return self.run.id if self.run and self.signal.of_job else f"{self.named.id}@{self.last.version}"

    @property
    def time(self) -> int:
        return _time_of(self.signal, self.run)


class Dismissed(NamedTuple):
    topic: str
    entry: Entry
    dismissal: Dismissal


class Attention:
    """Only the entries that are asked for have their names and runs loaded."""

    def __init__(self, history: History, at: int | None = None) -> None:
        self.sight = sight = Sight(history, at)
        signals = _standing(sight)
        dismissals = dismissals_of(sight, signals)
        runs = history.visible_runs(signal.occurrences[-1].run_row for signal in signals if signal.of_job)
        self._listed: dict[str, list[tuple[int, list[Signal]]]] = {topic: [] for topic in TOPICS}
        aside = []
        for some in _together(signals):
            last = some[-1]
            run = runs.get(last.occurrences[-1].run_row or 0) if last.of_job else None
            if last.id in dismissals:
                aside.append(some)
            elif run or not last.of_job:
                self._listed[TOPIC_OF[last.kind]].append((_time_of(last, run), some))
        found = (Dismissed(TOPIC_OF[one.signal.kind], one, dismissals[one.signal.id]) for one in self._load(aside))
        # What would else be listed.
        self.dismissed = sorted(found, key=lambda one: (-one.dismissal.dismissed_at, one.dismissal.id))

    def count(self, topic: str) -> int:
        return len(self._listed[topic])

    def entries(self, topic: str, rows: slice = slice(None)) -> list[Entry]:
        """Newest first."""
        listed = sorted(self._listed[topic], key=itemgetter(0), reverse=True)
        if not (page := listed[rows]):
            return []
        # Names decide among those of one time.
        newer = sum(time > page[0][0] for time, _ in listed[: rows.start or 0])
        near = self._load([some for _, some in takewhile(lambda one: one[0] >= page[-1][0], listed[newer:])])
        near.sort(key=lambda entry: (-entry.time, entry.node_id, entry.named.id))
        return near[(rows.start or 0) - newer :][: len(page)]

    def _load(self, groups: list[list[Signal]]) -> list[Entry]:
        subjects = self.sight.subjects([some[-1] for some in groups])
        runs = self.sight.history.visible_runs(some[-1].occurrences[-1].run_row for some in groups)
        return [
            Entry(subjects[some[-1].id], some, runs.get(some[-1].occurrences[-1].run_row or 0))
            for some in groups
            if some[-1].id in subjects
        ]


def _together(signals: list[Signal]) -> Iterator[list[Signal]]:
    """A job that keeps failing is one problem, and so are a dataset's changes of schema and a version's tests."""
    together: dict[tuple[object, ...], list[Signal]] = defaultdict(list)
    for signal in signals:
        if signal.kind == "late":  # a dataset has only one, and an outage makes very many
            yield [signal]
            continue
        version = None if signal.kind == "schema_changed" else signal.occurrences[-1].version
        together[TOPIC_OF[signal.kind], signal.subject, signal.about if signal.of_job else version].append(signal)
    for some in together.values():
        yield some if len(some) == 1 else sorted(some, key=lambda signal: (signal.occurrences[-1].time, signal.id))


def _time_of(signal: Signal, run: RunFact | None) -> int:
    """That of the last event to tell of it."""
    if run and signal.of_job:
        return run.last_event
    return signal.good_at if signal.kind == "late" else signal.occurrences[-1].time


def _standing(sight: Sight) -> list[Signal]:
    """Those that still show, less the ones of incidents that a person has resolved."""
    findings, until = sight.findings, sight.moment.until
    news_until = _end_of_news(until) if sight.at is None else until

    def stands(signal: Signal) -> bool:
        if signal.kind == "schema_changed":
            return news_until - NEWS_FOR <= signal.first.time <= news_until
        if TOPIC_OF[signal.kind] == "anomalies" and signal.kind != "duration":
            spells = findings.spreads.get(signal.id, ()) if end_of(findings, signal) > until else ()
            return any(spell.dataset == signal.subject and spell.covers(until) for spell in spells)
        return signal.until > until

    known = map(findings.signals.__getitem__, findings.lasting if until >= findings.clock else findings.group_of)
    standing = sight.signals_by_id([signal.id for signal in known if not signal.inferred and stands(signal)])
    resolved = {member for incident in resolved_by_people(sight) for member in incident.outline.members}
    return [signal for signal in standing if signal.id not in resolved] if resolved else standing


def _end_of_news(present: int) -> int:
    """The present, unless the store is an archive: its news is that of its last days."""
    last_event = reader_scope().last_activity(present)
    return present if present - last_event <= _ARCHIVE_AFTER else last_event
