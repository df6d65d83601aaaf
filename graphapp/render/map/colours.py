"""What each colour of the map means."""

from typing import NamedTuple

from graphapp.lineage.estate.standing import Colour
from graphapp.render.picture import Tone


class Shade(NamedTuple):
    standing: str
    word: str  # on a card
    meaning: str
    tone: Tone


# The most pressing first. The usual one, which standings leave out, is "".
SHADES: dict[Colour, tuple[Shade, ...]] = {
    "health": (
        Shade("bad", "bad data", "Holds bad data", "bad"),
        Shade("failed", "failed", "Its job failed or went silent", "bad"),
        Shade("late", "late", "Late", "warn"),
        Shade("warning", "warning", "Has a warning", "warn"),
        Shade("", "healthy", "Healthy", "good"),
    ),
    "freshness": (
        Shade("late", "late", "Late, by its own rhythm", "bad"),
        Shade("older", "over a week", "Last written over a week before", "warn"),
        Shade("week", "this week", "Written within a week", "info"),
        Shade("", "fresh", "Written within a day", "good"),
        Shade("unwritten", "", "No write reported", "muted"),
    ),
    "activity": (
        Shade("failed", "failed", "A run failed to write it", "bad"),
        Shade("running", "running", "Being written", "info"),
        Shade("written", "written", "Written", "good"),
        Shade("", "", "Idle", "muted"),
    ),
}
