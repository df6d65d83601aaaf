"""What the store made of a write."""

from graphapp.events.write_modes import Mode
from graphapp.models import Version
from tests.support.events import ingest

ADDS, REPLACES, UNKNOWN, NO_VERSION = "ADDS", "REPLACES", "UNKNOWN", "no version"


def mode_of(*events):
    """Store the events of one run with one output."""
    ingest(*events)
    modes = [Mode(version.mode).name for version in Version.objects.filter(merged=False, run_id__isnull=False)]
    (mode,) = modes or [NO_VERSION]
    return mode
