"""Word an alert. It is worded as the route's own reader, so it tells no more than that one may see."""

import re
from typing import Any, Literal, NamedTuple

from django.conf import settings

from graphapp.entities.incident_audience import audience_of
from graphapp.lineage.incidents.evidence import evidence_of, headline, why_resolved
from graphapp.lineage.incidents.incidents import Incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import some, tell
from graphapp.models import AlertRoute
from graphapp.util.text import plural, shorten
from graphapp.util.times import format_time

Event = Literal["opened", "resolved", "test"]

_SYMPTOMS_IN_TEXT, _SYMPTOMS_IN_JSON = 3, 20
_LONGEST_TITLE = 200
_LOOKALIKES = str.maketrans("<>`*", "\u2039\u203a\u2019\u2217")
# Where a mention or a link would begin to be one.
_BREAK_AFTER = re.compile(r"@|\](?=\()|:(?=//)|\bwww(?=\.)")


class Message(NamedTuple):
    event: Event
    title: str
    body: str
    incident: dict[str, Any] | None = None  # for a webhook, with names as they were sent


def inert(text: str) -> str:
    """Users' text on one line, such that no chat or mail program takes it for a mention, a link or markup."""
    printable = "".join(character for character in " ".join(text.split()) if character.isprintable())
    return _BREAK_AFTER.sub("\\g<0>\u200b", printable.translate(_LOOKALIKES))


def _link(route: AlertRoute, incident_id: str) -> str:
    public = settings.LINEAGE_PUBLIC_URL
    return f"{f'{public.origin}{public.prefix}/' if public.origin else route.site_url}incident?id={incident_id}"


def trial_message(route: AlertRoute) -> Message:
    return Message("test", "Lineage Viewer: a test", f"Alerts of the route {inert(route.name)} will arrive here.")


def withdrawn_message(route: AlertRoute, incident_id: str) -> Message:
    body = "It is no longer an incident. Someone has said that it is normal, or later events have shown so."
    return Message("resolved", f"Resolved: incident {incident_id}", body, {"id": incident_id, "state": "resolved"})


def incident_message(sight: Sight, route: AlertRoute, incident: Incident, known_as: str) -> Message:
    """`known_as` is the id that the route was first told, which its receiver pairs the two messages by."""
    cause, *symptoms = tell(sight, incident.signals[: _SYMPTOMS_IN_JSON + 1])
    evidence, audience, link = evidence_of(sight, incident), audience_of(sight, incident), _link(route, known_as)
    summary, resolution = headline(cause.summary, evidence), incident.resolution
    reached = [one.name for one in sight.history.datasets(spell.dataset for spell in incident.spells).values()]
    waiting = sorted(one.name for one in sight.history.datasets(incident.waiting).values())
    lines = [f"{'Cause' if evidence.certain else 'Likely cause'}: {summary}"]
    if resolution:
        why = " ".join(why_resolved(sight, incident, resolution).sentences)
        lines.insert(0, f"{resolution.by}: {why}" if resolution.by else why)
    else:
        lines += [f"Symptom: {symptom.summary}" for symptom in symptoms[:_SYMPTOMS_IN_TEXT]]
    lines += [f"Reached {plural(len(reached), 'dataset')}: {some(reached)}"] * bool(reached)
    lines += [f"{plural(len(waiting), 'dataset')} waiting: {some(waiting)}"] * bool(waiting)
    lines += [f"Exposures: {some([one.name for one in audience.exposures])}"] * bool(audience.exposures)
    lines += [f"Owners: {some(audience.owners)}"] * bool(audience.owners)
    told = [{"kind": one.signal.kind, "nodeId": one.node_id, "summary": one.summary} for one in (cause, *symptoms)]
    return Message(
        "resolved" if resolution else "opened",
        f"{'Resolved' if resolution else 'Incident'}: {inert(shorten(summary, _LONGEST_TITLE))}",
        "\n".join([*map(inert, lines), link]),
        {
            "id": known_as,
            "state": incident.state,
            "cause": told[0] | {"summary": summary, "certain": evidence.certain},
            "symptoms": told[1:],
            "openedAt": format_time(incident.opened),
            "resolvedAt": format_time(resolution.time) if resolution else None,
            "reach": {"datasets": len(reached), "waiting": len(waiting)},
            "owners": audience.owners,
            "url": link,
        },
    )
