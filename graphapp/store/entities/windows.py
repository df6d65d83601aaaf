"""The windows of time that evidence is grouped by, and what is summed in each."""

from typing import NamedTuple

WINDOW = 60_000_000  # microseconds


class Windows(NamedTuple):
    """A range, both ends included, cut into windows of one width."""

    start: int
    end: int
    width: int

    def holds(self, column: str) -> str:
        """SQL for whether a time is in the range."""
        return f"{column} BETWEEN {self.start:d} AND {self.end:d}"

    def number_of(self, column: str) -> str:
        """SQL that is the same for the times of one window."""
        return f"({column} - ({self.start:d})) / {self.width:d}"


class Figures(NamedTuple):
    requests: int = 0
    errors: int = 0
    timed: int = 0
    duration_ns: int = 0
    longest_ns: int = 0
    unmatched: int | None = None
    unanswered: "Figures | None" = None  # the client spans' own, of the unmatched calls that the rest leave out

    def plus(self, other: "Figures") -> "Figures":
        return Figures(
            self.requests + other.requests,
            self.errors + other.errors,
            self.timed + other.timed,
            self.duration_ns + other.duration_ns,
            max(self.longest_ns, other.longest_ns),
            None if self.unmatched is None else self.unmatched + (other.unmatched or 0),
            self.unanswered.plus(other.unanswered)
            if self.unanswered and other.unanswered
            else self.unanswered or other.unanswered,
        )
