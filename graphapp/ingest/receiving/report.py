"""What an import did."""

from msgspec import Struct

MAX_LISTED = 1000


class Problem(Struct):
    """A rejected record, or a warning about an accepted one."""

    file: str
    place: str
    field: str
    reason: str

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.file, self.place) if part)
        return ": ".join(part for part in (where, self.field, self.reason) if part)


class Report(Struct):
    """Counts are exact. The lists stop at MAX_LISTED, so that memory does not grow with the input."""

    new: int = 0
    duplicate: int = 0
    rejected: int = 0
    skipped: int = 0
    warned: int = 0
    spooled: int = 0  # taken by another server, on whose disk they wait for its database
    rejections: list[Problem] = []
    warnings: list[Problem] = []
    items_read: int = 0  # an interrupted import resumes by passing over this many items
    node_id: str | None = None  # a place to open the graph of what was imported
    span_times: tuple[int, int] | None = None  # the first and last start of the spans that were imported

    def reject(self, problem: Problem) -> None:
        self.rejected += 1
        if len(self.rejections) < MAX_LISTED:
            self.rejections.append(problem)

    def warn(self, problem: Problem) -> None:
        self.warned += 1
        if len(self.warnings) < MAX_LISTED:
            self.warnings.append(problem)
