"""Find a token by its digest. Every request of a program does, and the ORM takes several times as long."""

from graphapp.models import Token
from graphapp.models.db import sql

_CHECKED = ("id", "name", "grants", "expires_at", "revoked_at")


def token_with_digest(digest: str) -> Token | None:
    """It has only the fields that a request is checked against."""
    found = sql.fetch(f"SELECT {', '.join(_CHECKED)} FROM graphapp_token WHERE digest = %s", [digest])
    return next((Token(**dict(zip(_CHECKED, row, strict=True))) for row in found), None)
