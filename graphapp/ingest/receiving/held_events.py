"""Keep a token's events that write datasets beyond its rights, until an admin gives the right or discards them."""

import logging
from collections import defaultdict
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Min, Sum

from graphapp.access import audit, tokens
from graphapp.access.caller import Grant, Role, current_caller
from graphapp.events.event import Event
from graphapp.events.parse import parse_event
from graphapp.ingest.batch import store
from graphapp.ingest.receiving.rights import first_unmet_need, lacks_only_datasets
from graphapp.models import HeldEvent, Token
from graphapp.models.db import sql
from graphapp.store.write_lock import write_transaction
from graphapp.util.times import now_micros

logger = logging.getLogger(__name__)

_EVENTS_PER_COMMIT = 200


class Waiting(NamedTuple):
    """The events that one grant would let in."""

    grant: Grant
    example: str
    events: int


def hold(events: list[Event], sender: str) -> None:
    """For refused events of the current caller."""
    caller = current_caller()
    if not (events := [event for event in events if lacks_only_datasets(caller, event)]):
        return
    token = Token.objects.get(id=str(caller.token_id))
    if (HeldEvent.objects.filter(token=token).aggregate(all=Sum("size"))["all"] or 0) >= settings.LINEAGE_SPOOL_BYTES:
        logger.error("%r has as many held events as LINEAGE_SPOOL_MB allows, so no more are kept.", caller.name)
        return
    rows = [
        HeldEvent(token=token, digest=event.digest, sender=sender, data=event.data, size=len(event.data))
        for event in events
    ]
    for row, event in zip(rows, events, strict=True):
        need = first_unmet_need(caller, event)
        assert need is not None
        row.received_at, row.role, row.namespace, row.name = now_micros(), need.role, *need.name[:2]
    HeldEvent.objects.bulk_create(rows, ignore_conflicts=True)
    token.refresh_from_db()
    if tokens.rights_of(token) != caller:  # an admin gave a right meanwhile
        release(token)


def waiting(token: Token) -> list[Waiting]:
    groups = HeldEvent.objects.filter(token=token).values_list("role", "namespace").annotate(Min("name"), Count("id"))
    return [Waiting(Grant(Role(role), namespace), name, count) for role, namespace, name, count in sorted(groups)]


def count_for_admin() -> int:
    """How many wait for the current caller to decide."""
    if not HeldEvent.objects.exists():
        return 0
    return HeldEvent.objects.filter(token__in=tokens.listed()).count()


def release(token: Token) -> int:
    """Store the held events that the token now has the rights for, and return their number."""
    caller, released = tokens.rights_of(token), 0
    for ids in sql.chunks(list(HeldEvent.objects.filter(token=token).values_list("id", flat=True)), _EVENTS_PER_COMMIT):
        allowed: dict[str, list[Event]] = defaultdict(list)
        still_held = []
        for row in HeldEvent.objects.filter(id__in=ids):
            event = parse_event(bytes(row.data))
            if need := first_unmet_need(caller, event):
                row.role, row.namespace, row.name = need.role, *need.name[:2]
                still_held.append(row)
            else:
                allowed[row.sender].append(event)
        with write_transaction():
            store(allowed)
            HeldEvent.objects.bulk_update(still_held, ["role", "namespace", "name"])
            released += HeldEvent.objects.filter(id__in=set(ids) - {row.id for row in still_held}).delete()[0]
    return released


def discard(token: Token, namespace: str | None = None) -> int:
    """Delete the token's held events, or those that wait for a right in one namespace, and return their number."""
    rows = HeldEvent.objects.filter(token=token)
    with transaction.atomic():
        count, _ = (rows if namespace is None else rows.filter(namespace=namespace)).delete()
        audit.record("discard held events", f"{tokens.rights_of(token).name}: {count}")
    return count
