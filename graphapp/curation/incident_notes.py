"""What people say of incidents and of versions."""

from graphapp.access import audit
from graphapp.access.caller import Forbidden, Role, current_caller
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.incidents.incidents import Action, Incident, find_incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.quality.signals import Signal
from graphapp.models import IncidentNote, Verdict
from graphapp.store.history import open_history
from graphapp.store.write_lock import health_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import storable
from graphapp.util.times import now_micros

LONGEST_TEXT = 10_000
VERDICTS = ("bad", "normal")


def writable_signal(sight: Sight, incident: Incident, action: str) -> Signal | None:
    """The first that the caller may write on. Ending an incident, or undoing that, takes the right to its cause."""
    signals = incident.signals
    if action in (Action.RESOLVE, Action.REOPEN):
        signals = signals[:1] if incident.shows_its_cause else []
    subjects, caller = sight.subjects(signals), current_caller()
    return next(
        (
            one
            for one in signals
            if (named := subjects.get(one.id)) and caller.may(Role.WRITE, named.namespace, named.name)
        ),
        None,
    )


def add_note(incident_id: str, action: str, text: str) -> str:
    """Returns the incident's id as it now is."""
    text = _checked(text)
    if action not in Action.values:
        raise BadQuestion(f"action must be one of {', '.join(Action.values)}.")
    if action in (Action.RESOLVE, Action.COMMENT) and not text:
        raise BadQuestion("text: Say why it is resolved." if action == Action.RESOLVE else "text: A comment needs one.")
    with open_history() as history:
        sight = Sight(history, None)
        incident = find_incident(sight, incident_id)
        signal = writable_signal(sight, incident, action)
    if signal is None:
        part = "its cause" if action in (Action.RESOLVE, Action.REOPEN) else "one of its datasets or jobs"
        raise Forbidden(f"This needs the write role for {part}.")
    if action == Action.REOPEN and not any(note.action == Action.RESOLVE for note in incident.notes):
        raise BadQuestion("Only an incident that a person resolved can be reopened. Mark a version as bad instead.")
    if action in (Action.ACKNOWLEDGE, Action.RESOLVE) and incident.resolution:
        raise BadQuestion("The incident is resolved already.")
    with health_transaction():
        IncidentNote.objects.create(
            signal=signal.id,
            kind="job" if signal.of_job else "dataset",
            name_key=signal.subject,
            action=action,
            text=text,
            written_at=now_micros(),
            written_by=current_caller().name,
        )
        audit.record(f"{action} incident", incident.id)
    return incident.id


def give_verdict(node_id: str, verdict: str | None, reason: str = "") -> str:
    """Say that a version is bad or normal, or with None take that back. Returns its id in full."""
    reason = _checked(reason)
    with open_history() as history:
        version = resolve(history, node_id).version
    if version is None:
        raise BadQuestion("nodeId: It must be a dataset's version, such as dataset:db:orders@latest.")
    caller = current_caller()
    caller.require(Role.WRITE, version.dataset.namespace, version.dataset.name)
    with health_transaction():
        given = Verdict.objects.filter(id=key_of(version.uuid))
        if verdict is None:
            given.delete()
        elif not given.filter(is_bad=verdict == "bad").update(reason=reason):
            Verdict(
                key_of(version.uuid),
                version.name_key,
                version.uuid,
                verdict == "bad",
                reason,
                now_micros(),
                caller.name,
            ).save()
        audit.record(f"mark version {verdict}" if verdict else "unmark version", version.id)
    return version.id


def _checked(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise BadQuestion(f"The text has {len(text):,} characters, and may have {LONGEST_TEXT:,}.")
    return storable(text.strip())
