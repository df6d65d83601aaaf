"""When Python looks for garbage."""

import atexit
import gc


def collect_rarely() -> None:
    """At the default of 700, a third of the time to draw 5,000 nodes goes to searching live objects for cycles."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # the last collection frees nothing that the exit does not
