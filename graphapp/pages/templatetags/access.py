"""Lets a template leave out what the caller could not use. The views do the refusing."""

from django import template

from graphapp.access.caller import Caller, Role

register = template.Library()


@register.filter
def may_somewhere(caller: object, role: str) -> bool:
    return isinstance(caller, Caller) and caller.may_somewhere(Role[role.upper()])


@register.filter
def may_everywhere(caller: object, role: str) -> bool:
    return isinstance(caller, Caller) and caller.may(Role[role.upper()])
