"""Add, change, try and remove alert routes, and say which incidents a route is for."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.access import audit
from graphapp.access.caller import Caller, Grant, Role, current_caller
from graphapp.access.grants import BadInput
from graphapp.entities.incident_audience import audience_of
from graphapp.lineage.incidents.incidents import Incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import LABELS
from graphapp.models import AlertRoute
from graphapp.operations.alerts import destinations
from graphapp.operations.alerts.messages import trial_message
from graphapp.store.write_lock import write_transaction
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable
from graphapp.util.times import now_micros

DEFAULT_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 6 * 3600
LONGEST_NAME = 100


class RouteSettings(NamedTuple):
    name: str
    destination: str  # empty to keep that of a route which is being changed
    namespaces: Sequence[str] = ()
    owners: Sequence[str] = ()
    tags: Sequence[str] = ()
    kinds: Sequence[str] = ()
    wait_seconds: int = DEFAULT_WAIT_SECONDS


def save_route(given: RouteSettings, site_url: str, route_id: int | None = None) -> AlertRoute:
    """Raises BadInput. Only an admin of the whole store may, since the server then sends to any address."""
    caller = current_caller()
    caller.require(Role.ADMIN)
    route = AlertRoute(created_at=now_micros(), created_by=caller.name) if route_id is None else find_route(route_id)
    route.name, route.destination = storable(given.name.strip()), given.destination.strip() or route.destination
    if not 0 < len(route.name) <= LONGEST_NAME:
        raise BadInput(f"A route needs a name of up to {LONGEST_NAME} characters.")
    if not (route.destination.isprintable() and destinations.kind_of(route.destination)):
        raise BadInput("The destination must be a webhook's http or https address, or a whole Apprise URL.")
    if unknown := [kind for kind in given.kinds if kind not in LABELS]:
        raise BadInput(f"{quoted(unknown[0])} is no kind of signal.")
    if not 0 <= given.wait_seconds <= LONGEST_WAIT_SECONDS:
        raise BadInput(f"The wait must be from 0 to {LONGEST_WAIT_SECONDS:,} seconds.")
    route.namespaces = sorted({without_credentials(storable(one)) for one in given.namespaces})
    route.owners, route.tags, route.kinds = (
        sorted(set(map(storable, one))) for one in (given.owners, given.tags, given.kinds)
    )
    route.wait_seconds, route.site_url = given.wait_seconds, site_url
    with write_transaction(changes_answers=False):
        route.save()
        audit.record("add alert route" if route_id is None else "change alert route", route.name)
    return route


def find_route(route_id: int) -> AlertRoute:
    current_caller().require(Role.ADMIN)
    if (route := AlertRoute.objects.filter(id=route_id).first()) is None:
        raise BadInput("That route has been removed.")
    return route


def remove_route(route_id: int) -> None:
    route = find_route(route_id)
    with write_transaction(changes_answers=False):
        route.delete()
        audit.record("remove alert route", route.name)


def try_route(route_id: int) -> None:
    """Send a test message now. Raises NotDelivered."""
    route = find_route(route_id)
    destinations.send(route.destination, trial_message(route), f"test-{now_micros()}")


def reader_of(route: AlertRoute) -> Caller:
    """Whose rights its messages are worded with."""
    places = route.namespaces or [None]
    return Caller(f"alert route {route.name}", frozenset(Grant(Role.READ, namespace) for namespace in places))


def is_for(sight: Sight, route: AlertRoute, incident: Incident) -> bool:
    """For an incident that the route's reader sees."""
    if route.kinds and not any(signal.kind in route.kinds for signal in incident.signals):
        return False
    if not (route.owners or route.tags):
        return True
    audience = audience_of(sight, incident)
    return all(
        not wanted or not {one.casefold() for one in wanted}.isdisjoint(one.casefold() for one in found)
        for wanted, found in ((route.owners, audience.owners), (route.tags, audience.tags))
    )
