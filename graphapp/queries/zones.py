"""Time zones in query parameters."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rest_framework import serializers

from graphapp.util.text import quoted


def zone_named(name: str) -> ZoneInfo:
    try:
        # The `+` of Etc/GMT+5 arrives as a space unless it was percent-encoded.
        return ZoneInfo(name.replace(" ", "+"))
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError):
        raise serializers.ValidationError(f"{quoted(name)} is not an IANA time zone, as Europe/London is.") from None
