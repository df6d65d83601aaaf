"""What needs attention: the signals that stand, by topic. A healthy pipeline has nothing here."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.lineage.incidents.dismissals import TOPIC_OF, dismissals_of
from graphapp.lineage.incidents.grouping import end_of
from graphapp.lineage.incidents.incidents import incidents_with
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
        """That of the last event to tell of it."""
        if self.run and self.signal.of_job:
            return self.run.last_event
        return self.signal.good_at if self.signal.kind == "late" else self.last.time


class Dismissed(NamedTuple):
    topic: str
    entry: Entry
    dismissal: Dismissal


@dataclass
class Attention:
    sight: Sight
    entries: dict[str, list[Entry]]  # by topic, newest first
    dismissed: list[Dismissed] = field(default_factory=list)  # what would else be in those


def needs_attention(history: History, at: int | None = None) -> Attention:
    sight = Sight(history, at)
    signals = sorted(_standing(sight), key=lambda signal: (signal.occurrences[-1].time, signal.id))
    subjects, dismissals = sight.subjects(signals), dismissals_of(sight, signals)
    runs = history.visible_runs(signal.occurrences[-1].run_row for signal in signals)
    together: dict[tuple[object, ...], list[Signal]] = defaultdict(list)
    for signal in (signal for signal in signals if signal.id in subjects):
        # A job that keeps failing is one problem, and so are a dataset's changes of schema and a version's tests.
        version = None if signal.kind == "schema_changed" else signal.occurrences[-1].version
        together[TOPIC_OF[signal.kind], signal.subject, signal.about if signal.of_job else version].append(signal)
    found = Attention(sight, {topic: [] for topic in TOPICS})
    for some in together.values():
        last, topic = some[-1], TOPIC_OF[some[-1].kind]
        entry = Entry(subjects[last.id], some, runs.get(last.occurrences[-1].run_row or 0))
        if last.id in dismissals:
            found.dismissed.append(Dismissed(topic, entry, dismissals[last.id]))
        elif entry.run or not last.of_job:
            found.entries[topic].append(entry)
    for entries in found.entries.values():
        entries.sort(key=lambda entry: (-entry.time, entry.node_id, entry.named.id))
    found.dismissed.sort(key=lambda one: (-one.dismissal.dismissed_at, one.dismissal.id))
    return found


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

    known = (findings.signals[signal] for signal in findings.group_of)
    standing = sight.signals(signal for signal in known if not signal.inferred and stands(signal))
    resolved = {
        member
        for incident in incidents_with(sight, (signal.id for signal in standing))
        if incident.resolution and incident.notes and incident.resolution.by
        for member in incident.outline.members
    }
    return [signal for signal in standing if signal.id not in resolved]


def _end_of_news(present: int) -> int:
    """The present, unless the store is an archive: its news is that of its last days."""
    last_event = reader_scope().last_activity(present)
    return present if present - last_event <= _ARCHIVE_AFTER else last_event
