"""What the details of a version say about pins."""

from typing import Any

from django import template

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.facts import VersionFact
from graphapp.lineage.history import History
from graphapp.upkeep.pins import pins_of

register = template.Library()


@register.inclusion_tag("upkeep/pin.html")
def pin_control(history: History, version: VersionFact) -> dict[str, Any]:
    may_pin = current_caller().may(Role.WRITE, version.dataset.namespace, version.dataset.name)
    return {"version": version, "pin": next(iter(pins_of(history, version)), None), "may_pin": may_pin}
