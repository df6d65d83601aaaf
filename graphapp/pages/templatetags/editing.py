"""Filters for what has been set by hand."""

from typing import Any

from django import template

from graphapp.store.notes import Notes

register = template.Library()


@register.filter
def noted(details: dict[str, Any], notes: Notes) -> dict[str, Any]:
    return notes.over(details)
