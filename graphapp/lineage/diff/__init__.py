"""What changed upstream between two versions, two runs, or one dataset or job at two times."""

from graphapp.lineage.diff.baseline import Baseline, NoBaseline, Point, default_baseline
from graphapp.lineage.diff.changes import Change, Kind, Line
from graphapp.lineage.diff.comparison import Diff, DiffQuestion, find_changes

__all__ = [
    "Baseline",
    "Change",
    "Diff",
    "DiffQuestion",
    "Kind",
    "Line",
    "NoBaseline",
    "Point",
    "default_baseline",
    "find_changes",
]
