"""Lengths of time, as settings and flags spell them and as people read them."""

import re

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_DURATION = re.compile(rf"([1-9][0-9]{{0,4}}) ?({'|'.join(_SECONDS)})")
EXAMPLES = "a duration such as 12h, 90d, 8w or 2y"


def seconds_in(text: str) -> int | None:
    found = _DURATION.fullmatch(text.strip().lower())
    return int(found[1]) * _SECONDS[found[2]] if found else None


def duration_text(seconds: float | None) -> str:
    """<1 ms, 250 ms, 4.2 s, 41 s, 3 min 5 s, 2 h 10 min, 3 d 4 h. static/js/shared/time.js writes the same."""
    if seconds is None:
        return ""
    milliseconds = round(seconds * 10**6) // 1000
    if milliseconds < 1000:
        return "<1 ms" if seconds > 0 and not milliseconds else f"{milliseconds} ms"
    if milliseconds < 10_000:
        return f"{milliseconds // 100 / 10:g} s"
    count = milliseconds // 1000
    if count < 60:
        return f"{count} s"
    if count < 3600:
        return _two_units(count, 60, "min", "s")
    return _two_units(count // 60, 60, "h", "min") if count < 86_400 else _two_units(count // 3600, 24, "d", "h")


def _two_units(count: int, per_large: int, large: str, small: str) -> str:
    whole, rest = divmod(count, per_large)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"
