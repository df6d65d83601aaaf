"""Note the alerts that are owed, and send those that are due. All state is in the database, so any worker can go on."""

import logging
import time

from django.db import Error, connection
from django.db.models import F, QuerySet

from graphapp.access.caller import acting_as
from graphapp.lineage.errors import NotFound
from graphapp.lineage.incidents.incidents import find_incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.models import Alert, AlertRoute
from graphapp.models.db.errors import is_outage
from graphapp.operations.alerts import destinations
from graphapp.operations.alerts.messages import Message, incident_message, withdrawn_message
from graphapp.operations.alerts.noticing import owed_alerts
from graphapp.operations.alerts.routes import reader_of
from graphapp.store import leases
from graphapp.store.history import open_history
from graphapp.store.write_lock import write_transaction
from graphapp.util.times import DAY, MINUTE, SECOND, now_micros

logger = logging.getLogger(__name__)
State = Alert.State

LEASE = "alerts"
_FIRST_PAUSE, _LONGEST_PAUSE = 5 * SECOND, 15 * MINUTE
_GIVEN_UP_AFTER = 3 * DAY
_KEPT_FOR = 90 * DAY
# If the worker that is sending it dies, another tries after this long.
_TURN = 3 * destinations.TIMEOUT_SECONDS * SECOND
_NOTING_PAUSE_SECONDS = 0.5


def is_wanted() -> bool:
    return AlertRoute.objects.exists() and not leases.is_held(LEASE)


def deliver_alerts() -> None:
    """One worker at a time does it."""
    lease = leases.Holder(LEASE)
    if not (is_wanted() and lease.take()):
        return
    with lease.keeping():
        for route in AlertRoute.objects.order_by("id"):
            _notice(route)
            _send_what_is_due(route)


def _notice(route: AlertRoute) -> None:
    earlier = list(route.alerts.order_by("id"))
    with acting_as(reader_of(route)), open_history() as history:
        added, dropped = owed_alerts(Sight(history, None), route, earlier)
    last = {alert.incident: alert for alert in earlier}
    over = {key for key, alert in last.items() if not alert.opens and alert.noticed_at < now_micros() - _KEPT_FOR}
    if added or dropped or over:
        with write_transaction(changes_answers=False):
            if AlertRoute.objects.filter(id=route.id).exists():
                Alert.objects.bulk_create(added, ignore_conflicts=True)
            route.alerts.filter(id__in=[alert.id for alert in dropped], state=State.WAITING).delete()
            route.alerts.filter(incident__in=over - {alert.incident for alert in added}).delete()


def _send_what_is_due(route: AlertRoute) -> None:
    """In order, so that no all clear comes before its alarm. One failure ends the round for the route."""
    held_up = set()
    for alert in route.alerts.filter(state__in=(State.WAITING, State.SENDING)).order_by("id"):
        if alert.incident in held_up or alert.next_try_at > now_micros():
            held_up.add(alert.incident)
        elif not _try(route, alert):
            return


def _try(route: AlertRoute, alert: Alert) -> bool:
    row = Alert.objects.filter(id=alert.id)
    if (message := _message(route, alert)) is None:
        if alert.tries:  # it may have arrived, so its all clear must still follow
            row.update(state=State.SENT, error="")
        else:
            row.filter(state=State.WAITING).delete()
        return True
    # Of all who have read the row, one changes it.
    if not row.filter(tries=alert.tries).update(
        state=State.SENDING, tries=F("tries") + 1, next_try_at=now_micros() + _TURN
    ):
        return False
    try:
        destinations.send(route.destination, message, f"{route.id}-{alert.incident}-{alert.turn}")
    except destinations.NotDelivered as error:
        logger.warning("An alert of the route %r was not delivered. %s", route.name, error)
        now, pause = now_micros(), min(_FIRST_PAUSE * 2 ** min(alert.tries, 20), _LONGEST_PAUSE)
        state = State.GIVEN_UP if alert.tries and now - alert.noticed_at > _GIVEN_UP_AFTER else State.SENDING
        row.update(state=state, error=str(error), next_try_at=now + pause)
        return False
    _note_as_sent(row)
    return True


def _note_as_sent(row: QuerySet[Alert]) -> None:
    """It waits out an outage of the database, or the message would be sent again."""
    sent_at = now_micros()
    while True:
        try:
            row.update(state=State.SENT, error="", sent_at=sent_at)
            return
        except Error as error:
            if not is_outage(error) or now_micros() > sent_at + _TURN:
                raise
            connection.close()
            time.sleep(_NOTING_PAUSE_SECONDS)


def _message(route: AlertRoute, alert: Alert) -> Message | None:
    """As the incident is now. If it has turned again while the receiver was down, as it was.

    None if there is nothing to tell, since events that came after it was noticed have turned it back.
    """
    is_found = False
    with acting_as(reader_of(route)), open_history() as history:
        for at in (None, alert.noticed_at) if alert.tries else (None,):
            try:
                incident, is_found = find_incident(sight := Sight(history, at), alert.incident), True
            except NotFound:
                continue
            if alert.opens == (incident.resolution is None):
                return incident_message(sight, route, incident, alert.incident)
    return None if alert.opens or (is_found and not alert.tries) else withdrawn_message(route, alert.incident)
