"""Decide which alerts a route is owed. Each waits a little, and is dropped if the incident turns back meanwhile."""

from graphapp.lineage.catalog.run_details import ancestors_of
from graphapp.lineage.incidents.grouping import is_alarming
from graphapp.lineage.incidents.incidents import Incident, unresolved_incidents
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.signals import BY_THE_CLOCK, Signal
from graphapp.models import Alert, AlertRoute
from graphapp.operations.alerts.routes import is_for
from graphapp.store.health.troubled_runs import last_arrival
from graphapp.store.runs.jobs import latest_run
from graphapp.store.security.unfiltered import judging_health
from graphapp.util.times import DAY, HOUR, MINUTE, SECOND

NEWS_FOR = DAY  # so that a worker which was down for a night still tells
_BEFORE_THE_ROUTE = HOUR
# Airflow's retries come after five minutes unless told otherwise.
_RETRY_COMES_WITHIN = 10 * MINUTE
_LONGEST_WAIT_FOR_RETRIES = HOUR


def owed_alerts(sight: Sight, route: AlertRoute, earlier: list[Alert]) -> tuple[list[Alert], list[Alert]]:
    """The alerts to add, and the waiting ones to drop. `sight` is the route's own, and `earlier` is oldest first."""
    now = sight.moment.now
    unresolved = {incident.id: incident for incident in unresolved_incidents(sight)}
    # An incident that has gained a cause further upstream, or been joined to another, has been told of already.
    told: dict[str, Alert] = {}
    for alert in earlier:
        outline = sight.findings.outline_of(alert.incident)
        told[outline.members[0] if outline else alert.incident] = alert
    added, dropped = [], []
    for incident_id in sorted(told.keys() | unresolved.keys()):
        last, incident = told.get(incident_id), unresolved.get(incident_id)
        if bool(incident) == bool(last and last.opens):
            continue
        if last and last.state == Alert.State.WAITING:
            dropped.append(last)
        elif incident is None or last or _is_due(sight, route, incident):
            known_as, turn = (last.incident, last.turn + 1) if last else (incident_id, 0)
            due = now + route.wait_seconds * SECOND
            added.append(
                Alert(
                    route=route,
                    incident=known_as,
                    turn=turn,
                    state=Alert.State.WAITING,
                    noticed_at=now,
                    next_try_at=due,
                )
            )
    return added, dropped


def _is_due(sight: Sight, route: AlertRoute, incident: Incident) -> bool:
    since = max(sight.moment.now - NEWS_FOR, route.created_at - _BEFORE_THE_ROUTE)
    alarming = [signal for signal in incident.signals if is_alarming(signal) or signal.echo_of]
    if min(signal.first.time for signal in alarming) < since or all(map(_was_imported_overdue, alarming)):
        return False
    return not all(_may_be_retried(sight, signal) for signal in alarming) and is_for(sight, route, incident)


def _was_imported_overdue(signal: Signal) -> bool:
    """A history that ends before it is imported falls silent with no fault of the pipeline."""
    if signal.kind not in BY_THE_CLOCK or signal.first.run_row is None:
        return False
    with judging_health():
        return last_arrival(signal.first.run_row) > signal.first.time


def _may_be_retried(sight: Sight, signal: Signal) -> bool:
    """While what started it is still running, or it has begun again. With nothing to go by, for a few minutes."""
    last, now = signal.occurrences[-1], sight.moment.now
    if signal.kind != "run_failed" or now - signal.first.time > _LONGEST_WAIT_FOR_RETRIES:
        return False
    newest, run = latest_run(sight.history, [signal.subject]).get(signal.subject), sight.run(last.run_row)
    if newest and newest.state == "RUNNING":
        return True
    if parents := [parent for parent in (ancestors_of(sight.history, run) if run else ()) if not parent.placeholder]:
        return parents[-1].state == "RUNNING"
    return now - signal.first.time < _RETRY_COMES_WITHIN
