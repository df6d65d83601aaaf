"""Give the page the table from which it draws cards."""

import msgspec
from django import template
from django.utils.html import json_script

from graphapp.render.card_parts import PARTS

register = template.Library()


@register.simple_tag
def card_parts() -> str:
    return json_script(msgspec.to_builtins(PARTS), "card-parts")
