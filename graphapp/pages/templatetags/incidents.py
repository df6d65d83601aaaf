"""Filters for the pages that show the API's replies about incidents."""

from django import template
from django.utils.safestring import SafeString

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.incidents.wording import LABELS
from graphapp.lineage.quality.signals import OF_BAD_DATA, Kind
from graphapp.models import Alert
from graphapp.pages.templatetags.lineage import moment
from graphapp.util.times import parse_time

register = template.Library()


@register.filter
def when(time: str | None, style: str = "short") -> SafeString:
    return moment(parse_time(time), style)


@register.filter
def kind_label(kind: Kind) -> str:
    return LABELS[kind]


@register.filter
def kind_tone(kind: Kind) -> str:
    return "bad" if kind in OF_BAD_DATA or kind in ("run_failed", "bad_input") else "warn"


@register.simple_tag
def failing_alerts() -> int:
    """For those who can mend a route."""
    is_admin = current_caller().may(Role.ADMIN)
    return Alert.objects.filter(state=Alert.State.SENDING).exclude(error="").count() if is_admin else 0
