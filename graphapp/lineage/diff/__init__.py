"""What changed upstream between two versions, two runs, or one dataset or job at two times."""

from graphapp.lineage.diff.baseline import Baseline, NoBaseline, Point, default_baseline
from graphapp.lineage.diff.changes import Change, Kind, Line
from graphapp.lineage.diff.comparison import Comparison, Diff, DiffQuestion, compare, find_changes

__all__ = [
    "Baseline",
    "Change",
    "Comparison",
    "Diff",
    "DiffQuestion",
    "Kind",
    "Line",
    "NoBaseline",
    "Point",
    "compare",
    "default_baseline",
    "find_changes",
]
