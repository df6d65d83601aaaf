"""Filters for the panel and the pages of one dataset, job or run."""

from urllib.parse import urlencode

from django import template

from graphapp.lineage.catalog.run_links import is_web_url
from graphapp.pages.details.subject import Subject
from graphapp.pages.templatetags.lineage import STATE_LABELS

register = template.Library()
register.filter(is_web_url)


@register.filter
def state_word(state: str) -> str:
    return STATE_LABELS[state].lower()


@register.filter
def since(end: int, start: int) -> int:
    return end - start


@register.simple_tag
def trace_url(subject: Subject, field: str) -> str:
    return f"{subject.graph_url}&{urlencode({'trace': subject.named.id, 'traceField': field})}"
