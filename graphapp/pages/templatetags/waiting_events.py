"""Lets a page say that events have arrived and do not count yet."""

from django import template
from django.db import Error

from graphapp.access.caller import Role, current_caller
from graphapp.ingest.receiving import held_events, spool
from graphapp.models import RejectedMessage
from graphapp.operations import rebuild_state

register = template.Library()


@register.simple_tag(takes_context=True)
def spooled_events(context: template.Context) -> int:
    """By the request's caller, since the gate draws its refusals before it acts as anyone."""
    caller = getattr(context.get("request"), "caller", None)
    return spool.usage().events if caller and caller.may_somewhere(Role.READ) else 0


@register.simple_tag
def held_events_count() -> int:
    try:
        return held_events.count_for_admin() if current_caller().may_somewhere(Role.ADMIN) else 0
    except Error:
        return 0  # the page has what it needs, and must not fail for this


@register.simple_tag
def rejected_messages_count() -> int:
    try:
        return RejectedMessage.objects.count() if current_caller().may(Role.ADMIN) else 0
    except Error:
        return 0


@register.simple_tag
def upgrade_percent() -> int | None:
    try:
        return rebuild_state.upgrade_percent() if current_caller().may_somewhere(Role.READ) else None
    except Error:
        return None
