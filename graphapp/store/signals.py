"""What the write path tells the server's metrics. In a command nothing listens, and so nothing is imported for it."""

from django.dispatch import Signal

committed = Signal()  # with `seconds`, from asking for the write lock to the end of the commit
counted = Signal()  # the sender is "events" or "spans", with `outcomes`


def count(kind: str, *, accepted: int = 0, new: int = 0, rejected: int = 0) -> None:
    """Call it once the accepted ones, of which some were new, are committed."""
    counted.send(kind, outcomes={"new": new, "duplicate": accepted - new, "rejected": rejected})
