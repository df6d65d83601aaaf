"""Filters for the pages that show the API's replies about incidents."""

from django import template
from django.utils.safestring import SafeString

from graphapp.lineage.incidents.wording import LABELS
from graphapp.lineage.quality.signals import OF_BAD_DATA, Kind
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
    return "bad" if kind in OF_BAD_DATA or kind == "run_failed" else "warn"
