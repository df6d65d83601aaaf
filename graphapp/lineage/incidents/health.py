"""How datasets and jobs are, for the map, the lists and the slider. The cost follows the amount of trouble."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from graphapp.lineage.incidents.grouping import is_alarming
from graphapp.lineage.incidents.incidents import (
    Incident,
    add_reach,
    find_incident,
    incidents_with,
    unresolved_incidents,
)
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import describe
from graphapp.lineage.quality.anomalies import sample_of_write
from graphapp.lineage.quality.signals import OF_BAD_DATA, OF_RUNS, Kind, Range, Signal, resume_time
from graphapp.lineage.quality.write_signals import ranges_of_writes
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.health.neighbours import outputs_of_jobs
from graphapp.store.health.series import Write, writes_from
from graphapp.store.history import History
from graphapp.util.ids import uuid_text

# bad: it holds bad data. failed: its job failed or was lost. warning: a slow run, or a breaking change of schema.
HealthState = Literal["bad", "failed", "late", "warning"]
STATES: tuple[HealthState, ...] = get_args(HealthState)  # the worst first


class Health(NamedTuple):
    state: HealthState
    incident_ids: tuple[str, ...]
    is_cause: bool


class IncidentSpan(NamedTuple):
    """When a dataset or job was in an incident."""

    incident_id: str
    dataset_key: int
    start: int
    end: int | None


class VersionSignal(NamedTuple):
    time: int
    version: str | None
    kind: Kind
    summary: str
    incident_id: str | None
    run_row: int | None


class _Part(NamedTuple):
    of_job: bool
    key: int
    state: HealthState
    start: int
    end: int
    is_cause: bool


def dataset_health(history: History, at: int | None = None) -> dict[int, Health]:
    """By key. Those that are well are left out."""
    return _health(history, at)[False]


def job_health(history: History, at: int | None = None) -> dict[int, Health]:
    """By key, the jobs that failed or were lost."""
    return _health(history, at)[True]


def _health(history: History, at: int | None) -> dict[bool, dict[int, Health]]:
    found: dict[bool, dict[int, Health]] = history.memo("health", at)
    if not found:
        sight, found[False], found[True] = Sight(history, at), {}, {}
        for incident in unresolved_incidents(sight):
            # An outage makes every dataset late, so those that are nothing else are added in one step.
            only_late = incident.late - found[False].keys() - {incident.cause.subject}
            others = [one for one in incident.signals if one.kind != "late" or one.subject not in only_late]
            found[False] |= dict.fromkeys(only_late, Health("late", (incident.id,), False))
            for of_job, key, state, start, end, is_cause in _parts(sight, incident, others):
                if start <= sight.moment.until < end:
                    known = found[of_job].get(key, Health(state, (), False))
                    ids = tuple(dict.fromkeys((*known.incident_ids, incident.id)))
                    found[of_job][key] = Health(
                        min(state, known.state, key=STATES.index), ids, is_cause or known.is_cause
                    )
    return found


def _parts(sight: Sight, incident: Incident, signals: list[Signal]) -> Iterator[_Part]:
    cause = incident.cause
    for spell in incident.spells:
        yield _Part(
            False, spell.dataset, "bad", spell.start, spell.end, spell.dataset == cause.subject and not cause.of_job
        )
    for signal in signals:
        if signal.kind not in (*OF_BAD_DATA, "bad_input") and (is_alarming(signal) or signal.echo_of):
            state: HealthState = "failed" if signal.kind in OF_RUNS else "late" if signal.kind == "late" else "warning"
            part = _Part(signal.of_job, signal.subject, state, signal.first.time, signal.until, signal is cause)
            yield part
            for output in outputs_of_jobs(sight.history, [signal.subject])[signal.subject] if signal.of_job else ():
                yield part._replace(of_job=False, key=output)


def _spans(sight: Sight, incident: Incident, of_job: bool) -> list[IncidentSpan]:
    """One for each dataset or job, from its first trouble to its last."""
    last = incident.resolution.time if incident.resolution else AFTER_ALL
    spans: dict[int, tuple[int, int]] = {}
    for part in _parts(sight, incident, incident.signals):
        if part.of_job == of_job and part.start <= last:
            start, end = spans.get(part.key, (part.start, part.end))
            spans[part.key] = min(start, part.start), min(max(end, part.end), last)
    return [
        IncidentSpan(incident.id, key, start, None if end > sight.moment.until else end)
        for key, (start, end) in spans.items()
    ]


def incident_spread(history: History, incident_id: str, at: int | None = None) -> list[IncidentSpan]:
    """Each dataset of an incident, in the order that it reached them. Raises NotFound."""
    sight = Sight(history, at)
    spans = _spans(sight, find_incident(sight, incident_id), False)
    return sorted(spans, key=lambda span: (span.start, span.dataset_key))


def incidents_of(sight: Sight, subject: DatasetRef | JobRef) -> list[Incident]:
    """Those with a signal on it, or whose bad data it has held, oldest first."""
    own = [signal.id for signal in _signals_of(sight, subject)]
    reaching = sight.findings.reaching.get(subject.key, ()) if isinstance(subject, DatasetRef) else ()
    return incidents_with(sight, [*own, *reaching])


def incident_spans(history: History, subject: DatasetRef | JobRef) -> list[IncidentSpan]:
    """When a dataset or job was in each of its incidents, oldest first."""
    sight = Sight(history, None)
    add_reach(sight, incidents := incidents_of(sight, subject))
    spans = (span for incident in incidents for span in _spans(sight, incident, isinstance(subject, JobRef)))
    return [span for span in spans if span.dataset_key == subject.key]


def _signals_of(sight: Sight, subject: DatasetRef | JobRef) -> list[Signal]:
    own = (one for one in sight.findings.signals_of(subject.key) if one.of_job == isinstance(subject, JobRef))
    return sight.signals(own)


def version_signals(history: History, subject: DatasetRef | JobRef, since: int, until: int) -> list[VersionSignal]:
    """Each time that a signal fired on a dataset or job between two times, oldest first."""
    sight = Sight(history, None)
    found = [
        VersionSignal(
            one.time,
            one.version,
            signal.kind,
            describe(sight, signal, one, subject),
            outline.members[0],
            one.run_row,
        )
        for signal in _signals_of(sight, subject)
        for outline in [sight.findings.outline_of(signal.id)]
        if outline
        for one in signal.occurrences
        if one.start <= until and one.time >= since
    ]
    return sorted(found, key=lambda one: (one.time, one.kind, one.summary))


def expected_rows(history: History, dataset: DatasetRef, since: int, until: int) -> dict[str, Range]:
    """By version, between two times. A version with too short a history before it is left out."""
    return {
        uuid_text(write.uuid): found
        for write, _, found in measured_writes(history, dataset, "row_count", since, until)
        if found
    }


def expected_seconds(history: History, dataset: DatasetRef, since: int, until: int) -> dict[str, Range]:
    """As expected_rows, of the runs that wrote the versions."""
    return {
        uuid_text(write.uuid): found
        for write, _, found in measured_writes(history, dataset, "duration", since, until)
        if found
    }


def measured_writes(
    history: History, dataset: DatasetRef, kind: Kind, since: int, until: int
) -> list[tuple[Write, float, Range | None]]:
    """Each write between two times that has this measure, with its value and what was expected."""
    findings = Sight(history, None).findings
    signals = [signal for signal in findings.signals_of(dataset.key, "writes") if signal.kind == kind]
    start = resume_time(signals, since)
    normal = {ruling.version for ruling in findings.rulings if not ruling.is_bad}
    writes = writes_from({dataset.key: start}, until)[dataset.key]
    earlier = [signal for signal in signals if signal.settled_at < start]
    ranges = {
        found.place: found.expected
        for series, found in ranges_of_writes(writes, start, earlier, normal)
        if series.kind == kind
    }
    return [
        (write, value, ranges.get(index))
        for index, write in enumerate(writes)
        for series, value in sample_of_write(write).values.items()
        if series.kind == kind and write.time >= since
    ]
