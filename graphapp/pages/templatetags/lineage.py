"""Filters and tags that all pages share. static/js/shared/time.js writes times and durations in the same forms."""

import re

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from graphapp.queries import links
from graphapp.store.facts import RunFact
from graphapp.util.durations import duration_text
from graphapp.util.text import shorten
from graphapp.util.times import format_time, to_datetime

register = template.Library()
register.filter(links.graph_url)
register.filter(links.page_url)
register.filter(links.impact_url)
register.filter(shorten)
register.simple_tag(links.site_url)

TIME_STYLES = {
    "full": "{0.day} {0:%b} {0.year} {0:%H:%M:%S} UTC",
    "short": "{0.day} {0:%b %H:%M}",
    "day": "{0.day} {0:%b} {0.year}",
    "clock": "{0:%H:%M}",
}
STATE_LABELS = {
    "NEW": "Not started",
    "RUNNING": "Running",
    "COMPLETED": "Completed",
    "FAILED": "Failed",
    "ABORTED": "Aborted",
}


@register.filter
def moment(microseconds: int | None, style: str = "full") -> SafeString:
    """A <time> in UTC, which the browser rewrites in the chosen zone. None and 0 are undated."""
    if not microseconds:
        return format_html('<span class="muted">{}</span>', "undated")
    text = TIME_STYLES[style].format(to_datetime(microseconds))
    return format_html('<time datetime="{}" data-style="{}">{}</time>', format_time(microseconds), style, text)


@register.filter
def duration(microseconds: int | None) -> str:
    return duration_text(microseconds / 10**6) if isinstance(microseconds, int | float) else ""


@register.filter
def run_duration(run: RunFact) -> str:
    """Empty while it runs, and when its events do not tell."""
    return duration(run.end - run.start) if run.start and run.end and run.end > run.start else ""


@register.filter
def number(value: int | None) -> str:
    """With thousands separators. Empty for None."""
    return f"{value:,}" if isinstance(value, int | float) else ""


@register.filter
def breakable(name: str) -> SafeString:
    """Lets a long name wrap between its words rather than within one."""
    return format_html_join(SafeString("<wbr>"), "{}", ((part,) for part in re.split(r"(?<=[._/:])(?![._/:])", name)))


@register.simple_tag
def state_badge(state: str, label: str = "") -> SafeString:
    """A run's state, by shape, colour and word."""
    return format_html('<span class="state {}">{}</span>', state.lower(), label or STATE_LABELS.get(state, state))


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, label: str, path: str, *inner_paths: str) -> SafeString:
    """A link in the header, marked on its own page and on those that belong under it."""
    request = context.get("request")
    if request and request.path_info.strip("/") in (path, *inner_paths):
        return format_html('<a href="{}" aria-current="page">{}</a>', links.site_url(path), label)
    return format_html('<a href="{}">{}</a>', links.site_url(path), label)
