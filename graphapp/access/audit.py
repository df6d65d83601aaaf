"""Record changes that people make, with who made them."""

import logging

from graphapp.access.caller import current_caller
from graphapp.models import AuditEntry
from graphapp.util.text import storable
from graphapp.util.times import now_micros

logger = logging.getLogger("graphapp.audit")


def record(action: str, subject: str) -> None:
    """Call it in the change's own transaction. `action` is a short phrase, such as "hide dataset"."""
    actor = current_caller().name
    AuditEntry.objects.create(time=now_micros(), actor=actor, action=action, subject=storable(subject))
    fields = {"caller": actor, "action": action, "subject": subject}
    logger.info("%r: %s: %r", *fields.values(), extra={"fields": fields})
