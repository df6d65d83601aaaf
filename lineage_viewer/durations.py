"""Lengths of time as settings and flags spell them."""

import re

from django.core.exceptions import ImproperlyConfigured

from lineage_viewer import environment

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_DURATION = re.compile(rf"([1-9][0-9]{{0,4}}) ?({'|'.join(_SECONDS)})")
EXAMPLES = "a duration such as 12h, 90d, 8w or 2y"


def seconds_in(text: str) -> int | None:
    found = _DURATION.fullmatch(text.strip().lower())
    return int(found[1]) * _SECONDS[found[2]] if found else None


def retention(name: str) -> int | None:
    """In seconds, or None for ever."""
    return None if environment.text(name).lower() in ("", "forever") else setting(name, "")


def setting(name: str, default: str) -> int:
    """In seconds."""
    value = environment.text(name) or default
    if (seconds := seconds_in(value)) is None:
        raise ImproperlyConfigured(f"{name} must be {EXAMPLES}, not {value!r}.")
    return seconds
