"""How the lists and the panel say a dataset's or job's health."""

from typing import NamedTuple

from graphapp.lineage.incidents.health import Health

WORDS = {"bad": "Bad data", "failed": "Failed", "late": "Late", "warning": "Warning"}
_TONES = {"bad": "bad", "failed": "bad", "late": "warn", "warning": "warn"}


class ShownHealth(NamedTuple):
    word: str = "Healthy"
    tone: str = "ok"
    incident_ids: tuple[str, ...] = ()
    is_cause: bool = False


def shown_health(health: Health | None) -> ShownHealth:
    if health is None:
        return ShownHealth()
    return ShownHealth(WORDS[health.state], _TONES[health.state], health.incident_ids, health.is_cause)
