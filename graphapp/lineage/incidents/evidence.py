"""Say why an incident's cause is taken for it, and whether that is a guess."""

from typing import NamedTuple

from graphapp.lineage.incidents.findings import Reason
from graphapp.lineage.incidents.incidents import Incident, Resolution
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import some
from graphapp.lineage.quality.signals import CHANGES
from graphapp.models import Verdict
from graphapp.util.ids import key_of
from graphapp.util.text import plural

_JOINED_BY: dict[Reason, str] = {
    "bad_data": "{} first showed in what was built from its data.",
    "same_run": "{} came from the same run or version.",
    "held_up": "{} followed while it kept an input from being written.",
    "change": "{} first showed after it, and it is the furthest upstream of what changed since all was last well.",
    "stillness": "{} fell due while no event at all arrived. The scheduler, or its way here, may be down.",
}


class Evidence(NamedTuple):
    certain: bool
    sentences: list[str]
    is_stillness: bool = False  # several things are overdue, and no event at all came meanwhile


def evidence_of(sight: Sight, incident: Incident) -> Evidence:
    cause, links = incident.cause, sight.findings.links
    if cause.kind == "bad_input":
        return Evidence(False, ["The cause is in something that you may not see."])
    if not incident.shows_its_cause:
        is_known = sight.is_known(true := sight.findings.signals[incident.id], true.first)
        why = "is in something that you may not see" if is_known else "had not come to light by then"
        return Evidence(False, [f"This is the first symptom. The cause {why}."])
    members = incident.outline.members
    symptoms = members[1:] if len(members) == len(incident.signals) else [one.id for one in incident.symptoms]
    reasons = [
        links[signal].reason
        for direct in (sight.findings.explained_by.get(cause.id), sight.findings.in_stillness)
        if direct
        for signal in filter(direct.__contains__, symptoms)
    ]
    further = len(symptoms) - len(reasons)
    sentences = [
        text.format(plural(count, "symptom")) for why, text in _JOINED_BY.items() if (count := reasons.count(why))
    ]
    sentences += [f"{plural(further, 'more symptom')} followed from those."] if further else []
    if cause.kind == "marked_bad" and (mark := Verdict.objects.filter(id=key_of(cause.first.version)).first()):
        sentences.insert(0, f"{mark.given_by} marked it{f': {mark.reason}' if mark.reason else '.'}")
    if cause.inferred and cause.kind not in CHANGES:
        sentences.append("Its history is too short to say what is normal.")
    elif not cause.inferred:
        sentences.append("No signal or change upstream of it explains it.")
    return Evidence(
        not (cause.inferred or "stillness" in reasons or (reasons and all(reason == "change" for reason in reasons))),
        sentences,
        "stillness" in reasons,
    )


def why_resolved(sight: Sight, incident: Incident, resolution: Resolution) -> Evidence:
    if resolution.by is not None:
        return Evidence(True, [resolution.reason])
    if unsure := sight.history.datasets(spell.dataset for spell in incident.spells if spell.unsure):
        names = some(sorted(dataset.name for dataset in unsure.values()))
        doubt = f"The writes to {names} did not say that they replaced its rows. If they only add, declare that."
        return Evidence(False, ["Everything that got the bad data has been written again.", doubt])
    if incident.spells:
        return Evidence(True, ["No current data is bad."])
    return Evidence(True, ["Its signals have ended."])


def headline(summary: str, evidence: Evidence) -> str:
    return f"Events stopped arriving. {summary}" if evidence.is_stillness else summary
