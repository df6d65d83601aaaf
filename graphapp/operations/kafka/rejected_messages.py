"""Keep the Kafka messages that could not be stored, for an admin to look at."""

import logging

from django.conf import settings
from django.db import transaction

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.models import RejectedMessage
from graphapp.models.db import sql

logger = logging.getLogger(__name__)

MOST_KEPT = 10_000


def keep(rows: list[RejectedMessage]) -> None:
    """The oldest make room, so that a topic of the wrong kind cannot fill the disk."""
    if not rows:
        return
    RejectedMessage.objects.bulk_create(rows, ignore_conflicts=True)
    room, surplus = settings.LINEAGE_SPOOL_BYTES, []
    for place, (key, size) in enumerate(RejectedMessage.objects.order_by("-received_at").values_list("id", "size")):
        room -= size
        if room < 0 or place >= MOST_KEPT:
            surplus.append(key)
    for keys in sql.chunks(surplus, 1000):
        RejectedMessage.objects.filter(id__in=keys).delete()
    if surplus:
        logger.warning("Dropped the %s oldest rejected Kafka messages. Their topics may still have them.", len(surplus))


def reveal(key: int) -> RejectedMessage | None:
    """With its secrets, so it is audited."""
    current_caller().require(Role.ADMIN)
    if row := RejectedMessage.objects.filter(id=key).first():
        audit.record("reveal Kafka message", f"{row.topic}, partition {row.partition}, offset {row.offset}")
    return row


def discard(received_by: int) -> None:
    current_caller().require(Role.ADMIN)
    with transaction.atomic():
        count, _ = RejectedMessage.objects.filter(received_at__lte=received_by).delete()
        audit.record("discard Kafka messages", f"{count:,}")
