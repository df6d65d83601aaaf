"""The geometry of the chart of a cause's history, in percent of the drawing."""

from typing import NamedTuple

from msgspec.structs import replace

from graphapp.lineage.incidents.cause_history import CauseHistory
from graphapp.lineage.incidents.wording import amount
from graphapp.lineage.quality.signals import Signal
from graphapp.pages.details.charts import Bar

_FEWEST_SLOTS = 16
_LOWEST_BAR = 2
_HEADROOM = 1.5  # a range that is higher than this many times the largest value is cut


class Column(NamedTuple):
    time: int
    bar: Bar
    band: Bar | None
    is_bad: bool
    words: str


class Chart(NamedTuple):
    title: str
    top: str
    columns: list[Column]
    summary: str

    @property
    def has_bands(self) -> bool:
        return any(column.band for column in self.columns)


def chart_of(history: CauseHistory, cause: Signal) -> Chart:
    def spelled(value: float) -> str:
        return amount(replace(cause, kind=history.measure), value)

    def bar(left: float, width: float, low: float, high: float) -> Bar:
        height = max(_LOWEST_BAR, 100 * (min(high, top) - low) / top)
        return Bar(*(f"{part:.2f}%" for part in (left * slot, width * slot, 100 - 100 * low / top - height, height)))

    values = history.values
    largest = max(one.value for one in values)
    top = min(max([largest, *(one.expected.high for one in values if one.expected)]), _HEADROOM * largest)
    slot = 100 / max(len(values), _FEWEST_SLOTS)
    columns = [
        Column(
            time,
            bar(place + 0.2, 0.6, 0, value),
            bar(place, 1, expected.low, expected.high) if expected and expected.low < top else None,
            is_bad,
            spelled(value) + (f", expected {spelled(expected.low)} to {spelled(expected.high)}" if expected else ""),
        )
        for place, (time, value, expected, is_bad) in enumerate(values)
    ]
    summary = f"{history.title}: {', '.join(spelled(one.value) for one in values[-12:])}"
    return Chart(history.title, spelled(top), columns, summary)
