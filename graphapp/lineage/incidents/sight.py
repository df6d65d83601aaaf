"""Cut the findings down to what one reader may see at one moment."""

from collections.abc import Collection, Iterable, Sequence, Set
from typing import NamedTuple

from django.utils.functional import cached_property
from msgspec.structs import replace

from graphapp.lineage.catalog.hidden import hidden_dataset_keys, hidden_job_keys
from graphapp.lineage.incidents.shared_findings import current_findings
from graphapp.lineage.incidents.spread import Spell
from graphapp.lineage.quality.signals import BY_THE_CLOCK, Occurrence, Signal
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.security.hidden_edges import HiddenKeys, hidden_among
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import now_micros


class Moment(NamedTuple):
    now: int  # for what falls due by the clock
    until: int  # for events, whose clocks may be a little ahead


class Sight:
    def __init__(self, history: History, at: int | None) -> None:
        self.history, self.at = history, at
        self.findings = current_findings(history, at)
        self.moment = Moment(now_micros() if at is None else at, history.as_of(at))
        self._hidden = history.memo("hidden keys")

    @cached_property
    def _unlisted(self) -> tuple[set[int], set[int]]:
        """The datasets and the jobs that people have hidden."""
        datasets, jobs = hidden_dataset_keys(), hidden_job_keys()
        return set(datasets.values_list("name__shown_as", flat=True)), set(jobs.values_list("shown", flat=True))

    @cached_property
    def to_look_at(self) -> Set[str] | None:
        """The only signals of which something may be left out. None if any may be, for this reader or moment."""
        if reader_scope().is_partial or min(self.moment) < self.findings.clock:
            return None
        unlisted = (self.findings.of_subject.get(key, ()) for keys in self._unlisted for key in keys)
        return self.findings.not_plain.keys() | {signal for some in unlisted for _, signal in some}

    def signals_by_id(self, signal_ids: Collection[str]) -> list[Signal]:
        """As `signals`, for some that are in groups."""
        signals = map(self.findings.signals.__getitem__, signal_ids)
        if (doubtful := self.to_look_at) is None:
            return self.signals(signals)
        if not doubtful or doubtful.isdisjoint(signal_ids):
            return list(signals)
        seen = (self._part_of(one, HiddenKeys()) if one.id in doubtful else one for one in signals)
        return [signal for signal in seen if signal is not None]

    def is_unlisted(self, signal: Signal) -> bool:
        return signal.subject in self._unlisted[signal.of_job]

    def is_known(self, signal: Signal, occurrence: Occurrence) -> bool:
        return (
            occurrence.time < self.moment.now if signal.kind in BY_THE_CLOCK else occurrence.time <= self.moment.until
        )

    def look_up(self, signals: Iterable[Signal] = (), spells: Iterable[Spell] = ()) -> None:
        """Find what a limited reader may see of many at once, so that later questions about them need no query."""
        hidden_among(self._hidden, lambda: _keys_of(list(signals)))
        hidden_among(self._hidden, lambda: _keys_of_spells(list(spells)))

    def signals(self, signals: Iterable[Signal]) -> list[Signal]:
        """Those that were known by then, each with the occurrences that were and that the reader may see."""
        asked, past = list(signals), min(self.moment)
        hidden = hidden_among(self._hidden, lambda: _keys_of(asked))
        sees_all = not (any(hidden) or any(self._unlisted))
        seen = (
            one if sees_all and one.echo_of is None and one.occurrences[-1].time < past else self._part_of(one, hidden)
            for one in asked
        )
        return [signal for signal in seen if signal is not None]

    def _part_of(self, signal: Signal, hidden: HiddenKeys) -> Signal | None:
        if self.is_unlisted(signal) or signal.subject in (hidden.jobs if signal.of_job else hidden.datasets):
            return None
        # An echo is news only to a reader who may not see what it repeats, which is a job or a dataset.
        if signal.echo_of is not None and not (signal.echo_of in hidden.jobs and signal.echo_of in hidden.datasets):
            return None
        seen = tuple(
            one for one in signal.occurrences if self.is_known(signal, one) and not _hides(hidden, signal, one)
        )
        return replace(signal, occurrences=seen) if seen else None

    def spells(self, spells: Iterable[Spell]) -> list[Spell]:
        """Those that had begun by then, less what the reader may not see of them."""
        begun = [one for one in spells if one.start <= self.moment.until and one.dataset not in self._unlisted[False]]
        hidden = hidden_among(self._hidden, lambda: _keys_of_spells(begun))
        if not any(hidden):
            return begun
        return [
            replace(
                one,
                source=None if one.source in hidden.datasets else one.source,
                run_row=None if one.run_row in hidden.runs else one.run_row,
            )
            for one in begun
            if one.dataset not in hidden.datasets
        ]

    def subjects(self, signals: Sequence[Signal]) -> dict[str, DatasetRef | JobRef]:
        """By signal. One that came with an event later than this reader's snapshot may be left out."""
        datasets = self.history.datasets(one.subject for one in signals if not one.of_job)
        jobs = self.history.jobs(one.subject for one in signals if one.of_job)
        found = {one.id: (jobs if one.of_job else datasets).get(one.subject) for one in signals}
        return {signal: subject for signal, subject in found.items() if subject}

    def run(self, row: int | None) -> RunFact | None:
        return self.history.visible_runs([row]).get(row or 0)


def _tells_of_its_run(signal: Signal) -> bool:
    """Whether it tells what a run reported, and so is only for those who may see the run as well as the dataset."""
    is_readers_schema = signal.of_whole and signal.kind == "schema_changed"
    return signal.kind in ("duration", "test_failed") or signal.is_of_metrics or is_readers_schema


def _keys_of(signals: list[Signal]) -> HiddenKeys:
    echoed = {one.echo_of for one in signals if one.echo_of is not None}
    return HiddenKeys(
        datasets={one.subject for one in signals if not one.of_job} | echoed,
        jobs={one.subject for one in signals if one.of_job} | echoed,
        names={one.name_key for signal in signals for one in signal.occurrences if one.name_key},
        runs={
            one.run_row for signal in signals if _tells_of_its_run(signal) for one in signal.occurrences if one.run_row
        },
    )


def _keys_of_spells(spells: list[Spell]) -> HiddenKeys:
    datasets = {key for one in spells for key in (one.dataset, one.source) if key is not None}
    return HiddenKeys(datasets=datasets, runs={one.run_row for one in spells if one.run_row})


def _hides(hidden: HiddenKeys, signal: Signal, occurrence: Occurrence) -> bool:
    return occurrence.name_key in hidden.names or (occurrence.run_row in hidden.runs and _tells_of_its_run(signal))
