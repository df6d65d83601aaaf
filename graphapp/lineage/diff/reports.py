"""What was last said about a dataset by some time. A source has one version for ever, and this is all its history."""

from collections.abc import Sequence
from typing import Literal

from graphapp.lineage.diff.pairs import Step
from graphapp.store.datasets.readers import Interval
from graphapp.store.datasets.reports import ReportedContent, Reporter, latest_contents
from graphapp.util.times import DAY

# Most reads report no tests, so a search through them needs an end.
_LOOK_BACK = 35 * DAY


def recent_reports(
    steps: Sequence[Step], reporter: Reporter, content: Literal["schema", "tests"], most: int
) -> list[list[ReportedContent]]:
    """For each step, the latest schemas or test results reported by its time, oldest first."""

    def searched(time: int | None) -> Interval:
        if time is None:
            return Interval()
        return Interval(time - _LOOK_BACK, time + 1) if reporter == "reader" else Interval(end=time + 1)

    return latest_contents([(step.datasets[0].key, searched(step.time)) for step in steps], reporter, content, most)
