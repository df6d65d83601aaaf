"""How each dataset stands at a time: by health, freshness or activity."""

from typing import Literal

from graphapp.lineage.estate.wiring import Estate
from graphapp.lineage.incidents.health import dataset_health
from graphapp.store.datasets.estate import states_of_writers
from graphapp.store.history import History
from graphapp.util.times import DAY, MINUTE, now_micros

Colour = Literal["health", "freshness", "activity"]

# How far back activity looks from a moment, which is one step of a replay, and from the present.
RECENT = 15 * MINUTE
_RECENT_TO_PRESENT = DAY


def standings(history: History, estate: Estate, colour: Colour, at: int | None) -> dict[int, str]:
    """By dataset key. The usual standing is left out: healthy, written within a day, or idle."""
    if colour == "activity":
        return activity(at)
    health: dict[int, str] = {key: one.state for key, one in dataset_health(history, at).items()}
    if colour == "health":
        return health
    now = now_micros() if at is None else at
    day_ago, week_ago = now - DAY, now - 7 * DAY
    found = dict.fromkeys(estate.wiring.keys() - estate.written.keys(), "unwritten")
    found |= {key: "week" if time >= week_ago else "older" for key, time in estate.written.items() if time < day_ago}
    return found | {key: "late" for key, state in health.items() if state == "late"}


def activity(at: int | None) -> dict[int, str]:
    until = now_micros() if at is None else at
    since = until - (_RECENT_TO_PRESENT if at is None else RECENT)
    return {
        key: "running" if "RUNNING" in states else "written" if "COMPLETED" in states else "failed"
        for key, states in states_of_writers(since, until).items()
    }
