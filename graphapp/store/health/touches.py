"""Find which datasets and jobs the latest events bear on, and from what time."""

from dataclasses import dataclass, field

from graphapp.models.db import sql
from graphapp.store.changes import FORMER_OUTPUTS, with_relatives


@dataclass
class Touches:
    """By key, the earliest time from which something may have changed."""

    written: dict[int, int] = field(default_factory=dict)  # datasets whose versions may have
    datasets: dict[int, int] = field(default_factory=dict)  # those too, and the ones that were read
    jobs: dict[int, int] = field(default_factory=dict)

    def add_dataset(self, key: int, since: int, *, written: bool) -> None:
        for times in (self.datasets, self.written) if written else (self.datasets,):
            times[key] = min(since, times.get(key, since))

    def add_job(self, key: int, since: int) -> None:
        self.jobs[key] = min(since, self.jobs.get(key, since))


def add_touches(touches: Touches, after_row: int, dated_from: int = sql.BEFORE_ALL) -> None:
    """Add what the events after this row bear on. After row 0, that is everything, whatever its date."""
    if not after_row:
        for (key,) in sql.fetch("SELECT id FROM graphapp_dataset WHERE shown_as_id = id"):
            touches.add_dataset(key, sql.BEFORE_ALL, written=True)
        for (key,) in sql.fetch("SELECT id FROM graphapp_job WHERE joined_to_id IS NULL"):
            touches.add_job(key, sql.BEFORE_ALL)
        return
    for key, time in sql.fetch("SELECT dataset_id, time FROM graphapp_observation WHERE event_id > %s", (after_row,)):
        if time >= dated_from:
            touches.add_dataset(key, time, written=True)
    runs = _touched_runs(after_row, dated_from)
    for job, since in runs.values():
        touches.add_job(job, since)
    for row, key, writes, label in sql.fetch_in(
        "SELECT run_id, dataset_id, writes, label_key FROM graphapp_access WHERE run_id IN ({keys})", runs
    ):
        # A read by label can make a version.
        touches.add_dataset(key, runs[row][1], written=writes or label is not None)
    for row, key in sql.fetch_in(FORMER_OUTPUTS, runs):
        touches.add_dataset(key, runs[row][1], written=True)


def _touched_runs(after_row: int, dated_from: int) -> dict[int, tuple[int, int]]:
    """By row, the job and the time. An event also changes what its run's parents and children count as."""
    times: dict[int, int] = {}
    for row, time in sql.fetch("SELECT run_id, time FROM graphapp_event WHERE id > %s", (after_row,)):
        if row is not None and time >= dated_from:
            times[row] = min(time, times.setdefault(row, time))
    # A long stream's event changes nothing before its own time.
    return {
        row: (run.job_key, times[row] if run.is_long_stream and row in times else run.first_event)
        for row, run in with_relatives(times).items()
    }
