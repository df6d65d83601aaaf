"""What the API, the Impact tab and the command say about an answer's doubts."""

from graphapp.lineage.impact.findings import Affected, Gap
from graphapp.store.facts import VersionFact
from graphapp.util.times import format_known_time

GAPS: dict[Gap, str] = {
    "depth": "More lies downstream than the depth that was asked for.",
    "runs": "It stands for more runs than were followed.",
    "hidden": "The data may have gone on to datasets or jobs that you may not see.",
    "pruned": "History from that time has been pruned, so runs that read the data may be missing.",
    "running": "A run that read the data has not ended, and its outputs are still to come.",
}


def explain(found: Affected) -> tuple[str, str] | None:
    """Why it is uncertain, or its fate unknown, and what would settle that."""
    if found.doubt and found.doubt.columns:
        return found.doubt.columns, "Have that job send its SQL or its column lineage, and its tables' schemas."
    if found.doubt and not found.doubt.write:
        return "Too many separate versions lie on the way to follow each one.", "Ask for its lineage with loads=all."
    write = found.doubt.write if found.doubt else found.unknown_write if found.fate == "unknown" else None
    if write is None:
        return None
    if write.is_stream:
        why = f"A stream wrote the data to {write.dataset.name} earlier, and a reader may have taken only newer rows."
        return why, f"Find out whether that reader of {write.dataset.id} reads it from the beginning."
    return (_unstated(write), f"Declare the write mode of {write.dataset.id}, or of the job that wrote it.")


def _unstated(write: VersionFact) -> str:
    time = format_known_time(write.time)
    when = f" at {time[:19]}Z" if time else ""
    return f"The write to {write.dataset.name}{when} did not say whether it added rows or replaced them."
