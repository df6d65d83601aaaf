"""The questions about incidents, and their replies."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs
from rest_framework import serializers

from graphapp.entities.incident_audience import IncidentAudience, audience_of
from graphapp.lineage.incidents.evidence import evidence_of, headline, why_resolved
from graphapp.lineage.incidents.grouping import end_of
from graphapp.lineage.incidents.health import incidents_of
from graphapp.lineage.incidents.incidents import (
    Action,
    Incident,
    add_reach,
    find_incident,
    resolved_incidents,
    unresolved_incidents,
)
from graphapp.lineage.incidents.plan import Step, plan_of
from graphapp.lineage.incidents.plan_commands import Commands, commands_of
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.spread import Spell
from graphapp.lineage.incidents.wording import Told, tell
from graphapp.lineage.node_ids import resolve
from graphapp.queries.links import incident_url
from graphapp.queries.params import PageQuery, TextField, TimeField, WordField
from graphapp.queries.shapes import incidents as shapes
from graphapp.store.history import History
from graphapp.util.times import format_known_time, format_time

STATES = ("open", "acknowledged", "resolved", "unresolved", "all")
SYMPTOMS_IN_A_LIST = 20
MOST_SYMPTOMS = 1000
_DONE_BY_PEOPLE = {Action.ACKNOWLEDGE: "Acknowledged", Action.RESOLVE: "Resolved", Action.REOPEN: "Reopened"}


class IncidentsQuery(PageQuery):
    at = TimeField(required=False, help_text="Answer as of this time")
    state = WordField(STATES, default="all", help_text="`unresolved` is both `open` and `acknowledged`")
    nodeId = TextField(required=False, help_text="Only the incidents that this dataset or job is in")

    def reply(self, history: History) -> shapes.Incidents:
        given = self.validated_data
        sight, state = Sight(history, given.get("at")), given["state"]
        unresolved = [] if state == "resolved" else unresolved_incidents(sight)
        found, rows = [one for one in unresolved if state in (one.state, "unresolved", "all")], self.page().rows
        with_resolved = state in ("resolved", "all")
        if "nodeId" in given:
            subject = resolve(history, given["nodeId"], at=sight.at).subject
            own = {incident.id: incident for incident in incidents_of(sight, subject)}
            found = [one for one in found if one.id in own or subject.key in one.waiting]
            ends = sorted((-one.resolution.time, one.id) for one in own.values() if one.resolution and with_resolved)
            found += [own[identity] for _, identity in ends]
        shown, total = found[rows], len(found)
        if with_resolved and "nodeId" not in given:
            resolved, count = resolved_incidents(sight, slice(max(0, rows.start - total), max(0, rows.stop - total)))
            shown, total = shown + resolved, total + count
        add_reach(sight, [incident for incident in shown if incident.resolution])
        return shapes.Incidents(summaries(sight, shown, SYMPTOMS_IN_A_LIST), total, format_time(sight.moment.now))


class IncidentQuery(serializers.Serializer):
    at = TimeField(required=False, help_text="Answer as of this time")
    format = WordField(["json", "markdown"], default="json", help_text="`markdown` is a post-mortem")

    def reply(self, history: History, incident_id: str) -> shapes.IncidentDetail:
        sight = Sight(history, self.validated_data.get("at"))
        return detail(sight, find_incident(sight, incident_id))


def summaries(sight: Sight, incidents: list[Incident], most_symptoms: int) -> list[shapes.IncidentSummary]:
    signals = [signal for incident in incidents for signal in incident.signals[: most_symptoms + 1]]
    told = {one.signal.id: _signal(sight, one) for one in tell(sight, signals)}
    found = []
    for incident in (incident for incident in incidents if incident.cause.id in told):
        evidence = evidence_of(sight, incident)
        cause = told[incident.cause.id]
        cause.summary = headline(cause.summary, evidence)
        resolution, ending = incident.resolution, None
        if resolution:
            is_certain, sentences, _ = why_resolved(sight, incident, resolution)
            ending = shapes.IncidentResolution(resolution.by, " ".join(sentences), is_certain)
        found.append(
            shapes.IncidentSummary(
                id=incident.id,
                state=incident.state,
                cause=shapes.IncidentCause(
                    **structs.asdict(cause), certain=evidence.certain, evidence=evidence.sentences
                ),
                symptoms=[told[one.id] for one in incident.signals[1 : most_symptoms + 1] if one.id in told],
                symptom_count=len(incident.signals) - 1,
                opened_at=format_time(incident.opened),
                resolved_at=format_time(resolution.time) if resolution else None,
                resolution=ending,
                reach=shapes.IncidentReach(
                    len(incident.reached), len(incident.still_bad(sight.moment.until)), len(incident.waiting)
                ),
                url=incident_url(incident.id),
            )
        )
    return found


def _signal(sight: Sight, told: Told) -> shapes.IncidentSignal:
    signal, first = told.signal, told.signal.first
    end = end_of(sight.findings, signal)
    return shapes.IncidentSignal(
        kind=signal.kind,
        node_id=told.node_id,
        summary=told.summary,
        time=format_time(first.time),
        ended_at=format_time(end) if end <= sight.moment.until and not signal.harmless else None,
        plain_id=told.subject.id,
        name=told.subject.name,
        value=first.value if first.expected else None,
        expected=shapes.ExpectedRange(*(round(end, 6) for end in structs.astuple(first.expected)))
        if first.expected
        else None,
    )


def detail(sight: Sight, incident: Incident) -> shapes.IncidentDetail:
    (summary,) = summaries(sight, [incident], MOST_SYMPTOMS)
    audience, steps = audience_of(sight, incident), plan_of(sight, incident)
    datasets = sight.history.datasets([*incident.waiting, *(read.dataset_key for read in audience.reads)])
    return shapes.IncidentDetail(
        **structs.asdict(summary),
        at=format_time(sight.moment.now),
        datasets=list(_reached(sight, incident, audience)),
        waiting=sorted(datasets[key].id for key in incident.waiting if key in datasets),
        owners=audience.owners,
        exposures=[shapes.ReachedExposure(one.id, one.name, one.type, one.owners) for one in audience.exposures],
        services=[
            shapes.ServiceReading(read.service_id, datasets[read.dataset_key].id, read.request_count)
            for read in audience.reads
        ],
        plan=_plan(steps, commands_of(sight, [] if incident.resolution else steps)),
        timeline=_timeline(incident, summary, steps),
    )


def _reached(sight: Sight, incident: Incident, audience: IncidentAudience) -> Iterator[shapes.ReachedDataset]:
    """Depth first, so that the list reads as a tree."""
    datasets, now = sight.history.datasets(incident.reached), sight.moment.until
    spells: dict[int, list[Spell]] = defaultdict(list)
    for spell in sorted(incident.spells, key=lambda one: (one.start, one.source is None)):
        spells[spell.dataset] += [spell] if spell.dataset in datasets else []
    fed: dict[int | None, list[int]] = defaultdict(list)
    for key in sorted((key for key in spells if spells[key]), key=lambda key: (spells[key][0].start, datasets[key].id)):
        fed[spells[key][0].source if spells[key][0].source in datasets else None].append(key)
    # On a cycle each has another for its source.
    stack = [*(key for keys in fed.values() for key in keys), *reversed(fed[None])]
    told = set[int]()
    while stack:
        if (key := stack.pop()) in told:
            continue
        first, end = spells[key][0], max(spell.end for spell in spells[key])
        yield shapes.ReachedDataset(
            node_id=datasets[key].id,
            name=datasets[key].name,
            version_id=first.version and f"{datasets[key].id}@{first.version}",
            source_id=datasets[first.source].id if first.source in told else None,
            bad=end > now,
            since=format_time(first.start),
            until=None if end > now else format_time(end),
            certain=end > now or not any(spell.unsure for spell in spells[key]),
            owners=audience.owners_of.get(key, []),
        )
        told.add(key)
        stack += reversed(fed[key])


def _plan(steps: list[Step], commands: Commands) -> shapes.IncidentPlan:
    numbers = {step: number for number, step in enumerate(steps, 1)}

    def note(step: Step) -> str:
        notes = {
            "It has run since, but its input was still bad.": step.state == "too_early",
            "It has run since, and the bad rows are still there.": step.state == "due" and step.ran_in_vain,
            commands.obstacles.get(step, ""): step in commands.obstacles,
        }
        return " ".join(text for text, holds in notes.items() if holds)

    return shapes.IncidentPlan(
        [
            shapes.PlanStep(
                number=number,
                action=step.action,
                title=step.title,
                state=step.state,
                done_at=format_known_time(step.done_at),
                job_id=step.job.id if step.job else None,
                dataset_ids=[dataset.id for dataset in step.datasets],
                full_refresh=step.full_refresh,
                logical_dates=list(map(format_time, commands.dates.get(step, ()))),
                note=note(step),
            )
            for step, number in numbers.items()
        ],
        [shapes.PlanCommand(*command, [numbers[step] for step in some]) for command, some in commands.commands],
    )


def _timeline(incident: Incident, summary: shapes.IncidentSummary, steps: list[Step]) -> list[shapes.TimelineEntry]:
    entries = [shapes.TimelineEntry(one.time, one.summary) for one in (summary.cause, *summary.symptoms)]
    entries += [
        shapes.TimelineEntry(format_time(step.done_at), f"Done: {step.title}") for step in steps if step.done_at
    ]
    for note in incident.notes:
        text = ": ".join(filter(None, (_DONE_BY_PEOPLE.get(Action(note.action)), note.text)))
        entries.append(shapes.TimelineEntry(format_time(note.written_at), text, note.written_by))
    if summary.resolution and summary.resolved_at and summary.resolution.by is None:
        entries.append(shapes.TimelineEntry(summary.resolved_at, f"Resolved: {summary.resolution.reason}"))
    # A time with no fraction of a second is written without one.
    return sorted(entries, key=lambda entry: entry.time.removesuffix("Z"))
