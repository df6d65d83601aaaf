"""Match the entries that people have dismissed to signals."""

from collections.abc import Iterable, Mapping

from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.signals import Kind, Signal
from graphapp.models import Dismissal
from graphapp.store.facts import DatasetRef, JobRef

# The list of what needs attention that each kind of signal is in, by its name in the API.
TOPIC_OF: dict[Kind, str] = {
    "run_failed": "failures",
    "run_lost": "silent",
    "test_failed": "failedTests",
    "late": "overdue",
    "schema_changed": "schemaChanges",
    **dict.fromkeys(("row_count", "null_rate", "size", "duration", "marked_bad"), "anomalies"),
}


def dismissals_of(sight: Sight, signals: Iterable[Signal]) -> dict[str, Dismissal]:
    """By signal. A dismissal covers a run or a version up to some time, so the same trouble can come again."""
    rows: list[Dismissal] = sight.history.memo("dismissals").setdefault(
        None, Dismissal.objects.order_by("through", "id")
    )
    if not rows:
        return {}
    named: dict[str, Mapping[int, JobRef | DatasetRef]] = {
        "job": sight.history.jobs(row.name_key for row in rows if row.kind == "job"),
        "dataset": sight.history.datasets(row.name_key for row in rows if row.kind == "dataset"),
    }
    by_subject = {
        (row.topic, owner.key, row.subject): row for row in rows if (owner := named[row.kind].get(row.name_key))
    }
    owners = {key for _, key, _ in by_subject}
    found = {}
    for signal in (signal for signal in signals if signal.subject in owners):
        last = signal.occurrences[-1]
        run = sight.run(last.run_row) if signal.of_job else None
        row = by_subject.get((TOPIC_OF.get(signal.kind, ""), signal.subject, run.run_id if run else last.version or ""))
        time = run.last_event if run else signal.good_at if signal.kind == "late" else last.time
        if row and time <= row.through:
            found[signal.id] = row
    return found
