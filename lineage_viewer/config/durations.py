"""Reads the settings that are lengths of time."""

from django.core.exceptions import ImproperlyConfigured

from graphapp.util.durations import EXAMPLES, seconds_in
from lineage_viewer.config import environment


def retention(name: str) -> int | None:
    """In seconds, or None for ever."""
    return None if environment.text(name).lower() in ("", "forever") else setting(name, "")


def setting(name: str, default: str) -> int:
    """In seconds."""
    value = environment.text(name) or default
    if (seconds := seconds_in(value)) is None:
        raise ImproperlyConfigured(f"{name} must be {EXAMPLES}, not {value!r}.")
    return seconds
