"""Lets a page say that no worker is running."""

from django import template
from django.db import Error

from graphapp.access.caller import Role, current_caller
from graphapp.operations.workers import heartbeats

register = template.Library()


@register.simple_tag
def no_worker_is_running() -> bool:
    try:
        return current_caller().may_somewhere(Role.READ) and heartbeats.none_is_running()
    except Error:
        return False  # the page has what it needs, and must not fail for this
