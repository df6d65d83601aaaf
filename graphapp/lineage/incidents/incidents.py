"""Incidents as a reader sees them at a moment, with what people have said of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import chain, islice
from typing import Literal, NamedTuple

from graphapp.lineage.errors import NotFound
from graphapp.lineage.incidents.dismissals import dismissals_of
from graphapp.lineage.incidents.findings import Outline
from graphapp.lineage.incidents.grouping import end_of, is_alarming
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.spread import Spell
from graphapp.lineage.quality.signals import OF_RUNS, Occurrence, Signal
from graphapp.models import Dismissal, IncidentNote
from graphapp.models.db import sql
from graphapp.store.health.neighbours import datasets_fed_by, outputs_of_jobs
from graphapp.store.security.unfiltered import all_rows
from graphapp.util.text import quoted

State = Literal["open", "acknowledged", "resolved"]
Action = IncidentNote.Action

MOST_WAITING = 1000
_IDS_IN_A_QUERY = 900


class Resolution(NamedTuple):
    time: int
    by: str | None = None  # None if the events resolved it
    reason: str = ""


@dataclass(eq=False)
class Incident:
    outline: Outline
    signals: list[Signal]  # its cause, or failing that the first that the reader may see, and then the symptoms
    notes: list[IncidentNote] = field(default_factory=list)  # oldest first. Those on hidden things have no text
    state: State = "open"
    resolution: Resolution | None = None
    spells: list[Spell] = field(default_factory=list)  # see `add_reach`
    waiting: set[int] = field(default_factory=set)  # the datasets that a failure or lateness keeps from being written
    late: set[int] = field(default_factory=set)  # those of them that are late themselves

    @property
    def id(self) -> str:
        return self.outline.members[0]

    @property
    def cause(self) -> Signal:
        return self.signals[0]

    @property
    def shows_its_cause(self) -> bool:
        return self.cause.id == self.id and self.cause.kind != "bad_input"

    @property
    def symptoms(self) -> list[Signal]:
        return self.signals[1:]

    @property
    def opened(self) -> int:
        return self.outline.opened

    @property
    def reached(self) -> set[int]:
        return {spell.dataset for spell in self.spells}

    def still_bad(self, time: int) -> set[int]:
        return {spell.dataset for spell in self.spells if spell.end > time}


def unresolved_incidents(sight: Sight) -> list[Incident]:
    """Ranked by reach: first by the datasets that got bad data, and then by those that wait."""
    standing = (one for one in sight.findings.outlines.values() if one.ended > sight.moment.until)
    incidents = [incident for incident in _seen(sight, standing) if not incident.resolution]
    add_reach(sight, incidents)
    return sorted(incidents, key=lambda one: (-len(one.reached), -len(one.waiting), -one.opened, one.id))


def resolved_incidents(sight: Sight, rows: slice) -> tuple[list[Incident], int]:
    """Some of them, the last to be resolved first, and how many there are. They lack their reach until `add_reach`."""
    doubtful, past = sight.to_look_at, min(sight.moment)
    groups = set(map(sight.findings.group_of.get, chain(doubtful, _with_resolutions()))) if doubtful is not None else ()
    plain: list[tuple[int, str, Outline]] = []
    others = []
    for group, outline in sight.findings.outlines.items():
        if doubtful is None or outline.ended >= past or group in groups:
            others.append(outline)
        else:  # it was resolved just when it ended
            plain.append((-outline.ended, outline.members[0], outline))
    seen = {one.id: one for one in _seen(sight, others) if one.resolution}
    ends = plain + [(-one.resolution.time, one.id, one.outline) for one in seen.values() if one.resolution]
    page = nsmallest(rows.stop, ends)[rows]
    seen |= {one.id: one for one in _seen(sight, (outline for _, identity, outline in page if identity not in seen))}
    return [seen[identity] for _, identity, _ in page], len(ends)


def resolved_by_people(sight: Sight) -> list[Incident]:
    return [one for one in incidents_with(sight, _with_resolutions()) if one.resolution and one.resolution.by]


def _with_resolutions() -> list[str]:
    """The signals on which a person has ever resolved an incident."""
    return all_rows(IncidentNote.objects.filter(action=Action.RESOLVE).values_list("signal", flat=True))


def incidents_with(sight: Sight, signal_ids: Iterable[str]) -> list[Incident]:
    """Those that these signals belong to, oldest first. They lack their reach until `add_reach`."""
    outlines = {outline.members[0]: outline for outline in map(sight.findings.outline_of, signal_ids) if outline}
    return sorted(_seen(sight, outlines.values()), key=lambda one: (one.opened, one.id))


def find_incident(sight: Sight, incident_id: str) -> Incident:
    """The id of any of its signals finds it, so a link still works once a cause further upstream has come to light."""
    found = incidents_with(sight, [incident_id])
    if not found:
        raise NotFound(f"There is no incident {quoted(incident_id)}{'' if sight.at is None else ' at that time'}.")
    add_reach(sight, found)
    return found[0]


def _seen(sight: Sight, outlines: Iterable[Outline]) -> list[Incident]:
    every = sight.findings.signals
    begun = [outline for outline in outlines if outline.opened <= sight.moment.until]
    sight.look_up(every[member] for outline in begun for member in outline.members)
    incidents = [Incident(outline, sight.signals_by_id(outline.members)) for outline in begun]
    unseen = {one for one in incidents if not any(is_alarming(signal) or signal.echo_of for signal in one.signals)}
    sight.look_up(spells=(spell for incident in unseen for spell in _all_spells(sight, incident)))
    for incident in unseen:
        incident.signals = list(_bad_input(sight, incident))
    incidents = [incident for incident in incidents if incident.signals]
    notes = _notes(sight, incidents)
    dismissed = dismissals_of(sight, chain.from_iterable(incident.signals for incident in incidents))
    for incident in incidents:
        incident.notes = notes.get(incident.id, [])
        _settle_state(sight, incident)
        if dismissed and not incident.resolution:
            _settle_if_dismissed(sight, incident, dismissed)
    return incidents


def _all_spells(sight: Sight, incident: Incident) -> Iterator[Spell]:
    return chain.from_iterable(filter(None, map(sight.findings.spreads.get, incident.outline.members)))


def _bad_input(sight: Sight, incident: Incident) -> Iterator[Signal]:
    """A team must learn that its tables hold bad data, though it may not learn from what."""
    signals = (sight.findings.signals[member] for member in incident.outline.members)
    if any(is_alarming(one) and sight.is_known(one, one.first) and not sight.is_unlisted(one) for one in signals):
        spells = sight.spells(spell for spell in _all_spells(sight, incident) if spell.source is not None)
        for first in sorted(spells, key=lambda spell: (spell.start, spell.dataset))[:1]:
            found = Occurrence(max(first.start, incident.opened), first.start, first.version)
            yield Signal(incident.id, "bad_input", first.dataset, (), (found,), until=max(one.end for one in spells))


def _notes(sight: Sight, incidents: Sequence[Incident]) -> dict[str, list[IncidentNote]]:
    """By incident. An incident's state is the same for everyone, but who set it and why is for those who may see."""
    members = list(islice(chain.from_iterable(one.outline.members for one in incidents), _IDS_IN_A_QUERY + 1))
    rows = IncidentNote.objects.filter(written_at__lte=sight.moment.until).order_by("written_at", "id")
    rows = rows.filter(signal__in=members) if len(members) <= _IDS_IN_A_QUERY else rows
    every = all_rows(rows.all())
    visible = set(rows.values_list("id", flat=True)) if every else set()
    notes: dict[str, list[IncidentNote]] = defaultdict(list)
    for note in every:
        if note.id not in visible:
            note.text, note.written_by = "", "someone"
        if (note.id in visible or note.action != Action.COMMENT) and (
            outline := sight.findings.outline_of(note.signal)
        ):
            notes[outline.members[0]].append(note)
    return notes


def _settle_state(sight: Sight, incident: Incident) -> None:
    """A person's resolution holds until the trouble shows itself again."""
    ended = incident.outline.ended if incident.outline.ended <= sight.moment.until else sql.AFTER_ALL
    for note in incident.notes:
        if note.written_at > ended or note.action == Action.COMMENT:
            continue
        if note.action == Action.RESOLVE:
            incident.resolution = Resolution(note.written_at, note.written_by, note.text)
        else:
            incident.resolution = None
        incident.state = "acknowledged" if note.action == Action.ACKNOWLEDGE else "open"
    if by_hand := incident.resolution:
        signals = (sight.findings.signals[member] for member in incident.outline.members)
        if any(
            one.time > by_hand.time and sight.is_known(signal, one)
            for signal in filter(is_alarming, signals)
            for one in signal.occurrences
        ):
            incident.resolution = None
    if not incident.resolution and ended < sql.AFTER_ALL:
        incident.resolution = Resolution(ended)
    if incident.resolution:
        incident.state = "resolved"


def _settle_if_dismissed(sight: Sight, incident: Incident, dismissed: dict[str, Dismissal]) -> None:
    standing = [
        one for one in incident.signals if is_alarming(one) and end_of(sight.findings, one) > sight.moment.until
    ]
    if standing and all(one.id in dismissed for one in standing):
        last = max((dismissed[one.id] for one in standing), key=lambda row: row.dismissed_at)
        incident.state, incident.resolution = "resolved", Resolution(last.dismissed_at, last.dismissed_by, "Dismissed.")


def add_reach(sight: Sight, incidents: Sequence[Incident]) -> None:
    """Fill in where their bad data went, and what waits for their failed or late work."""
    sight.look_up(spells=(spell for incident in incidents for spell in _all_spells(sight, incident)))
    stalled: dict[Incident, set[int]] = {}
    now = sight.moment.until
    standing = {one: [] if one.resolution else one.signals for one in incidents}
    failing = {
        one: [signal.subject for signal in some if signal.of_job and signal.kind in OF_RUNS and signal.until > now]
        for one, some in standing.items()
    }
    outputs = outputs_of_jobs(sight.history, set().union(*failing.values()))
    for incident in incidents:
        incident.spells = sight.spells(_all_spells(sight, incident))
        incident.late = {one.subject for one in standing[incident] if one.kind == "late" and one.until > now}
        incident.waiting = stalled[incident] = incident.late.union(*(outputs[job] for job in failing[incident]))
    while stalled := {one: keys for one, keys in stalled.items() if keys and len(one.waiting) < MOST_WAITING}:
        fed = datasets_fed_by(sight.history, {key for keys in stalled.values() for key in keys})
        for incident, keys in stalled.items():
            stalled[incident] = {output for key in keys for output in fed[key]} - incident.waiting
            incident.waiting = incident.waiting | stalled[incident]
