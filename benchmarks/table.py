"""The figures, as a Markdown table."""

import operator
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

_RELATIONS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt}


class Target(NamedTuple):
    relation: str
    bound: float


@dataclass
class Row:
    """With `against`, the target is for the ratio of the two figures. Without, it is for the figure itself."""

    work: str
    figure: float
    unit: str
    against: float | None = None
    against_what: str = ""
    target: Target | None = None
    inverted: bool = False  # the ratio says how many times as fast, of two durations

    @property
    def ratio(self) -> float | None:
        if self.against is None:
            return None
        return self.against / self.figure if self.inverted else self.figure / self.against

    @property
    def holds(self) -> bool | None:
        if self.target is None:
            return None
        return _RELATIONS[self.target.relation](self.figure if self.ratio is None else self.ratio, self.target.bound)

    def cells(self) -> list[str]:
        unit = "×" if self.ratio is not None else f" {self.unit}".rstrip()
        return [
            self.work,
            f"{_number(self.figure)} {self.unit}".rstrip(),
            "" if self.against is None else f"{_number(self.against)} ({self.against_what})",
            "" if self.ratio is None else f"{_number(self.ratio)}×",
            "" if self.target is None else f"{self.target.relation} {_number(self.target.bound)}{unit}",
            {True: "yes", False: "**no**", None: ""}[self.holds],
        ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[ceil(len(values) * percent / 100) - 1]


def print_table(title: str, rows: Iterable[Row]) -> None:
    print(
        f"\n### {title}\n\n| Work | Measured | Against | Ratio | Target | Holds |\n|---|--:|--:|--:|--:|---|",
        flush=True,
    )
    for row in rows:
        print(f"| {' | '.join(row.cells())} |", flush=True)


def note(progress: str) -> None:
    """Standard output holds nothing but Markdown."""
    print(f"… {progress}", file=sys.stderr, flush=True)
