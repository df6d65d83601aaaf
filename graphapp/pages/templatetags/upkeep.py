"""What the details of a version say about pins."""

from typing import Any

from django import template

from graphapp.access.caller import Role, current_caller
from graphapp.operations.retention.pins import pins_of
from graphapp.store.facts import VersionFact
from graphapp.store.history import History

register = template.Library()


@register.inclusion_tag("upkeep/pin.html")
def pin_control(history: History, version: VersionFact) -> dict[str, Any]:
    may_pin = current_caller().may(Role.WRITE, version.dataset.namespace, version.dataset.name)
    return {"version": version, "pin": next(iter(pins_of(history, version)), None), "may_pin": may_pin}
